import type { Effect, GroupContext } from '../context.ts';
import { Deadline } from '../deadline.ts';
import type { Recipient } from '../outstanding.ts';
import { Session } from '../session.ts';

/** What a member may owe within its rebalance timeout. The last two are for members on the classic protocol. */
export type Duty = 'give up its partitions' | 'join again' | 'sync';

/** Long enough for a client that has only lost its connection to call again. */
const ABSENCE_GRACE_MS = 2000;

export interface PresenceEvents {
  readonly evict: (reason: string) => Effect;
  /** In the dev profile, this is called every two seconds while the member has no connection. */
  readonly absent: () => Effect;
}

/** The soft state of a member of a consumer group: the deadlines by which it is removed. */
export class Presence {
  readonly session: Session;
  readonly #scheduler: GroupContext['scheduler'];
  readonly #events: PresenceEvents;
  readonly #absence: Deadline;
  readonly #duties = new Map<Duty, Deadline>();

  constructor(context: GroupContext, events: PresenceEvents, member: Omit<Recipient, 'isConnected'>) {
    const { scheduler } = context;
    this.#scheduler = scheduler;
    this.#events = events;
    this.#absence = new Deadline(scheduler, () => this.#onAbsent());
    const expired = (): Effect => events.evict('its session timed out');
    this.session = new Session(context, { expired, disconnected: () => this.#awaitReturn() }, member);
  }

  markReloaded(): void {
    this.session.markReloaded();
    if (this.session.isAbsent) this.#awaitReturn();
  }

  owes(duty: Duty): boolean {
    return this.#duties.has(duty);
  }

  demand(duty: Duty, withinMs: number): void {
    this.release(duty);
    const deadline = new Deadline(this.#scheduler, () =>
      this.#events.evict(`it did not ${duty} within the rebalance timeout`),
    );
    this.#duties.set(duty, deadline);
    deadline.set(withinMs);
  }

  release(duty: Duty): void {
    this.#duties.get(duty)?.cancel();
    this.#duties.delete(duty);
  }

  /** The member could not be removed. What it still owes, or else its session, falls due again. */
  retry(delayMs: number): void {
    this.session.renew(delayMs);
    for (const deadline of this.#duties.values()) deadline.set(delayMs);
  }

  end(): void {
    this.session.end();
    this.#absence.cancel();
    for (const duty of this.#duties.keys()) this.release(duty);
  }

  #awaitReturn(): undefined {
    this.#absence.set(ABSENCE_GRACE_MS);
  }

  #onAbsent(): Effect {
    if (!this.session.isAbsent) return undefined;
    this.#awaitReturn();
    return this.#events.absent();
  }
}
