import { join } from 'node:path';
import type { TopicConfig } from '../config/topic-config.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import type { StorageContext } from './context.ts';
import type { LeaderEpochFileCache } from './leader-epoch-file-cache.ts';
import { LogFlusher } from './log-flusher.ts';
import type { LoadedLog } from './log-loader.ts';
import { checkMemoryLimit } from './memory-limit.ts';
import { offsetFileName } from './names.ts';
import type { PartitionFiles } from './partition-files.ts';
import type { AppendOrigin, ProducerStateManager } from './producer-state-manager.ts';
import { retentionStartOffset } from './retention.ts';
import type { TimeAndOffset } from './segment-indexes.ts';
import { MAX_RELATIVE_OFFSET, LogSegment } from './log-segment.ts';
import { type LogRead, type ReadLimits, LogSegments } from './log-segments.ts';
import { storageError } from './storage-error.ts';
import type { AbortedTransaction } from './transaction-index.ts';
import { truncateNewestSegment, type LogFiles, reloadProducerState, removeSegment } from './truncation.ts';

export interface LogAppendInfo {
  readonly baseOffset: number;
  readonly endOffset: number;
  /** The largest timestamp in the batch. For a duplicate, it is the timestamp of the batch that was stored earlier. */
  readonly timestamp: bigint;
  readonly isRetry: boolean;
}

/**
 * The log of one partition: its segments, leader epochs and producer state, all in one directory. It covers Kafka's
 * UnifiedLog and LocalLog, except that the high watermark belongs to the Partition. Its methods report a disk failure
 * as `KAFKA_STORAGE_ERROR`.
 */
export class UnifiedLog {
  config: TopicConfig;
  /** The records below this offset have been compacted. It is undefined if the cleaner has never run on this log. */
  cleanedOffset: number | undefined;
  readonly epochs: LeaderEpochFileCache;
  /** Code outside storage/ may read the segments, but changes them only through the log's methods. */
  readonly segments: LogSegments;
  /** Only the log applies batches to the producer state. A truncation replaces the whole object. */
  producers: ProducerStateManager;
  readonly #context: StorageContext;
  readonly #files: PartitionFiles;
  readonly #flusher: LogFlusher;
  /** `segment.ms` counts from this time if the first batch of the active segment has no timestamp. */
  #activeSinceMs: number;
  /** Whether the active segment's index files and the producer snapshot on disk reach the log end offset. */
  #isSealed = true;
  #startOffset: number;
  #endOffset: number;
  #appendedBytes = 0;
  #truncationCount = 0;
  /** Whether the last write of `leader-epoch-checkpoint` failed, so that the file must be written again. */
  #hasUnwrittenEpochs = false;
  #isClosed = false;

  constructor(context: StorageContext, files: PartitionFiles, config: TopicConfig, state: LoadedLog) {
    this.#context = context;
    this.#files = files;
    this.config = config;
    this.epochs = state.epochs;
    this.segments = new LogSegments(state.segments);
    this.producers = state.producers;
    this.#activeSinceMs = context.clock.nowMs();
    this.#startOffset = state.startOffset;
    this.#endOffset = state.endOffset;
    this.#flusher = new LogFlusher(context, files, this, state);
  }

  get directory(): string {
    return this.#files.directory;
  }

  /** The log start offset. Records below it are not served, even if their segment still exists. */
  get startOffset(): number {
    return this.#startOffset;
  }

  /** The log end offset, which is the offset that the next record gets. */
  get endOffset(): number {
    return this.#endOffset;
  }

  /** Every record below the recovery point has been synced, and survives a power cut. */
  get recoveryPoint(): number {
    return this.#flusher.recoveryPoint;
  }

