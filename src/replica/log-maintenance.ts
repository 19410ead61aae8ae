import type { BrokerConfig } from '../config/broker-config.ts';
import { asKafkaError } from '../protocol/errors.ts';
import { LogCleaner } from '../storage/cleaner/log-cleaner.ts';
import { Interrupted, Pacer } from '../host/pacer.ts';
import type { StorageContext } from '../storage/context.ts';
import type { Partition } from './partition.ts';
import type { ReplicaManager } from './replica-manager.ts';

/** The shortest interval of a periodic task. Anything shorter would be a busy loop. */
const MIN_INTERVAL_MS = 10;
/** The cost that the Pacer is charged for checking or deleting one segment, as a number of bytes processed. */
const SEGMENT_COST_BYTES = 16 * 1024;

/**
 * Runs the periodic tasks on a broker's logs: checkpoints, retention, compaction and producer id expiration. In Kafka,
 * LogManager schedules most of these.
 */
export class LogMaintenance {
  readonly #context: StorageContext;
  readonly #replicas: ReplicaManager;
  readonly #config: BrokerConfig;
  readonly #pacer: Pacer;
  readonly #cleaner: LogCleaner;
  readonly #loops: Promise<void>[] = [];
  /**
   * The cleaner rounds and retention checks that are running. A change of `cleanup.policy` can move a log between the
   * cleaner and the retention check at any time. The two must never work on the same log at once, so each sets `isBusy`
   * on its partitions.
   */
  readonly #runningTasks = new Set<Promise<unknown>>();
  /** The cleaner's sleep between rounds. A change of `log.cleaner.backoff.ms` interrupts it. */
  #backoff: Pacer | undefined;
  readonly #unwatch: () => void;

