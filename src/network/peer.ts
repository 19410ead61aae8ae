/** The client that sent a request, as handlers and coordinators see it. */
export interface Peer {
  readonly listenerName: string;
  readonly localAddress: string;
  readonly remoteAddress: string;
  readonly remotePort?: number | undefined;
  /** The software that the client has named in ApiVersions (KIP-511). */
  software?: { readonly name: string; readonly version: string } | undefined;
  /** The authenticated principal, such as `User:alice`. */
  readonly principal: string;
  /** How the client has logged in by SASL, if it has. */
  readonly login?: 'sasl' | 'delegation token' | undefined;
  readonly isClosed: boolean;
  /** Whether the broker closed the connection or the network lost it. In both cases the client may still be running. */
  readonly isClosedByBroker: boolean;
  /** Throttles the connection: its next request is not handled until `delayMs` after the current response (KIP-219). */
  mute(delayMs: number): void;
  /**
   * Calls the listener when the connection closes, but never synchronously. Returns a function that removes the
   * listener.
   */
  onClose(listener: () => void): () => void;
}

export const ANONYMOUS = 'User:ANONYMOUS';

/** The listener name of in-process calls. No configured listener can have this name. */
export const NO_LISTENER = '';

/** Whether the request came through a LocalChannel, from the broker's own process. */
export function isInProcess({ listenerName }: Peer): boolean {
  return listenerName === NO_LISTENER;
}

/** A Peer with the writable state that its Connection or LocalChannel controls. */
export class MutablePeer implements Peer {
  readonly listenerName: string;
  readonly localAddress: string;
  readonly remoteAddress: string;
  remotePort: number | undefined;
  software: Peer['software'];
  principal = ANONYMOUS;
  login: Peer['login'];
  /** The longest delay that `mute` has asked for. The Connection resets it when it applies the delay. */
  muteMs = 0;
  /** The Connection sets this field before it calls `close`. */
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
