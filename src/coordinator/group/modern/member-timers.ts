import type { OptionalDecision, GroupContext } from '../context.ts';
import { Deadline } from '../deadline.ts';
import type { RebalanceCause } from '../events.ts';
import type { TrackedMember } from '../outstanding.ts';
import { Session } from '../session.ts';

/**
 * A step that a member must take within its rebalance timeout. Only a member that uses the classic protocol has to
 * rejoin or sync.
 */
export type RebalanceStep = 'revoke' | 'rejoin' | 'sync';

/** A client that has only lost its connection gets this long to reconnect. */
const RECONNECT_GRACE_MS = 2000;

export interface MemberTimersListener {
  /**
   * The timers call this when the session timeout or a rebalance timeout has passed. The group must remove the member.
   */
  readonly onTimeout: (cause: RebalanceCause) => OptionalDecision;
  /** In the dev profile, the timers call this every two seconds while the member has no connection. */
  readonly onStillDisconnected: () => OptionalDecision;
}

/** The session and the rebalance timeouts of one member. They exist only in memory, and restart after a load. */
export class MemberTimers {
  readonly session: Session;
  readonly #scheduler: GroupContext['scheduler'];
  readonly #listener: MemberTimersListener;
  readonly #disconnectedCheck: Deadline;
  readonly #rebalanceTimeouts = new Map<RebalanceStep, Deadline>();

  constructor(
    context: GroupContext,
    listener: MemberTimersListener,
    member: Omit<TrackedMember, 'isConnected'>,
  ) {
    const { scheduler } = context;
    this.#scheduler = scheduler;
    this.#listener = listener;
    this.#disconnectedCheck = new Deadline(scheduler, () => this.#checkDisconnected());
    this.session = new Session(
      context,
      {
        onExpired: () => listener.onTimeout({ kind: 'session-timeout' }),
        onDisconnected: () => this.#scheduleDisconnectedCheck(),
      },
      member,
    );
  }

  markLoadedFromLog(): void {
    this.session.markLoadedFromLog();
    if (this.session.isDisconnected) this.#scheduleDisconnectedCheck();
  }

  hasRebalanceTimeout(step: RebalanceStep): boolean {
    return this.#rebalanceTimeouts.has(step);
  }

  scheduleRebalanceTimeout(step: RebalanceStep, timeoutMs: number): void {
    this.cancelRebalanceTimeout(step);
    const deadline = new Deadline(this.#scheduler, () =>
      this.#listener.onTimeout({ kind: 'rebalance-timeout', timeoutMs }),
    );
    this.#rebalanceTimeouts.set(step, deadline);
    deadline.set(timeoutMs);
  }

  cancelRebalanceTimeout(step: RebalanceStep): void {
    this.#rebalanceTimeouts.get(step)?.cancel();
    this.#rebalanceTimeouts.delete(step);
  }

  /** Makes the session and all rebalance timeouts expire after `delayMs`, so that a failed removal is tried again. */
  expireAfter(delayMs: number): void {
    this.session.renew(delayMs);
    for (const deadline of this.#rebalanceTimeouts.values()) deadline.set(delayMs);
  }

  close(): void {
    this.session.close();
    this.#disconnectedCheck.cancel();
    for (const step of this.#rebalanceTimeouts.keys()) this.cancelRebalanceTimeout(step);
  }

  #scheduleDisconnectedCheck(): undefined {
    this.#disconnectedCheck.set(RECONNECT_GRACE_MS);
  }

  #checkDisconnected(): OptionalDecision {
    if (!this.session.isDisconnected) return undefined;
    this.#scheduleDisconnectedCheck();
    return this.#listener.onStillDisconnected();
  }
}
