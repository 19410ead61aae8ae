import type { Peer } from '../../network/peer.ts';
import type { Effect, GroupContext } from './context.ts';
import { Deadline } from './deadline.ts';
import { Outstanding, type Recipient } from './outstanding.ts';

/** kafka-go answers a call to join again by closing its connection, and joins on a new one. */
const REDIAL_GRACE_MS = 2000;

/** How a member came to have no connection. Only the first is a sign that its process has ended. */
type Absence = 'closedByClient' | 'closedByBroker' | 'reloaded';

const PROVES_NOTHING = {
  closedByBroker: 'its client did not close the connection, and may still be running',
  reloaded: 'it has not called since its coordinator loaded the group, and may still be running',
};

export interface SessionEvents {
  readonly expired: () => Effect;
  /** The member's last connection has closed. This is called only in the dev profile. */
  readonly disconnected: () => Effect;
}

/** Tells whether a member is still there: by its deadline and, in the dev profile, by its connections. */
export class Session {
  /** The member has been told to join again, and has not done so yet. */
  isCalledBack = false;
  /** Undefined under `--strict`, and for a member id that is only reserved. */
  readonly outstanding: Outstanding | undefined;
  readonly #context: GroupContext;
  readonly #expiry: Deadline;
  /** A deadline, because only the Runner can carry out what follows from a closed connection. */
  readonly #grace: Deadline | undefined;
  /** Each connection, with the function that stops watching it. Under `--strict` a closed one stays until the next comes. */
  readonly #connections = new Map<Peer, (() => void) | undefined>();
  #lastClose: Absence = 'closedByClient';
  #absence: Absence | undefined;
  #isReported = false;

  constructor(context: GroupContext, events: SessionEvents, member?: Omit<Recipient, 'isConnected'>) {
    const { config, scheduler, deliveries } = context;
    this.#context = context;
    this.#expiry = new Deadline(scheduler, events.expired);
    if (!config.policies.replacesDisconnectedMembers) return;
    this.#grace = new Deadline(scheduler, () => {
      this.#absence = this.#lastClose;
      return events.disconnected();
    });
    if (member && deliveries)
      this.outstanding = new Outstanding(context, deliveries, {
        ...member,
        isConnected: () => this.isConnected,
      });
  }

  /** Whether a connection on which the member has called its coordinator is open. */
  get isConnected(): boolean {
    for (const peer of this.#connections.keys()) if (!peer.isClosed) return true;
    return false;
  }

  /** The member has no connection, and is not just redialling. Never so under `--strict`. */
  get isAbsent(): boolean {
    return this.#absence !== undefined;
  }

  /** Its client has closed all its connections with no work in hand, so the dev profile may replace it at once. */
  get isAbandoned(): boolean {
    return this.#absence === 'closedByClient' && this.outstanding?.find() === undefined;
  }

  renew(timeoutMs: number): void {
    this.#expiry.set(timeoutMs);
  }

  /** The member was read from the log, and its connections were to an earlier coordinator. */
  markReloaded(): void {
    if (this.#grace) this.#absence = 'reloaded';
  }

  seenOn(peer: Peer): void {
    if (this.#connections.has(peer)) return;
    if (peer.isClosed) return this.#forget(peer);
    if (!this.#grace) {
      for (const each of this.#connections.keys()) if (each.isClosed) this.#connections.delete(each);
      return void this.#connections.set(peer, undefined);
    }
    this.#absence = undefined;
    this.#isReported = false;
    this.#grace.cancel();
    const stopWatching = peer.onClose(() => this.#forget(peer));
    this.#connections.set(peer, stopWatching);
  }

  /** Other members wait for this one. If it is absent, the log says once why it stays, and how to end that. */
  reportIfAbsent(group: string, member: string, isStatic: boolean): void {
    if (this.#absence === undefined || this.#isReported) return;
    const doubt =
      this.#absence === 'closedByClient' ? this.outstanding?.find() : PROVES_NOTHING[this.#absence];
    const reason = doubt ?? (isStatic ? 'it is a static member' : undefined);
    if (reason === undefined) return;
    this.#isReported = true;
    this.#context.logger.warn(
      { group, member, reason },
      'A group waits for a member that has no connection, until its session times out. If its process has ended, run `ottla groups evict GROUP`, or call broker.evict(group) in a test',
    );
  }

  end(): void {
    this.#expiry.cancel();
    this.#grace?.cancel();
    this.outstanding?.end();
    for (const stopWatching of this.#connections.values()) stopWatching?.();
    this.#connections.clear();
  }

  #forget(peer: Peer): void {
    this.#connections.delete(peer);
    if (this.#connections.size > 0) return;
    this.#lastClose = peer.isClosedByBroker ? 'closedByBroker' : 'closedByClient';
    this.#grace?.set(this.isCalledBack ? REDIAL_GRACE_MS : 0);
  }
}
