import type { Peer } from '../../network/peer.ts';
import type { Effect, GroupContext } from './context.ts';
import { Deadline } from './deadline.ts';

/**
 * A member read from the log lost its connections through no fault of its own. Clients heartbeat every 3 s by
 * default, so one that is alive has called again by this time.
 */
const RECONNECT_GRACE_MS = 5000;

/** kafka-go answers a call to join again by closing its connection, and joins on a new one. */
const REDIAL_GRACE_MS = 2000;

export interface SessionEvents {
  readonly expired: () => Effect;
  /** All the member's connections have closed. Without this, connections are not watched. */
  readonly abandoned: (() => Effect) | undefined;
}

/** Tells whether a member is still there: by its deadline and, in the dev profile, by its connections. */
export class Session {
  /** The member has been told to join again, and has not done so yet. */
  isCalledBack = false;
  readonly #expiry: Deadline;
  /** A deadline, because only the Runner can carry out what follows from a closed connection. */
  readonly #absence: Deadline | undefined;
  /** Each open connection, with the function that stops watching it. */
  readonly #connections = new Map<Peer, () => void>();
  #isAbandoned = false;

  constructor(scheduler: GroupContext['scheduler'], { expired, abandoned }: SessionEvents) {
    this.#expiry = new Deadline(scheduler, expired);
    this.#absence =
      abandoned &&
      new Deadline(scheduler, () => {
        this.#isAbandoned = true;
        return abandoned();
      });
  }

  get isAbandoned(): boolean {
    return this.#isAbandoned;
  }

  renew(timeoutMs: number): void {
    this.#expiry.set(timeoutMs);
  }

  awaitReconnect(): void {
    this.#absence?.set(RECONNECT_GRACE_MS);
  }

  seenOn(peer: Peer): void {
    if (!this.#absence || this.#connections.has(peer)) return;
    if (peer.isClosed) return this.#forget(peer);
    this.#isAbandoned = false;
    this.#absence.cancel();
    const stopWatching = peer.onClose(() => this.#forget(peer));
    this.#connections.set(peer, stopWatching);
  }

  end(): void {
    this.#expiry.cancel();
    this.#absence?.cancel();
    for (const stopWatching of this.#connections.values()) stopWatching();
    this.#connections.clear();
  }

  #forget(peer: Peer): void {
    this.#connections.delete(peer);
    if (this.#connections.size === 0) this.#absence?.set(this.isCalledBack ? REDIAL_GRACE_MS : 0);
  }
}