  /** `fail` is called with any unexpected error from a task. */
  constructor(
    context: StorageContext,
    replicas: ReplicaManager,
    config: BrokerConfig,
    fail: (error: unknown) => void,
  ) {
    this.#context = context;
    this.#replicas = replicas;
    this.#config = config;
    this.#pacer = new Pacer(context.clock);
    this.#cleaner = new LogCleaner(context, this.#pacer, () => config.get('log.cleaner.dedupe.buffer.size'));
    this.#unwatch = config.watch('log.cleaner.backoff.ms', () => this.#backoff?.stop());
    const startLoop = (loop: Promise<never>): void => {
      this.#loops.push(
        loop.catch((error: unknown) => (error instanceof Interrupted ? undefined : fail(error))),
      );
    };
    const every = (intervalMs: number, task: () => void | Promise<void>, firstMs = intervalMs): void =>
      startLoop(this.#repeat(firstMs, intervalMs, task));

    every(config.get('log.flush.offset.checkpoint.interval.ms'), () => replicas.checkpoint());
    if (config.form !== 'lone')
      every(config.get('replica.high.watermark.checkpoint.interval.ms'), () => replicas.checkpoint());
    // When the user is inspecting a copy of old data, nothing may be deleted or compacted.
    if (!config.policies.expiresData) return;
    const retentionMs = config.get('log.retention.check.interval.ms');
    every(
      retentionMs,
      () => this.#checkRetention(),
      config.policies.usesInitialTaskDelay ? config.get('log.initial.task.delay.ms') : retentionMs,
    );
    if (config.get('log.cleaner.enable')) startLoop(this.#runCleanerLoop());
    every(config.get('producer.id.expiration.check.interval.ms'), () => this.#expireProducers());
  }

  /** Runs producer id expiration, retention and compaction now, without waiting for their timers. */
  async catchUp(): Promise<void> {
    if (!this.#config.policies.expiresData) return;
    await this.#waitUntilIdle();
    this.#expireProducers();
    const compacted = this.#replicas.all().filter((partition) => this.#belongsToCleaner(partition));
    await Promise.all([
      this.#checkRetention(),
      this.#cleanToCurrentEndOffsets(compacted, (available) => this.#compact(available)),
    ]);
  }

  /** Rolls compacted logs and cleans them, whatever their dirty ratio. Rejects with KafkaError. */
  async compactNow(partitions: readonly Partition[]): Promise<void> {
    await this.#waitUntilIdle();
    for (const { log } of partitions) if (!log.isClosed) log.roll();
    await this.#cleanToCurrentEndOffsets(partitions, (available) => this.#clean(available, true));
    this.#replicas.checkpoint();
  }

  /**
   * Makes the raised log start offsets of these partitions durable, and frees the segments below them now. Resolves to
   * false if the checkpoint could not be written.
   */
  async deletePurged(partitions: readonly Partition[]): Promise<boolean> {
    const isDurable = await this.#checkpoint();
    if (!this.#config.policies.expiresData) return isDurable;
    await this.#waitUntilIdle();
    const purged = new Set(partitions.filter(({ log }) => !log.isClosed && !this.#cleaner.isSwapping(log)));
    await this.#runExclusively(
      (partition) => purged.has(partition),
      async (available) => {
        for (const partition of available) {
          const { log } = partition;
          // A KafkaError is ignored here, because the records are gone for clients whether or not their files are.
          try {
            if (!log.isClosed && log.startOffset === log.endOffset) log.roll();
            await this.#deleteSegmentsBelowStart(partition);
          } catch (error) {
            asKafkaError(error);
          }
        }
      },
    );
    if (this.#context.disk.memoryLimit?.()) await this.#context.trash.empty();
    return isDurable;
  }

  /** Stops all tasks. A running task ends at its next pause, and its work is resumed after the next start. */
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

  async #runCleanerLoop(): Promise<never> {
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
    while (await this.#runExclusively((partition) => this.#belongsToCleaner(partition), compact))
      await this.#pacer.sleep(0);
  }

  /**
   * Repeats `clean` while it makes progress, but only up to the log end offsets at the time of this call, so that a
   * busy producer cannot keep it running. Each log then gets one more pass, which removes tombstones that are already
   * due for deletion.
   */
  async #cleanToCurrentEndOffsets(
    partitions: readonly Partition[],
    clean: (available: Partition[]) => Promise<boolean>,
  ): Promise<void> {
    const ends = new Map(partitions.map((partition) => [partition, partition.log.endOffset]));
    const pass = (available: Partition[]): Promise<boolean> => {
      for (const each of available) if ((each.log.cleanedOffset ?? 0) >= ends.get(each)!) ends.delete(each);
      return clean(available);
    };
    while (await this.#runExclusively((partition) => ends.has(partition), pass)) await this.#waitUntilIdle();
  }

  #checkRetention(): Promise<void> {
    return this.#runExclusively(
      (partition) => !this.#belongsToCleaner(partition),
      (partitions) => this.#applyRetention(partitions),
    );
  }

  #expireProducers(): void {
    for (const { log } of this.#replicas.all()) log.expireProducers();
  }

  async #waitUntilIdle(): Promise<void> {
    while (this.#runningTasks.size > 0) await Promise.allSettled(this.#runningTasks);
  }

  /**
   * Whether a log belongs to the cleaner rather than to the retention check. The cleaner must also finish a segment
   * swap that a disk error interrupted, even if the cleanup policy has changed since the error. As in Kafka, a log is not
   * compacted while it moves to another directory.
   */
  #belongsToCleaner(partition: Partition): boolean {
    const { log } = partition;
    const isCompacted = log.config.compact && this.#config.get('log.cleaner.enable');
    return (isCompacted && !this.#replicas.mover?.moveOf(partition)) || this.#cleaner.isSwapping(log);
  }

  /** Runs `work` on the wanted partitions that are not busy, and marks them busy until it ends. */
  async #runExclusively<T>(
    isWanted: (partition: Partition) => boolean,
    work: (partitions: Partition[]) => Promise<T>,
  ): Promise<T> {
    const partitions = this.#replicas.all().filter((each) => isWanted(each) && !each.isBusy);
    for (const partition of partitions) partition.isBusy = true;
    const working = work(partitions);
    this.#runningTasks.add(working);
    try {
      return await working;
    } finally {
      this.#runningTasks.delete(working);
      for (const partition of partitions) partition.isBusy = false;
    }
  }

  /** Cleans logs and, as in Kafka, applies retention to them too. Resolves to whether the cleaner made progress. */
  async #compact(partitions: readonly Partition[]): Promise<boolean> {
    const hasAdvanced = await this.#clean(partitions);
    if (hasAdvanced) this.#replicas.checkpoint();
    await this.#applyRetention(partitions.filter(({ log }) => !this.#cleaner.isSwapping(log)));
    return hasAdvanced;
  }

  /**
   * Runs the cleaner. In a cluster, recovery treats an offset gap beyond the checkpointed recovery point as damage.
   * Compaction leaves gaps, so there the logs are flushed and checkpointed first, and cleaned only up to that point.
   */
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

  /**
   * Deletes the segments that lie wholly below the log start offset. In a cluster, recovery treats a first segment that
   * begins after the checkpointed log start offset as damage, so there a checkpoint is written first.
   */
  async #deleteSegmentsBelowStart({ log }: Partition): Promise<void> {
    let storedStart = this.#config.form === 'lone' ? Infinity : 0;
    for (let next; (next = log.segments.all[1]) && next.baseOffset <= log.startOffset;) {
      if (next.baseOffset > storedStart) {
        const { startOffset } = log;
        // If the checkpoint fails, the oldest segment is still deleted, to free disk space for the next attempt.
        if (await this.#checkpoint()) storedStart = startOffset;
      }
      if (!(await log.deleteSegmentBeforeStartDurably())) return;
      if (this.#pacer.spend(SEGMENT_COST_BYTES)) await this.#pacer.sleep(0);
    }
  }

  #checkpoint(): Promise<boolean> {
    this.#replicas.checkpoint();
    return this.#replicas.checkpointed;
  }

  async #applyRetention(partitions: readonly Partition[]): Promise<void> {
    for (const partition of partitions) {
      const { log } = partition;
      // A KafkaError is ignored here, because the log reports its own errors and the next retention check tries again.
      // Segments that are already below the log start offset are deleted even if this step fails.
      try {
        if (!log.isClosed) log.applyRetention(partition.highWatermark, this.#context.clock.nowMs());
      } catch (error) {
        asKafkaError(error);
      }
      try {
        await this.#deleteSegmentsBelowStart(partition);
      } catch (error) {
        asKafkaError(error);
      }
      if (log.endOffset > log.startOffset && this.#pacer.spend(SEGMENT_COST_BYTES))
        await this.#pacer.sleep(0);
    }
  }
}
