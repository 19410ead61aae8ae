import type { Peer } from '../../../network/peer.ts';
import type { Effect, GroupContext } from '../context.ts';
import { Deadline } from '../deadline.ts';
import { Session } from '../session.ts';

/** What a member may owe within its rebalance timeout. The last two are for members on the classic protocol. */
export type Duty = 'give up its partitions' | 'join again' | 'sync';

/** Long enough for a client that has only lost its connection to call again. */
const ABSENCE_GRACE_MS = 2000;

export interface PresenceEvents {
  readonly evict: (reason: string) => Effect;
  /** Whether the dev profile should give this member's partitions to others, if it stays away. */
  readonly isMissed: () => boolean;
}

/** The soft state of a member of a consumer group: the deadlines by which it is removed. */
export class Presence {
  readonly #scheduler: GroupContext['scheduler'];
  readonly #events: PresenceEvents;
  readonly #session: Session;
  readonly #absence: Deadline;
  readonly #duties = new Map<Duty, Deadline>();

  constructor({ scheduler, config }: GroupContext, events: PresenceEvents) {
    this.#scheduler = scheduler;
    this.#events = events;
    this.#absence = new Deadline(scheduler, () => this.#onAbsent());
    this.#session = new Session(scheduler, {
      expired: () => events.evict('its session timed out'),
      abandoned: config.strict ? undefined : () => this.#awaitReturn(),
    });
  }

  /** All its connections have closed. Never so under `--strict`. */
  get isAbandoned(): boolean {
    return this.#session.isAbandoned;
  }

  renew(timeoutMs: number, peer?: Peer): void {
    this.#session.renew(timeoutMs);
    if (peer) this.#session.seenOn(peer);
  }

  awaitReconnect(): void {
    this.#session.awaitReconnect();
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
    this.#session.renew(delayMs);
    for (const deadline of this.#duties.values()) deadline.set(delayMs);
  }

  end(): void {
    this.#session.end();
    this.#absence.cancel();
    for (const duty of this.#duties.keys()) this.release(duty);
  }

  #awaitReturn(): undefined {
    this.#absence.set(ABSENCE_GRACE_MS);
  }

  #onAbsent(): Effect {
    if (!this.isAbandoned) return undefined;
    this.#awaitReturn();
    return this.#events.isMissed() ? this.#events.evict('its connections closed') : undefined;
  }
}