  /**
   * The first offset of the oldest open transaction, or the log start offset if that is higher. The last stable offset
   * is the lower of this offset and the high watermark.
   */
  get firstUnstableOffset(): number | undefined {
    const offset = this.producers.firstUnstableOffset;
    return offset === undefined ? undefined : Math.max(offset, this.#startOffset);
  }

  /** The number of bytes appended since the log was opened. */
  get appendedBytes(): number {
    return this.#appendedBytes;
  }

  /** How often records have been removed from the end of the log since it was opened. */
  get truncationCount(): number {
    return this.#truncationCount;
  }

  /** The error after which the log takes no more writes, because it is unknown what the disk holds. */
  get failure(): KafkaError | undefined {
    return this.#flusher.failure;
  }

  /** Whether recovery or truncation has removed records that a power cut could still bring back among newer ones. */
  get hasUnsyncedTruncation(): boolean {
    return this.#flusher.hasUnsyncedTruncation;
  }

  /** Whether the log's files have been closed permanently, at a shutdown or because the partition was removed. */
  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Records that a leader epoch starts at the log end offset. */
  assignEpochStartOffset(epoch: number): void {
    if (epoch === this.epochs.latest && !this.#hasUnwrittenEpochs) return;
    this.epochs.begin(epoch, this.#endOffset);
    this.#writeEpochs();
  }

  /**
   * Appends a batch as the leader, like Kafka's `appendAsLeader`. It assigns the offsets and the leader epoch, and
   * checks the producer's epoch and sequence. A duplicate is not written again. If this throws, no record was appended.
   */
  append(batch: RecordBatch, leaderEpoch: number, origin: AppendOrigin = 'client'): LogAppendInfo {
    if (this.failure) throw this.failure;
    const { segmentBytes, indexIntervalBytes } = this.config;
    if (batch.sizeBytes > segmentBytes) {
      const detail = `The batch has ${batch.sizeBytes} bytes, and segment.bytes is ${segmentBytes}.`;
      throw new KafkaError('RECORD_LIST_TOO_LARGE', detail);
    }
    const baseOffset = this.#endOffset;
    batch.stamp(baseOffset, leaderEpoch);
    try {
      // Kafka rolls before it checks the producer state, so a duplicate batch can also start a new segment.
      if (this.#shouldRoll(batch)) this.#roll();
      const duplicate = batch.hasProducerId ? this.producers.check(batch, origin) : undefined;
      if (duplicate) {
        const { lastOffset, offsetDelta, timestamp } = duplicate;
        return { baseOffset: lastOffset - offsetDelta, endOffset: lastOffset + 1, timestamp, isRetry: true };
      }
      if (origin === 'client') checkMemoryLimit(this.#context, batch.sizeBytes);
      this.#isSealed = false;
      this.segments.active.append(batch, indexIntervalBytes);
    } catch (error) {
      if (error instanceof KafkaError) throw error;
      throw this.#storageError(error);
    }
    this.#onAppended(batch);
    return { baseOffset, endOffset: this.#endOffset, timestamp: batch.maxTimestamp, isRetry: false };
  }

  /**
   * Appends a batch from the leader unchanged. A gap that compaction left before the batch counts as part of its epoch.
   */
  appendAsFollower(batch: RecordBatch): void {
    if (this.failure ?? this.hasUnsyncedTruncation)
      throw this.failure ?? new KafkaError('KAFKA_STORAGE_ERROR');
    // A message of magic 0 or 1 has no leader epoch.
    if (batch.leaderEpoch >= 0 && (batch.leaderEpoch !== this.epochs.latest || this.#hasUnwrittenEpochs)) {
      this.epochs.begin(batch.leaderEpoch, this.#endOffset);
      this.#writeEpochs();
    }
    try {
      const overflowsIndex = batch.lastOffset - this.#endOffset > MAX_RELATIVE_OFFSET;
      if (overflowsIndex || this.#shouldRoll(batch))
        this.#roll(overflowsIndex ? batch.baseOffset : this.#endOffset);
      this.#isSealed = false;
      this.segments.active.append(batch, this.config.indexIntervalBytes);
    } catch (error) {
      throw this.#storageError(error);
    }
    this.#onAppended(batch);
  }

  /**
   * Lowers the recovery point and the cleaner's offset before a truncation, so that the next checkpoint does not cover
   * the records that will be written in place of the truncated ones.
   */
  lowerCheckpointsTo(offset: number): void {
    this.#flusher.lowerRecoveryPoint(offset);
    if ((this.cleanedOffset ?? 0) > offset) this.cleanedOffset = offset;
  }

  /** Takes one step of a truncation to the offset. truncation.ts describes the whole procedure. */
  truncateOneSegment(offset: number): void {
    this.#removeRecords((log) => {
      this.#endOffset = truncateNewestSegment(log, offset, this.config.indexIntervalBytes);
      this.#startOffset = Math.min(this.#startOffset, this.#endOffset);
    });
  }

  /** Moves an empty log to a higher or lower offset. This is the last step of Kafka's `truncateFullyAndStartAt`. */
  startEmptyLogAt(offset: number): void {
    this.#removeRecords((log) => {
      const empty = this.segments.active;
      removeSegment(log, empty);
      this.segments.replace([empty], new LogSegment(this.#context.files, this.directory, offset).create());
      this.#files.markUnsynced(this.segments.active.file.path);
      this.#startOffset = this.#endOffset = offset;
      this.epochs.clip(-1, -1);
    });
  }

  /**
   * Reads whole batches, as `LogSegments.read` describes. With `listsAborted`, the result also lists the aborted
   * transactions that overlap the batches, which a read_committed consumer needs.
   */
  read(
    offset: number,
    limits: ReadLimits,
    listsAborted = false,
  ): (LogRead & { aborted: AbortedTransaction[] }) | undefined {
    if (offset >= limits.maxOffset) return undefined;
    return this.#withStorageErrors(() => {
      const read = this.segments.read(offset, limits, this.#endOffset);
      return (
        read && {
          aborted: listsAborted ? this.segments.collectAbortedTransactions(offset, read) : [],
          ...read,
        }
      );
    });
  }

  /**
   * Yields every batch from the offset onwards, for a replay. A batch is valid only until the next one is read. Damaged
   * batches are logged and skipped.
   */
  batches(fromOffset: number = this.#startOffset): Iterable<RecordBatch> {
    return this.segments.batches(fromOffset, (file, position) =>
      this.#context.logger.error(
        { file, position },
        'Skipped a damaged batch; restore the file from a copy to get it back',
      ),
    );
  }

  /** Finds the first record whose timestamp is at or after the target. */
  findOffsetByTimestamp(target: bigint): TimeAndOffset | undefined {
    return this.#withStorageErrors(() => this.segments.findOffsetByTimestamp(target, this.#startOffset));
  }

  /** Finds the first record with the largest timestamp. As in Kafka, the record may lie below the log start offset. */
  findOffsetOfMaxTimestamp(): TimeAndOffset | undefined {
    return this.#withStorageErrors(() =>
      this.segments.findOffsetByTimestamp(this.segments.latestTimestamp(), 0),
    );
  }

  /** Raises the log start offset. The segments below it stay on disk until `deleteSegmentBeforeStart` deletes them. */
  maybeIncrementLogStartOffset(offset: number): void {
    if (offset <= this.#startOffset) return;
    this.#startOffset = offset;
    this.epochs.clip(offset, this.#endOffset);
    this.#writeEpochs();
  }

  /**
   * Returns the leader epoch of the last batch that begins below the log start offset and is still on disk, or -1 if there
   * is none. The leader epoch cache no longer covers such batches, so this reads their headers. Throws KafkaError.
   */
  lastEpochBeforeStart(): number {
    const segment = this.segments.all.findLast(({ baseOffset }) => baseOffset < this.#startOffset);
    return this.#withStorageErrors(() => {
      const scanner = segment?.scan(0);
      let epoch = -1;
      for (
        let header;
        (header = scanner?.next()) && header.leaderEpoch >= 0 && header.baseOffset < this.#startOffset;
      )
        epoch = header.leaderEpoch;
      return epoch;
    });
  }

  /** Raises the log start offset past the segments that breach `retention.bytes` or `retention.ms`. */
  applyRetention(highWatermark: number, nowMs: number): void {
    if (this.failure || this.segments.all[0]?.baseOffset === this.#endOffset) return;
    const offset = this.#withStorageErrors(() => retentionStartOffset(this, highWatermark, nowMs));
    if (offset > this.#startOffset && offset === this.#endOffset) {
      // Every record has expired, so the log must roll. The log start offset first moves past the older segments. If
      // the roll then fails on a full disk, those segments can still be deleted, which frees space for the next
      // attempt.
      this.maybeIncrementLogStartOffset(this.segments.active.baseOffset);
      this.roll();
    }
    this.maybeIncrementLogStartOffset(offset);
  }

  /**
   * Deletes the oldest segment if it lies wholly below the log start offset and is not active. Returns whether it did.
   */
  deleteSegmentBeforeStart(): boolean {
    const [oldest, next] = this.segments.all;
    if (!oldest || !next || next.baseOffset > this.#startOffset) return false;
    this.scheduleSegmentDeletion(oldest, false);
    this.segments.replace([oldest]);
    return true;
  }

  /**
   * Works like `deleteSegmentBeforeStart`, but is safe against a power cut, and needs no free disk space.
   *
   * The first flush makes the later segments durable, so the log cannot lose its end. Then only the `.log` file is
   * renamed. The second flush makes that rename durable before the indexes or the next segment are touched. So a power
   * cut can leave neither a segment without its indexes, nor a hole in the log.
   */
  async deleteSegmentBeforeStartDurably(): Promise<boolean> {
    const [oldest, next] = this.segments.all;
    if (!oldest || !next || next.baseOffset > this.#startOffset || !(await this.tryFlush())) return false;
    this.markSegmentDeleted(oldest);
    return (await this.tryFlush()) && this.deleteSegmentBeforeStart();
  }

  /** Renames the segment's `.log` file to `.deleted`, after which the next start no longer loads the segment. */
  markSegmentDeleted({ file }: LogSegment): void {
    if (file.path.endsWith('.deleted')) return;
    this.#files.markUnsynced(file.path);
    // An earlier segment with the same base offset may still be waiting for removal under that name.
    this.#context.trash.cancelRemoval(`${file.path}.deleted`);
    this.#withStorageErrors(() => file.moveTo(`${file.path}.deleted`));
  }

  /** Renames all the segment's files to `.deleted`, and removes them after `file.delete.delay.ms`. */
  scheduleSegmentDeletion(segment: LogSegment, keepsSnapshot: boolean): void {
    const { disk, trash } = this.#context;
    this.markSegmentDeleted(segment);
    this.#withStorageErrors(() => {
      segment.rename('.deleted');
      if (!keepsSnapshot) disk.remove(join(this.directory, offsetFileName(segment.baseOffset, 'snapshot')));
      trash.removeLater(segment.paths(), this.config.fileDeleteDelayMs, () => segment.closePermanently());
    });
  }

  /**
   * Whether compaction must keep the batch's header even if no record is left. The header is needed if it holds the log
   * end offset, or the last sequence number or epoch of its producer.
   */
  mustRetainEmptyBatch(batch: RecordBatch): boolean {
    return (
      batch.lastOffset + 1 === this.#endOffset ||
      (batch.hasProducerId && this.producers.isLastBatchOfProducer(batch))
    );
  }

  /** Removes the state of the producers that have been idle for `producer.id.expiration.ms`. */
  expireProducers(): void {
    const { clock, producerExpirationMs } = this.#context;
    this.producers.expire(clock.nowMs() - producerExpirationMs);
  }

  /** Starts a new active segment, unless the present one is empty. */
  roll(): void {
    if (this.segments.active.sizeBytes > 0) this.#withStorageErrors(() => this.#roll());
  }

  /**
   * Writes the pending index entries and a producer snapshot, as a clean shutdown does, but syncs nothing. The log
   * stays open.
   */
  seal(): void {
    if (this.failure) throw this.failure;
    if (this.#hasUnwrittenEpochs) this.#writeEpochs();
    this.#withStorageErrors(() => this.#seal());
  }

  /** Syncs everything that has been appended. It never rejects, so check `recoveryPoint` and `failure` afterwards. */
  flush(): Promise<void> {
    return this.#flusher.flush();
  }

  /** Flushes the log, and resolves to whether everything is synced and the log is still open. */
  async tryFlush(): Promise<boolean> {
    await this.flush();
    return !this.failure && !this.#flusher.needsSync && !this.#isClosed;
  }

  /** Runs `work` while no flush does, so that the recovery point stands still. Appends go on. */
  holdFlushes(work: () => Promise<void>): Promise<void> {
    return this.#flusher.hold(work);
  }

  /** Switches to a complete copy of the log's directory. It must be called within `holdFlushes`. */
  relocate(directory: string, unsyncedNames: Iterable<string>): void {
    this.#files.relocate(directory, unsyncedNames);
    for (const segment of this.segments.all) segment.relocate(directory);
    this.#flusher.requireSync();
  }

  /**
   * Writes the pending index entries and a producer snapshot, syncs the files if they need it, and closes them. Throws
   * if the next start must recover the log.
   */
  async close(): Promise<void> {
    try {
      const isUnsynced = !this.#isSealed || this.#flusher.needsSync || this.recoveryPoint < this.#endOffset;
      try {
        if (this.#hasUnwrittenEpochs) this.#writeEpochs();
        if (!this.failure) this.#withStorageErrors(() => this.#seal());
      } finally {
        // The flush runs even if the writes above failed on a full disk, because syncing the records needs no space.
        await (isUnsynced ? this.flush() : this.#flusher.idle());
      }
      if (this.failure ?? this.#flusher.needsSync)
        throw this.failure ?? new KafkaError('KAFKA_STORAGE_ERROR');
    } finally {
      this.closePermanently();
    }
  }

  /**
   * Closes the files permanently. It neither writes the pending index entries and the producer snapshot, nor syncs
   * anything.
   */
  closePermanently(): void {
    this.#isClosed = true;
    this.segments.closePermanently();
  }

  #onAppended(batch: RecordBatch): void {
    const aborted = batch.hasProducerId ? this.producers.apply(batch) : undefined;
    if (aborted) this.segments.active.addAborted(aborted);
    this.#endOffset = batch.lastOffset + 1;
    this.#appendedBytes += batch.sizeBytes;
  }

  /**
   * Runs a change that removes records, and then fits the recovery point, the leader epochs and the producer state to
   * the new log end offset. If anything fails, the log takes no more writes, and the next start recovers it.
   */
  #removeRecords(change: (log: LogFiles) => void): void {
    if (this.failure) throw this.failure;
    const log = { context: this.#context, files: this.#files, segments: this.segments };
    this.#flusher.hasUnsyncedTruncation = true;
    this.#truncationCount++;
    this.#isSealed = false;
    try {
      change(log);
      this.lowerCheckpointsTo(this.#endOffset);
      this.epochs.clip(this.#startOffset, this.#endOffset - 1);
      this.#files.writeEpochs(this.epochs);
      this.producers = reloadProducerState(log, this.segments.all[0]?.baseOffset ?? 0, this.#endOffset);
    } catch (error) {
      throw (this.#flusher.failure = this.#storageError(error));
    }
  }

  #writeEpochs(): void {
    this.#hasUnwrittenEpochs = true;
    this.#withStorageErrors(() => this.#files.writeEpochs(this.epochs));
    this.#hasUnwrittenEpochs = false;
  }

  #shouldRoll(batch: RecordBatch): boolean {
    return this.segments.active.shouldRoll(batch, this.config, this.#context.clock, this.#activeSinceMs);
  }

  #seal(): void {
    if (this.#isSealed) return;
    this.segments.active.seal();
    this.#files.markSegmentUnsynced(this.segments.active);
    if (this.#endOffset > 0) this.#files.writeProducers(this.producers, this.#endOffset);
    this.#isSealed = true;
  }

  #roll(baseOffset: number = this.#endOffset): void {
    this.#seal();
    this.segments.push(new LogSegment(this.#context.files, this.directory, baseOffset).create());
    this.#activeSinceMs = this.#context.clock.nowMs();
    this.#files.markUnsynced(this.segments.active.file.path);
    void this.flush();
  }

  #withStorageErrors<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw this.#storageError(error);
    }
  }

  #storageError(error: unknown): KafkaError {
    return storageError(error, this.directory, this.#context.logger);
  }
}
