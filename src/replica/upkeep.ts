import type { BrokerConfig } from '../config/broker-config.ts';
import { refusal } from '../protocol/errors.ts';
import { Cleaner } from '../storage/cleaner/cleaner.ts';
import { Interrupted, Pacer } from '../storage/cleaner/pacer.ts';
import type { StorageContext } from '../storage/context.ts';
import type { Partition } from './partition.ts';
import type { Replicas } from './replicas.ts';

/** A shorter interval would only spin. */
const MIN_INTERVAL_MS = 10;
/** What looking at one log's oldest segment, or deleting one, counts as in a slice of work. */
const SEGMENT_COST_BYTES = 16 * 1024;

/** What a broker does to its logs unasked: checkpoints, retention, compaction and the expiry of producers. */
export class Upkeep {
  readonly #context: StorageContext;
  readonly #replicas: Replicas;
  readonly #config: BrokerConfig;
  readonly #pacer: Pacer;
  readonly #cleaner: Cleaner;
  readonly #loops: Promise<void>[] = [];

  /** `fail` gets a bug. */
  constructor(
    context: StorageContext,
    replicas: Replicas,
    config: BrokerConfig,
    fail: (error: unknown) => void,
  ) {
    this.#context = context;
    this.#replicas = replicas;
    this.#config = config;
    this.#pacer = new Pacer(context.clock);
    this.#cleaner = new Cleaner(context, this.#pacer, config.get('log.cleaner.dedupe.buffer.size'));
    const every = (intervalMs: number, task: () => void | Promise<void>, firstMs = intervalMs): void => {
      this.#loops.push(
        this.#repeat(firstMs, intervalMs, task).catch((error: unknown) =>
          error instanceof Interrupted ? undefined : fail(error),
        ),
      );
    };

    every(config.get('log.flush.offset.checkpoint.interval.ms'), () => replicas.checkpoint());
    // The user is looking at old data, so none of it may go.
    if (config.isBorrowed) return;
    const retentionMs = config.get('log.retention.check.interval.ms');
    const retain = (): Promise<void> =>
      this.#retain(replicas.all().filter((partition) => !this.#isCompacted(partition)));
    every(retentionMs, retain, config.strict ? config.get('log.initial.task.delay.ms') : retentionMs);
    if (config.get('log.cleaner.enable')) every(config.get('log.cleaner.backoff.ms'), () => this.#compact());
    every(config.get('producer.id.expiration.check.interval.ms'), () => {
      for (const { log } of replicas.all()) log.expireProducers();
    });
  }

  /** Work that is under way ends at its next slice, and the next start takes it up again. */
  async close(): Promise<void> {
    this.#pacer.stop();
    await Promise.all(this.#loops);
  }

  async #repeat(firstMs: number, intervalMs: number, task: () => void | Promise<void>): Promise<never> {
    for (let delayMs = firstMs; ; delayMs = intervalMs) {
      await this.#pacer.sleep(Math.max(MIN_INTERVAL_MS, delayMs));
      await task();
    }
  }

  #isCompacted({ log }: Partition): boolean {
    return log.config.compact && this.#config.get('log.cleaner.enable');
  }

  /** As in Kafka, the cleaner sees to the retention of compacted logs, so that the two never meet in one. */
  async #compact(): Promise<void> {
    for (let hasAdvanced = true; hasAdvanced;) {
      const compacted = this.#replicas.all().filter((partition) => this.#isCompacted(partition));
      hasAdvanced = await this.#cleaner.clean(compacted);
      if (hasAdvanced) this.#replicas.checkpoint();
      await this.#retain(compacted.filter(({ log }) => !this.#cleaner.isSwapping(log)));
      if (hasAdvanced) await this.#pacer.sleep(0);
    }
  }

  async #retain(partitions: readonly Partition[]): Promise<void> {
    for (const partition of partitions) {
      const { log } = partition;
      // The log reports a failure, and the next check tries again. What is hidden by then goes in any case.
      try {
        if (!log.isRetired) log.applyRetention(partition.highWatermark, this.#context.clock.nowMs());
      } catch (error) {
        refusal(error);
      }
      try {
        while (await log.dropHiddenSegmentSafely()) {
          if (this.#pacer.spend(SEGMENT_COST_BYTES)) await this.#pacer.sleep(0);
        }
      } catch (error) {
        refusal(error);
      }
      if (log.endOffset > log.startOffset && this.#pacer.spend(SEGMENT_COST_BYTES))
        await this.#pacer.sleep(0);
    }
  }
}
