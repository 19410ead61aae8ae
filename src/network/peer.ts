/** The other end of a request, as handlers and coordinators see it. */
export interface Peer {
  readonly listenerName: string;
  readonly localAddress: string;
  readonly remoteAddress: string;
  /** Who the client has proved to be, as `User:alice`. */
  readonly principal: string;
  readonly isClosed: boolean;
  /** The broker closed the connection, or the network lost it. That says nothing of whether the client still runs. */
  readonly isClosedByBroker: boolean;
  /** The connection's next request is left unread until this long after the reply to the present one. */
  mute(delayMs: number): void;
  /** Calls the listener once the connection is closed, never before this returns. The result cancels that. */
  onClose(listener: () => void): () => void;
}

export const ANONYMOUS = 'User:ANONYMOUS';

/** No configured listener can have this name. */
export const NO_LISTENER = '';

/** Whether the request came by a Channel, from the broker's own process. */
export function isInProcess({ listenerName }: Peer): boolean {
  return listenerName === NO_LISTENER;
}

/** A Peer as its owner holds it. */
export class OwnedPeer implements Peer {
  readonly listenerName: string;
  readonly localAddress: string;
  readonly remoteAddress: string;
  principal = ANONYMOUS;
  /** What `mute` has asked for. The owner resets it. */
  muteMs = 0;
  /** The owner sets it before `close`. */
  isClosedByBroker = false;
  readonly #listeners = new Set<() => void>();
  #isClosed = false;

  constructor(listenerName: string, localAddress: string, remoteAddress: string) {
    this.listenerName = listenerName;
    this.localAddress = localAddress;
    this.remoteAddress = remoteAddress;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  mute(delayMs: number): void {
    this.muteMs = Math.max(this.muteMs, delayMs);
  }

  onClose(listener: () => void): () => void {
    this.#listeners.add(listener);
    if (this.#isClosed) void Promise.resolve().then(() => this.close());
    return () => void this.#listeners.delete(listener);
  }

  close(): void {
    this.#isClosed = true;
    for (const listener of this.#listeners) {
      this.#listeners.delete(listener);
      listener();
    }
  }
}
