/** The other end of a request, as handlers and coordinators see it. */
export interface Peer {
  readonly listenerName: string;
  readonly localAddress: string;
  readonly remoteAddress: string;
  readonly isClosed: boolean;
  /** Calls the listener once, when the connection closes. Returns a function that cancels this. */
  onClose(listener: () => void): () => void;
}
