import type { KafkaError } from '../protocol/errors.ts';
import type { StorageContext } from './context.ts';
import type { LoadedLog } from './log-loader.ts';
import type { PartitionFiles } from './partition-files.ts';
import type { LogSegments } from './log-segments.ts';
import { storageError } from './storage-error.ts';

interface FlushedLog {
  readonly segments: LogSegments;
  readonly endOffset: number;
  readonly isClosed: boolean;
}

/**
 * Syncs one log to disk, and keeps its recovery point: the offset below which every record survives a power cut.
 *
 * Only one sync runs at a time. All the callers that arrive meanwhile share the next sync, which starts afterwards and
 * so covers everything that they have appended. A successful sync raises the recovery point to the log end offset at
 * the time when the sync started.
 *
 * A sync that could not start, for example for lack of a file descriptor, is repeated by the next flush. An fsync that
 * failed is never repeated, because the OS may have dropped the unwritten pages and would then report success. The log
 * takes no more writes instead, and the next start recovers it.
 */
export class LogFlusher {
  /** Set once it is unknown what the disk holds. Nothing is written to the log from then on. */
  failure: KafkaError | undefined;
  /** Whether records have been removed that a power cut could still bring back. */
  hasUnsyncedTruncation: boolean;
  readonly #context: StorageContext;
  readonly #files: PartitionFiles;
  readonly #log: FlushedLog;
  #recoveryPoint: number;
  #needsSync: boolean;
  /** The running sync, and the sync that waits for it. Neither promise rejects. */
  #currentSync: Promise<void> = Promise.resolve();
  #nextSync: Promise<void> | undefined;
  /** Resolves when the work that `hold` runs has ended. */
  #holding: Promise<void> | undefined;
  /**
   * Counts the calls of `lowerRecoveryPoint`. A sync that started before such a call must not raise the recovery point.
   */
  #loweringCount = 0;

  constructor(context: StorageContext, files: PartitionFiles, log: FlushedLog, loaded: LoadedLog) {
    this.#context = context;
    this.#files = files;
    this.#log = log;
    this.#recoveryPoint = loaded.recoveryPoint;
    this.#needsSync = loaded.repair !== undefined;
    this.hasUnsyncedTruncation = loaded.repair === 'truncated';
  }

  get recoveryPoint(): number {
    return this.#recoveryPoint;
  }

  /**
   * Whether a sync is due even without new records, because the last one could not start or recovery has written files.
   */
  get needsSync(): boolean {
    return this.#needsSync;
  }

  lowerRecoveryPoint(offset: number): void {
    this.#loweringCount++;
    this.#recoveryPoint = Math.min(this.#recoveryPoint, offset);
  }

  flush(): Promise<void> {
    return (this.#nextSync ??= (this.#holding ?? this.#currentSync).then(() => {
      this.#nextSync = undefined;
      return (this.#currentSync = this.#sync());
    }));
  }

  /** Runs `work` after the syncs that have been requested so far. Later syncs wait for it, and so does the recovery point. */
  async hold(work: () => Promise<void>): Promise<void> {
    const working = this.idle().then(work);
    this.#holding = working.catch(() => {});
    await working.finally(() => (this.#holding = undefined));
  }

  /** Notes that files have changed without an append, so that the log counts as synced only after another sync. */
  requireSync(): void {
    this.#needsSync = true;
  }

  /** Resolves once the syncs that have been requested so far have ended. It starts no new sync. */
  idle(): Promise<void> {
    return this.#nextSync ?? this.#currentSync;
  }

  async #sync(): Promise<void> {
    const log = this.#log;
    if (this.failure || log.isClosed) return;
    const [endOffset, loweringCount] = [log.endOffset, this.#loweringCount];
    try {
      await this.#files.sync(log.segments.active);
      if (loweringCount !== this.#loweringCount) return;
      this.#needsSync = this.hasUnsyncedTruncation = false;
      this.#recoveryPoint = endOffset;
    } catch (error) {
      if (log.isClosed) return;
      const failure = storageError(error, this.#files.directory, this.#context.logger);
      if (this.#files.hasFailedSync) this.failure = failure;
      else this.#needsSync = true;
    }
  }
}
