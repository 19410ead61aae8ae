import { type Outage, OutageError, type View } from '../../cluster/view.ts';
import { realClock } from '../../host/clock.ts';
import { UserError } from '../../host/errors.ts';
import { Pacer } from '../../host/pacer.ts';
import type { Topic } from '../../metadata/image.ts';
import { Partition } from '../../replica/partition.ts';

/**
 * Runs `work` on the brokers while none of them starts or stops, and runs it again after an outage that ends by itself.
 * The test kit's queue of calls has this shape.
 */
export type ViewAccess = <T>(work: (view: View) => T | Promise<T>) => Promise<T>;

/**
 * The view of one long read, such as a count or a search. The read works in slices of a few milliseconds, and holds
 * nothing between them. So Kafka's clients are served meanwhile, and a broker may even restart. After each await, the
 * reader must look its partition up again.
 */
export class PacedView {
  readonly #access: ViewAccess;
  readonly #signal: AbortSignal | undefined;
  readonly #pacer = new Pacer(realClock);
  #view: View;

  /** Once `signal` is aborted, the next pause throws its reason. */
  static async open(access: ViewAccess, signal?: AbortSignal): Promise<PacedView> {
    return new PacedView(access, await access((view) => view), signal);
  }

  private constructor(access: ViewAccess, view: View, signal: AbortSignal | undefined) {
    this.#access = access;
    this.#view = view;
    this.#signal = signal;
  }

  get view(): View {
    return this.#view;
  }

  /** Counts the work for one record, batch or partition. Returns true once the caller should `pause`. */
  spend(byteCount = 0): boolean {
    return this.#pacer.spend(byteCount);
  }

  async pause(delayMs = 0): Promise<void> {
    await this.#pacer.sleep(delayMs);
    await this.check(() => {});
  }

  /** Runs a check that may throw OutageError, and waits for an outage that ends by itself. */
  async check<T>(work: (view: View) => T): Promise<T> {
    return this.#access((view) => {
      this.#signal?.throwIfAborted();
      return work((this.#view = view));
    });
  }

  /** Returns the leader's replica of a partition, or the reason why it cannot be read now. */
  leaderOrOutage({ id, name }: Topic, index: number): Partition | Outage {
    const topic = this.#view.image.topicById(id);
    const outage = topic && this.#view.outage(topic, index);
    const partition = topic && this.#view.partition(topic, index);
    const reason = `partition ${name}-${index} is not on this broker`;
    return outage ?? partition ?? { reason, isPassing: false, fix: 'describe the topic to see where it is' };
  }

  /** Returns the leader's replica, and waits for a failover that is under way. Throws UserError. */
  async leader(topic: Topic, index: number): Promise<Partition> {
    const found = this.leaderOrOutage(topic, index);
    if (found instanceof Partition) return found;
    return this.check(({ image }) => {
      if (!image.topicById(topic.id)) throw topicDeletedError(topic);
      const again = this.leaderOrOutage(topic, index);
      if (again instanceof Partition) return again;
      throw new OutageError(again);
    });
  }
}

export function topicDeletedError({ name }: Topic): UserError {
  return new UserError('OTTLA_NO_TOPIC', `The topic ${name} was deleted while it was being read.`);
}
