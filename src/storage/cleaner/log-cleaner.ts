import { KafkaError } from '../../protocol/errors.ts';
import type { StorageContext } from '../context.ts';
import type { UnifiedLog } from '../unified-log.ts';
import { storageError } from '../storage-error.ts';
import { Interrupted, type Pacer } from '../../host/pacer.ts';
import { CleaningPass } from './pass.ts';
import { type CleaningPlan, planCleaning } from './plan.ts';
import type { SegmentSwap } from './swap.ts';

export interface CleanableLog {
  readonly log: UnifiedLog;
  readonly lastStableOffset: number;
}

/**
 * Compacts logs one at a time, the dirtiest first. Kafka's classes are LogCleaner and LogCleanerManager.
 *
 * Compaction keeps only the latest record of each key. For each log, `planCleaning` chooses the range of offsets, a
 * CleaningPass writes new segments without the superseded records, and a SegmentSwap renames each new segment into
 * place. The work runs on the event loop and pauses often, so requests are served meanwhile.
 */
export class LogCleaner {
  readonly #context: StorageContext;
  readonly #pacer: Pacer;
  readonly #offsetMapBytes: () => number;
  readonly #unfinishedSwaps = new WeakMap<UnifiedLog, SegmentSwap>();
  /** The uncleanable logs, in which a pass has found damage. The cleaner skips them until the broker restarts. */
  readonly #uncleanable = new WeakSet<UnifiedLog>();

  constructor(context: StorageContext, pacer: Pacer, offsetMapBytes: () => number) {
    this.#context = context;
    this.#pacer = pacer;
    this.#offsetMapBytes = offsetMapBytes;
  }

  /** Whether the log has an unfinished segment swap. Only the cleaner may then change the log's segments. */
  isSwapping(log: UnifiedLog): boolean {
    return this.#unfinishedSwaps.has(log);
  }

  /** Runs one pass over each log that is due for compaction. Returns whether any log made progress. */
  async clean(candidates: readonly CleanableLog[], isForced = false): Promise<boolean> {
    const due: { log: UnifiedLog; plan: CleaningPlan }[] = [];
    for (const { log, lastStableOffset } of candidates) {
      if (log.segments.all.length === 1 || this.#uncleanable.has(log)) continue;
      await this.#attempt(log, async () => {
        await this.#unfinishedSwaps.get(log)?.run(() => this.#throwIfInterrupted(log));
        this.#unfinishedSwaps.delete(log);
        const plan =
          log.config.compact && planCleaning(log, lastStableOffset, this.#context.clock.nowMs(), isForced);
        if (plan) due.push({ log, plan });
      });
    }

    let hasAdvanced = false;
    for (const { log, plan } of due.sort((a, b) => b.plan.dirtyRatio - a.plan.dirtyRatio)) {
      await this.#attempt(log, async () => {
        // `cleanup.policy` may have changed while other logs were being compacted.
        if (!log.config.compact) return;
        const pass = new CleaningPass(this.#context, log, this.#pacer, plan, this.#offsetMapBytes());
        try {
          const cleanedOffset = await pass.run();
          if (cleanedOffset === undefined) return;
          hasAdvanced ||= !isForced || cleanedOffset > plan.firstDirtyOffset;
          log.cleanedOffset = cleanedOffset;
          this.#context.logger.debug({ directory: log.directory, cleanedOffset }, 'Compacted a log');
        } finally {
          if (pass.unfinishedSwap) this.#unfinishedSwaps.set(log, pass.unfinishedSwap);
        }
      });
    }
    return hasAdvanced;
  }

  /** Runs the work and logs a failure. After a disk error the next round tries again, but after damage it does not. */
  async #attempt(log: UnifiedLog, work: () => Promise<void>): Promise<void> {
    try {
      this.#throwIfInterrupted(log);
      await work();
    } catch (error) {
      if (error instanceof Interrupted || log.isClosed) return;
      const { errorName } =
        error instanceof KafkaError ? error : storageError(error, log.directory, this.#context.logger);
      if (errorName !== 'KAFKA_STORAGE_ERROR') this.#uncleanable.add(log);
    }
  }

  #throwIfInterrupted(log: UnifiedLog): void {
    if (log.isClosed || this.#pacer.isStopped) throw new Interrupted();
  }
}
