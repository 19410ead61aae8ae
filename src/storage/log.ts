import { join } from 'node:path';
import type { TopicConfig } from '../config/topic-config.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import type { StorageContext } from './context.ts';
import type { LeaderEpochs } from './leader-epochs.ts';
import type { LogState } from './log-loader.ts';
import { checkMemoryLimit } from './memory-limit.ts';
import { offsetFileName } from './names.ts';
import type { PartitionFiles } from './partition-files.ts';
import type { Origin, Producers } from './producers.ts';
import { retentionBoundary } from './retention.ts';
import type { TimeAndOffset } from './segment-indexes.ts';
import { MAX_RELATIVE_OFFSET, Segment } from './segment.ts';
import { type Read, type ReadLimits, Segments } from './segments.ts';
import { storageError } from './storage-error.ts';
import type { AbortedTransaction } from './transaction-index.ts';
import { cutOneSegment, type LogFiles, producersAfterCut, removeSegment } from './truncation.ts';

export interface Appended {
  readonly baseOffset: number;
  readonly endOffset: number;
  /** The batch's largest time. For a retry, that of the stored batch. */
  readonly timestamp: bigint;
  readonly isRetry: boolean;
}

/** One partition's directory. Its methods report a disk's failure as `KAFKA_STORAGE_ERROR`. */
export class Log {
  config: TopicConfig;
  /** The records before this offset have been compacted. Undefined if the cleaner has never been here. */
  cleanedOffset: number | undefined;
  readonly epochs: LeaderEpochs;
  /** Outside storage/, only through the log's methods. */
  readonly segments: Segments;
  /** Only the log applies batches to it, and replaces it after a cut. */
  producers: Producers;
  readonly #context: StorageContext;
  readonly #files: PartitionFiles;
  /** `segment.ms` counts from here if the active segment's first batch has no time. */
  #activeSinceMs: number;
  /** Whether the active segment's indexes and the producer snapshot on disk reach the log's end. */
  #isSealed = true;
  #startOffset: number;
  #endOffset: number;
  #recoveryPoint: number;
  #appendedBytes = 0;
  /** The sync that is running, and the one that waits for it. Neither rejects. */
  #syncing: Promise<void> = Promise.resolve();
  #nextSync: Promise<void> | undefined;
  /** Set once it is unknown what the disk holds. Nothing is written from then on, and the next start recovers. */
  #failure: KafkaError | undefined;
  /** The last sync could not begin, or recovery has written files since. */
  #isSyncOwed: boolean;
  #hasUnsyncedCut: boolean;
  /** The file of epochs could not be written. */
  #areEpochsOwed = false;
  #isRetired = false;
  /** A sync that began before the recovery point was last lowered must not raise it. */
  #loweringCount = 0;

  constructor(context: StorageContext, files: PartitionFiles, config: TopicConfig, state: LogState) {
    this.#context = context;
    this.#files = files;
    this.config = config;
    this.epochs = state.epochs;
    this.segments = new Segments(state.segments);
    this.producers = state.producers;
    this.#activeSinceMs = context.clock.nowMs();
    this.#startOffset = state.startOffset;
    this.#endOffset = state.endOffset;
    this.#recoveryPoint = state.recoveryPoint;
    this.#isSyncOwed = state.repair !== undefined;
    this.#hasUnsyncedCut = state.repair === 'cut';
  }

  get directory(): string {
    return this.#files.directory;
  }

  get startOffset(): number {
    return this.#startOffset;
  }

  /** The offset that the next record gets. */
  get endOffset(): number {
    return this.#endOffset;
  }

  /** All before this offset survives a power cut. */
  get recoveryPoint(): number {
    return this.#recoveryPoint;
  }

