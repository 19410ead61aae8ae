import type { BrokerConfig } from '../config/broker-config.ts';
import { refusal } from '../protocol/errors.ts';
import { Cleaner } from '../storage/cleaner/cleaner.ts';
import { Interrupted, Pacer } from '../host/pacer.ts';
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
  /**
   * The cleaner's round and the retention check, while they run. A change of `cleanup.policy` hands a log from one to
   * the other at any time, and they must never meet in it, so each marks its partitions busy.
   */
  readonly #works = new Set<Promise<unknown>>();
  /** The cleaner's wait between rounds, which a new `log.cleaner.backoff.ms` cuts short. */
  #backoff: Pacer | undefined;
  readonly #unwatch: () => void;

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
    this.#cleaner = new Cleaner(context, this.#pacer, () => config.get('log.cleaner.dedupe.buffer.size'));
    this.#unwatch = config.watch('log.cleaner.backoff.ms', () => this.#backoff?.stop());
    const keep = (loop: Promise<never>): void => {
      this.#loops.push(
        loop.catch((error: unknown) => (error instanceof Interrupted ? undefined : fail(error))),
      );
    };
    const every = (intervalMs: number, task: () => void | Promise<void>, firstMs = intervalMs): void =>
      keep(this.#repeat(firstMs, intervalMs, task));

    every(config.get('log.flush.offset.checkpoint.interval.ms'), () => replicas.checkpoint());
    if (config.form !== 'lone')
      every(config.get('replica.high.watermark.checkpoint.interval.ms'), () => replicas.checkpoint());
    // The user is looking at old data, so none of it may go.
    if (!config.policies.expiresData) return;
    const retentionMs = config.get('log.retention.check.interval.ms');
    every(
      retentionMs,
      () => this.#checkRetention(),
      config.policies.usesInitialTaskDelay ? config.get('log.initial.task.delay.ms') : retentionMs,
    );
    if (config.get('log.cleaner.enable')) keep(this.#keepCompacting());
    every(config.get('producer.id.expiration.check.interval.ms'), () => this.#expireProducers());
  }

  /** Does at once all that its timers would find due. */
  async catchUp(): Promise<void> {
    if (!this.#config.policies.expiresData) return;
    await this.#idle();
    this.#expireProducers();
    const compacted = this.#replicas.all().filter((partition) => this.#isCleaners(partition));
    await Promise.all([
      this.#checkRetention(),
      this.#cleanToPresentEnds(compacted, (free) => this.#compact(free)),
    ]);
  }

  /** Rolls compacted logs and cleans them, however little of them is dirty. Throws KafkaError. */
  async compactNow(partitions: readonly Partition[]): Promise<void> {
    await this.#idle();
    for (const { log } of partitions) if (!log.isRetired) log.roll();
    await this.#cleanToPresentEnds(partitions, (free) => this.#clean(free, true));
    this.#replicas.checkpoint();
  }

  /** Work that is under way ends at its next slice, and the next start takes it up again. */
  async close(): Promise<void> {
    this.#unwatch();
    this.#pacer.stop();
    this.#backoff?.stop();
    await Promise.all(this.#loops);
  }

  async #repeat(firstMs: number, intervalMs: number, task: () => void | Promise<void>): Promise<never> {
    for (let delayMs = firstMs; ; delayMs = intervalMs) {
      await this.#pacer.sleep(Math.max(MIN_INTERVAL_MS, delayMs));
      await task();
    }
  }

  async #keepCompacting(): Promise<never> {
    while (!this.#pacer.isStopped) {
      this.#backoff = new Pacer(this.#context.clock);
      try {
        await this.#backoff.sleep(Math.max(MIN_INTERVAL_MS, this.#config.get('log.cleaner.backoff.ms')));
      } catch {
        continue;
      }
      await this.#compactWhatIsDue();
    }
    throw new Interrupted();
  }

  async #compactWhatIsDue(): Promise<void> {
    const compact = (partitions: Partition[]): Promise<boolean> => this.#compact(partitions);
    while (await this.#workOn((partition) => this.#isCleaners(partition), compact))
      await this.#pacer.sleep(0);
  }

  /**
   * Repeats `clean` while it gets further, but does not chase a producer that goes on writing. A log gets one more pass
   * once it is clean to its present end, for tombstones that need not be kept at all.
   */
  async #cleanToPresentEnds(
    partitions: readonly Partition[],
    clean: (free: Partition[]) => Promise<boolean>,
  ): Promise<void> {
    const ends = new Map(partitions.map((partition) => [partition, partition.log.endOffset]));
    const pass = (free: Partition[]): Promise<boolean> => {
      for (const each of free) if ((each.log.cleanedOffset ?? 0) >= ends.get(each)!) ends.delete(each);
      return clean(free);
    };
    while (await this.#workOn((partition) => ends.has(partition), pass)) await this.#idle();
  }

  #checkRetention(): Promise<void> {
    return this.#workOn(
      (partition) => !this.#isCleaners(partition),
      (partitions) => this.#retain(partitions),
    );
  }

  #expireProducers(): void {
    for (const { log } of this.#replicas.all()) log.expireProducers();
  }

  async #idle(): Promise<void> {
    while (this.#works.size > 0) await Promise.allSettled(this.#works);
  }

  /** A swap that the disk cut short is the cleaner's to finish, whatever the policy has become. */
  #isCleaners({ log }: Partition): boolean {
    return (log.config.compact && this.#config.get('log.cleaner.enable')) || this.#cleaner.isSwapping(log);
  }

  async #workOn<T>(
    isWanted: (partition: Partition) => boolean,
    work: (partitions: Partition[]) => Promise<T>,
  ): Promise<T> {
    const partitions = this.#replicas.all().filter((each) => isWanted(each) && !each.isBusy);
    for (const partition of partitions) partition.isBusy = true;
    const working = work(partitions);
    this.#works.add(working);
    try {
      return await working;
    } finally {
      this.#works.delete(working);
      for (const partition of partitions) partition.isBusy = false;
    }
  }

  /** As in Kafka, the cleaner sees to the retention of compacted logs. Returns whether any log got further. */
  async #compact(partitions: readonly Partition[]): Promise<boolean> {
    const hasAdvanced = await this.#clean(partitions);
    if (hasAdvanced) this.#replicas.checkpoint();
    await this.#retain(partitions.filter(({ log }) => !this.#cleaner.isSwapping(log)));
    return hasAdvanced;
  }

  /** In a cluster, recovery takes a gap beyond the stored recovery point for damage. So none is made there. */
  async #clean(partitions: readonly Partition[], isForced = false): Promise<boolean> {
    if (this.#config.form === 'lone') return this.#cleaner.clean(partitions, isForced);
    const rolled = partitions.filter(({ log }) => log.segments.all.length > 1);
    if (rolled.length === 0) return false;
    for (const { log } of rolled) if (log.recoveryPoint < log.segments.active.baseOffset) await log.flush();
    const synced = rolled.map(({ log, lastStableOffset }) => ({
      log,
      lastStableOffset: Math.min(lastStableOffset, log.recoveryPoint),
    }));
    return (await this.#checkpoint()) && this.#cleaner.clean(synced, isForced);
  }

  /** In a cluster, recovery also takes it for damage if the first segment begins after the stored start. */
  async #dropHiddenSegments({ log }: Partition): Promise<void> {
    let storedStart = this.#config.form === 'lone' ? Infinity : 0;
    for (let next; (next = log.segments.all[1]) && next.baseOffset <= log.startOffset;) {
      if (next.baseOffset > storedStart) {
        const { startOffset } = log;
        // If this fails the oldest segment goes all the same, to make room for the next try.
        if (await this.#checkpoint()) storedStart = startOffset;
      }
      if (!(await log.dropHiddenSegmentSafely())) return;
      if (this.#pacer.spend(SEGMENT_COST_BYTES)) await this.#pacer.sleep(0);
    }
  }

  #checkpoint(): Promise<boolean> {
    this.#replicas.checkpoint();
    return this.#replicas.checkpointed;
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
        await this.#dropHiddenSegments(partition);
      } catch (error) {
        refusal(error);
      }
      if (log.endOffset > log.startOffset && this.#pacer.spend(SEGMENT_COST_BYTES))
        await this.#pacer.sleep(0);
    }
  }
}
