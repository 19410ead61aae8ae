/**
 * A group member's session. In Kafka, and under `--strict`, a member that stops without leaving stays in its group
 * until its session timeout passes. A developer who kills a consumer and starts it again has to wait that long.
 *
 * The dev profile avoids this wait by also watching the member's connections to its coordinator. The group may
 * remove a member early if its client closed all of those connections, and if the member has no outstanding work
 * (see outstanding.ts). Such a member is called abandoned. In every other case the member keeps its whole session.
 */
import type { Peer } from '../../network/peer.ts';
import type { OptionalDecision, GroupContext } from './context.ts';
import { Deadline } from './deadline.ts';
import { OutstandingWork, type TrackedMember } from './outstanding.ts';

/**
 * When kafka-go is told to rejoin, it closes its connection and joins on a new one. A member gets this long to
 * reconnect.
 */
const RECONNECT_GRACE_MS = 2000;

/** The reason why a member has no connection. Only `closedByClient` suggests that its process has ended. */
type DisconnectCause = 'closedByClient' | 'closedByBroker' | 'loadedFromLog';

const REASONS_TO_KEEP = {
  closedByBroker: 'its client did not close the connection, and may still be running',
  loadedFromLog: 'it has sent no request since its coordinator loaded the group, and may still be running',
};

export interface SessionListener {
  readonly onExpired: () => OptionalDecision;
  /** The session calls this after the member's last connection has closed, and only in the dev profile. */
  readonly onDisconnected: () => OptionalDecision;
}

export class Session {
  /** True from the time the member receives REBALANCE_IN_PROGRESS until it rejoins. */
  isRejoinExpected = false;
  /**
   * Tracks whether the member may still be processing fetched records. It is undefined under `--strict`, and for a
   * pending member, which has no assignment.
   */
  readonly outstandingWork: OutstandingWork | undefined;
  readonly #context: GroupContext;
  readonly #expiration: Deadline;
  /**
   * This timer calls `onDisconnected`. A connection's close listener cannot call it directly, because only requests and
   * timers can write records.
   */
  readonly #disconnectTimer: Deadline | undefined;
  /**
   * The member's connections, each with the function that removes its close listener. Under `--strict` there are no
   * listeners, and a closed connection stays in the map until the member uses a new one.
   */
  readonly #connections = new Map<Peer, (() => void) | undefined>();
  #lastCloseCause: DisconnectCause = 'closedByClient';
  #disconnectCause: DisconnectCause | undefined;
  #hasWarned = false;

  constructor(context: GroupContext, listener: SessionListener, member?: Omit<TrackedMember, 'isConnected'>) {
    const { config, scheduler, deliveries } = context;
    this.#context = context;
    this.#expiration = new Deadline(scheduler, listener.onExpired);
    if (!config.policies.replacesDisconnectedMembers) return;
    this.#disconnectTimer = new Deadline(scheduler, () => {
      this.#disconnectCause = this.#lastCloseCause;
      return listener.onDisconnected();
    });
    if (member && deliveries)
      this.outstandingWork = new OutstandingWork(context, deliveries, {
        ...member,
        isConnected: () => this.isConnected,
      });
  }

  /** True if any connection on which the member has sent a request to its coordinator is still open. */
  get isConnected(): boolean {
    for (const peer of this.#connections.keys()) if (!peer.isClosed) return true;
    return false;
  }

  /** True if the member has no connection and its time to reconnect has passed. It is always false under `--strict`. */
  get isDisconnected(): boolean {
    return this.#disconnectCause !== undefined;
  }

  /**
   * True if the client closed all its connections and committed all that it fetched, so the group may remove the member
   * now.
   */
  get isAbandoned(): boolean {
    return this.#disconnectCause === 'closedByClient' && this.outstandingWork?.describe() === undefined;
  }

  renew(timeoutMs: number): void {
    this.#expiration.set(timeoutMs);
  }

  /** Notes that the member was loaded from the log, so this coordinator has not seen any of its connections. */
  markLoadedFromLog(): void {
    if (this.#disconnectTimer) this.#disconnectCause = 'loadedFromLog';
  }

  /** Notes that the member has sent a request on this connection. */
  trackConnection(peer: Peer): void {
    if (this.#connections.has(peer)) return;
    if (peer.isClosed) return this.#onConnectionClosed(peer);
    if (!this.#disconnectTimer) {
      for (const each of this.#connections.keys()) if (each.isClosed) this.#connections.delete(each);
      return void this.#connections.set(peer, undefined);
    }
    this.#disconnectCause = undefined;
    this.#hasWarned = false;
    this.#disconnectTimer.cancel();
    const removeListener = peer.onClose(() => this.#onConnectionClosed(peer));
    this.#connections.set(peer, removeListener);
  }

  /**
   * The group calls this when other members wait for this member. If the member is disconnected, this logs one warning
   * that says why the member is kept and how to remove it.
   */
  warnIfDisconnected(group: string, member: string, isStatic: boolean): void {
    const cause = this.#disconnectCause;
    if (cause === undefined || this.#hasWarned) return;
    const reasonToKeep =
      cause === 'closedByClient' ? this.outstandingWork?.describe() : REASONS_TO_KEEP[cause];
    const reason = reasonToKeep ?? (isStatic ? 'it is a static member' : undefined);
    if (reason === undefined) return;
    this.#hasWarned = true;
    this.#context.logger.warn(
      { group, member, reason },
      'A group waits for a member that has no connection, until its session times out. If its process has ended, run `ottla groups evict GROUP`, or call broker.evict(group) in a test',
    );
  }

  close(): void {
    this.#expiration.cancel();
    this.#disconnectTimer?.cancel();
    this.outstandingWork?.clear();
    for (const removeListener of this.#connections.values()) removeListener?.();
    this.#connections.clear();
  }

  #onConnectionClosed(peer: Peer): void {
    this.#connections.delete(peer);
    if (this.#connections.size > 0) return;
    this.#lastCloseCause = peer.isClosedByBroker ? 'closedByBroker' : 'closedByClient';
    this.#disconnectTimer?.set(this.isRejoinExpected ? RECONNECT_GRACE_MS : 0);
  }
}