  /** Where the oldest open transaction begins, or the log's start if that is later. */
  get firstUnstableOffset(): number | undefined {
    const offset = this.producers.firstUnstableOffset;
    return offset === undefined ? undefined : Math.max(offset, this.#startOffset);
  }

  /** Since the log was opened. */
  get appendedBytes(): number {
    return this.#appendedBytes;
  }

  get failure(): KafkaError | undefined {
    return this.#failure;
  }

  /** Recovery or a truncation has cut records off, and a power cut could still bring them back among newer ones. */
  get hasUnsyncedCut(): boolean {
    return this.#hasUnsyncedCut;
  }

  get isRetired(): boolean {
    return this.#isRetired;
  }

  beginEpoch(epoch: number): void {
    if (epoch === this.epochs.latest && !this.#areEpochsOwed) return;
    this.epochs.begin(epoch, this.#endOffset);
    this.#writeEpochs();
  }

  /** Stamps the batch and writes it. If this throws, the log is as it was. */
  append(batch: RecordBatch, leaderEpoch: number, origin: Origin = 'client'): Appended {
    if (this.#failure) throw this.#failure;
    const { segmentBytes, indexIntervalBytes } = this.config;
    if (batch.sizeBytes > segmentBytes) {
      const detail = `The batch has ${batch.sizeBytes} bytes, and segment.bytes is ${segmentBytes}.`;
      throw new KafkaError('RECORD_LIST_TOO_LARGE', detail);
    }
    const baseOffset = this.#endOffset;
    batch.stamp(baseOffset, leaderEpoch);
    try {
      // Kafka rolls before it looks at the producer, so a retry can start a segment too.
      if (this.#mustRoll(batch)) this.#roll();
      const repeated = batch.hasProducerId ? this.producers.check(batch, origin) : undefined;
      if (repeated) {
        const { lastOffset, offsetDelta, timestamp } = repeated;
        return { baseOffset: lastOffset - offsetDelta, endOffset: lastOffset + 1, timestamp, isRetry: true };
      }
      if (origin === 'client') checkMemoryLimit(this.#context, batch.sizeBytes);
      this.#isSealed = false;
      this.segments.active.append(batch, indexIntervalBytes);
    } catch (error) {
      if (error instanceof KafkaError) throw error;
      throw this.#storageError(error);
    }
    this.#note(batch);
    return { baseOffset, endOffset: this.#endOffset, timestamp: batch.maxTimestamp, isRetry: false };
  }

  /** Writes a leader's batch as it is. Compaction may have left a gap before it, which counts to its epoch. */
  appendCopy(batch: RecordBatch): void {
    if (this.#failure ?? this.#hasUnsyncedCut) throw this.#failure ?? new KafkaError('KAFKA_STORAGE_ERROR');
    // A message of magic 0 or 1 has no epoch.
    if (batch.leaderEpoch >= 0 && (batch.leaderEpoch !== this.epochs.latest || this.#areEpochsOwed)) {
      this.epochs.begin(batch.leaderEpoch, this.#endOffset);
      this.#writeEpochs();
    }
    try {
      const isOutOfReach = batch.lastOffset - this.#endOffset > MAX_RELATIVE_OFFSET;
      if (isOutOfReach || this.#mustRoll(batch))
        this.#roll(isOutOfReach ? batch.baseOffset : this.#endOffset);
      this.#isSealed = false;
      this.segments.active.append(batch, this.config.indexIntervalBytes);
    } catch (error) {
      throw this.#storageError(error);
    }
    this.#note(batch);
  }

  /** Stops vouching for what is about to be cut. */
  distrustFrom(offset: number): void {
    this.#loweringCount++;
    this.#recoveryPoint = Math.min(this.#recoveryPoint, offset);
    if ((this.cleanedOffset ?? 0) > offset) this.cleanedOffset = offset;
  }

  /** One step of a truncation: see `cutOneSegment`. */
  cutToward(offset: number): void {
    this.#reshape((log) => {
      this.#endOffset = cutOneSegment(log, offset, this.config.indexIntervalBytes);
      this.#startOffset = Math.min(this.#startOffset, this.#endOffset);
    });
  }

  /** Moves a log that has been cut to nothing, up or down. */
  restartAt(offset: number): void {
    this.#reshape((log) => {
      const empty = this.segments.active;
      removeSegment(log, empty);
      this.segments.replace([empty], new Segment(this.#context.files, this.directory, offset).create());
      this.#files.noteEntry(this.segments.active.file.path);
      this.#startOffset = this.#endOffset = offset;
      this.epochs.clip(-1, -1);
    });
  }

  /** See `Segments.read`. With `listsAborted`, the result names the aborted transactions that reach into it. */
  read(
    offset: number,
    limits: ReadLimits,
    listsAborted = false,
  ): (Read & { aborted: AbortedTransaction[] }) | undefined {
    if (offset >= limits.ceilingOffset) return undefined;
    return this.#guard(() => {
      const read = this.segments.read(offset, limits, this.#endOffset);
      return read && { aborted: listsAborted ? this.segments.abortedIn(offset, read) : [], ...read };
    });
  }

  /** Every batch from an offset on, for a replay. Each is good only until the next. Damage is reported and skipped. */
  batches(fromOffset: number = this.#startOffset): Iterable<RecordBatch> {
    return this.segments.batches(fromOffset, (file, position) =>
      this.#context.logger.error(
        { file, position },
        'Skipped a damaged batch; restore the file from a copy to have it back',
      ),
    );
  }

  /** The first record whose time reaches the target. */
  findTime(target: bigint): TimeAndOffset | undefined {
    return this.#guard(() => this.segments.findTime(target, this.#startOffset));
  }

  /** The first record with the largest time, which as in Kafka may lie before the log's start. */
  findLatestTime(): TimeAndOffset | undefined {
    return this.#guard(() => this.segments.findTime(this.segments.latestTimestamp(), 0));
  }

  /** Hides the records before the offset. Their files go with `dropHiddenSegment`. */
  advanceStart(offset: number): void {
    if (offset <= this.#startOffset) return;
    this.#startOffset = offset;
    this.epochs.clip(offset, this.#endOffset);
    this.#writeEpochs();
  }

  /** Moves the log's start past the segments that retention no longer keeps. */
  applyRetention(highWatermark: number, nowMs: number): void {
    if (this.#failure || this.segments.all[0]?.baseOffset === this.#endOffset) return;
    const offset = this.#guard(() => retentionBoundary(this, highWatermark, nowMs));
    if (offset > this.#startOffset && offset === this.#endOffset) {
      // The rolled segments first: on a full disk, the roll needs the room that they leave.
      this.advanceStart(this.segments.active.baseOffset);
      this.roll();
    }
    this.advanceStart(offset);
  }

  /** Deletes the oldest segment if it lies wholly before the log's start and is not the active one. */
  dropHiddenSegment(): boolean {
    const [oldest, next] = this.segments.all;
    if (!oldest || !next || next.baseOffset > this.#startOffset) return false;
    this.discard(oldest, false);
    this.segments.replace([oldest]);
    return true;
  }

  /**
   * Like `dropHiddenSegment`, but no power cut can leave a hole, a log without its end, or a segment without its
   * indexes. It needs no free space.
   */
  async dropHiddenSegmentSafely(): Promise<boolean> {
    const [oldest, next] = this.segments.all;
    if (!oldest || !next || next.baseOffset > this.#startOffset || !(await this.#isFlushed())) return false;
    this.hide(oldest);
    return (await this.#isFlushed()) && this.dropHiddenSegment();
  }

  /** The first step of `discard`, which takes the segment from the next start's sight. */
  hide({ file }: Segment): void {
    if (file.path.endsWith('.deleted')) return;
    this.#files.noteEntry(file.path);
    // An earlier segment of this name may still wait there.
    this.#context.trash.forget(`${file.path}.deleted`);
    this.#guard(() => file.moveTo(`${file.path}.deleted`));
  }

  /** Renames a segment's files for deletion after `file.delete.delay.ms`. */
  discard(segment: Segment, keepsSnapshot: boolean): void {
    const { disk, trash } = this.#context;
    this.hide(segment);
    this.#guard(() => {
      segment.rename('.deleted');
      if (!keepsSnapshot) disk.remove(join(this.directory, offsetFileName(segment.baseOffset, 'snapshot')));
      trash.removeLater(segment.paths(), this.config.fileDeleteDelayMs, () => segment.retire());
    });
  }

  /** Whether compaction must leave at least the batch's header: for its producer's sequence, or for the log's end. */
  needsHeaderOf(batch: RecordBatch): boolean {
    return batch.lastOffset + 1 === this.#endOffset || (batch.hasProducerId && this.producers.isLast(batch));
  }

  expireProducers(): void {
    const { clock, producerExpirationMs } = this.#context;
    this.producers.expire(clock.nowMs() - producerExpirationMs);
  }

  /** Ends the active segment, unless it is empty. */
  roll(): void {
    if (this.segments.active.sizeBytes > 0) this.#guard(() => this.#roll());
  }

  /** Completes the files as a clean stop does, but for syncing them. The log goes on. */
  seal(): void {
    if (this.#failure) throw this.#failure;
    if (this.#areEpochsOwed) this.#writeEpochs();
    this.#guard(() => this.#seal());
  }

  /** Syncs all that has been appended. It never rejects: look at `recoveryPoint` and `failure` afterwards. Callers share one sync. */
  flush(): Promise<void> {
    return (this.#nextSync ??= this.#syncing.then(() => {
      this.#nextSync = undefined;
      return (this.#syncing = this.#sync());
    }));
  }

  /** Completes and syncs the files, unless they are so already. Throws if the next start must recover them. */
  async close(): Promise<void> {
    try {
      const isUnsynced = !this.#isSealed || this.#isSyncOwed || this.#recoveryPoint < this.#endOffset;
      try {
        if (this.#areEpochsOwed) this.#writeEpochs();
        if (!this.#failure) this.#guard(() => this.#seal());
      } finally {
        // On a full disk too, since syncing the records needs no space.
        await (isUnsynced ? this.flush() : (this.#nextSync ?? this.#syncing));
      }
      if (this.#failure ?? this.#isSyncOwed) throw this.#failure ?? new KafkaError('KAFKA_STORAGE_ERROR');
    } finally {
      this.retire();
    }
  }

  /** Lets go of the files as they are. */
  retire(): void {
    this.#isRetired = true;
    this.segments.retire();
  }

  async #sync(): Promise<void> {
    if (this.#failure || this.#isRetired) return;
    const [endOffset, loweringCount] = [this.#endOffset, this.#loweringCount];
    try {
      await this.#files.sync(this.segments.active);
      if (loweringCount !== this.#loweringCount) return;
      this.#isSyncOwed = this.#hasUnsyncedCut = false;
      this.#recoveryPoint = endOffset;
    } catch (error) {
      if (this.#isRetired) return;
      const failure = this.#storageError(error);
      // A sync that failed is never tried again: the OS may have dropped the pages, and would then report success.
      if (this.#files.isInDoubt) this.#failure = failure;
      else this.#isSyncOwed = true;
    }
  }

  async #isFlushed(): Promise<boolean> {
    await this.flush();
    return !this.#failure && !this.#isSyncOwed && !this.#isRetired;
  }

  #note(batch: RecordBatch): void {
    const aborted = batch.hasProducerId ? this.producers.apply(batch) : undefined;
    if (aborted) this.segments.active.addAborted(aborted);
    this.#endOffset = batch.lastOffset + 1;
    this.#appendedBytes += batch.sizeBytes;
  }

  /** A change that fails halfway leaves the log to the next start's recovery. */
  #reshape(change: (log: LogFiles) => void): void {
    if (this.#failure) throw this.#failure;
    const log = { context: this.#context, files: this.#files, segments: this.segments };
    this.#hasUnsyncedCut = true;
    this.#isSealed = false;
    try {
      change(log);
      this.distrustFrom(this.#endOffset);
      this.epochs.clip(this.#startOffset, this.#endOffset - 1);
      this.#files.writeEpochs(this.epochs);
      this.producers = producersAfterCut(log, this.segments.all[0]?.baseOffset ?? 0, this.#endOffset);
    } catch (error) {
      throw (this.#failure = this.#storageError(error));
    }
  }

  #writeEpochs(): void {
    this.#areEpochsOwed = true;
    this.#guard(() => this.#files.writeEpochs(this.epochs));
    this.#areEpochsOwed = false;
  }

  #mustRoll(batch: RecordBatch): boolean {
    const active = this.segments.active;
    if (active.sizeBytes === 0) return false;
    const { segmentBytes, segmentMs, segmentIndexBytes, compact, maxCompactionLagMs } = this.config;
    const { firstTimestamp } = active;
    const ageMs =
      firstTimestamp >= 0n
        ? batch.maxTimestamp - firstTimestamp
        : this.#context.clock.nowMs() - this.#activeSinceMs;
    return (
      active.sizeBytes + batch.sizeBytes > segmentBytes ||
      ageMs > (compact ? Math.min(segmentMs, maxCompactionLagMs) : segmentMs) ||
      active.indexes.isFull(segmentIndexBytes) ||
      batch.lastOffset - active.baseOffset > MAX_RELATIVE_OFFSET
    );
  }

  #seal(): void {
    if (this.#isSealed) return;
    this.segments.active.seal();
    this.#files.noteSealed(this.segments.active);
    if (this.#endOffset > 0) this.#files.writeProducers(this.producers, this.#endOffset);
    this.#isSealed = true;
  }

  #roll(baseOffset: number = this.#endOffset): void {
    this.#seal();
    this.segments.push(new Segment(this.#context.files, this.directory, baseOffset).create());
    this.#activeSinceMs = this.#context.clock.nowMs();
    this.#files.noteEntry(this.segments.active.file.path);
    void this.flush();
  }

  #guard<T>(action: () => T): T {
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
