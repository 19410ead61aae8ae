import type { TopicConfig } from '../config/topic-config.ts';
import type { FileRange } from '../host/disk.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import type { StorageContext } from './context.ts';
import { DamagedFileError } from './damage.ts';
import type { LeaderEpochs } from './leader-epochs.ts';
import type { LogState } from './log-loader.ts';
import type { PartitionFiles } from './partition-files.ts';
import type { Producers } from './producers.ts';
import { BULK_WINDOW_BYTES } from './scanner.ts';
import type { TimeAndOffset } from './segment-indexes.ts';
import { MAX_RELATIVE_OFFSET, Segment } from './segment.ts';
import { storageError } from './storage-error.ts';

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
  readonly epochs: LeaderEpochs;
  readonly #context: StorageContext;
  readonly #files: PartitionFiles;
  readonly #segments: Segment[];
  readonly #producers: Producers;
  #active: Segment;
  /** `segment.ms` counts from here if the active segment's first batch has no time. */
  #activeSinceMs: number;
  /** Whether the active segment's indexes and the producer snapshot on disk reach the log's end. */
  #isSealed = true;
  #startOffset: number;
  #endOffset: number;
  #recoveryPoint: number;
  /** The sync that is running, and the one that waits for it. Neither rejects. */
  #syncing: Promise<void> = Promise.resolve();
  #nextSync: Promise<void> | undefined;
  /** Set once it is unknown what the disk holds. Nothing is written from then on, and the next start recovers. */
  #failure: KafkaError | undefined;
  #isRetired = false;

  constructor(context: StorageContext, files: PartitionFiles, config: TopicConfig, state: LogState) {
    this.#context = context;
    this.#files = files;
    this.config = config;
    this.epochs = state.epochs;
    this.#segments = state.segments;
    this.#producers = state.producers;
    this.#active = state.segments.at(-1) as Segment;
    this.#activeSinceMs = context.clock.nowMs();
    this.#startOffset = state.startOffset;
    this.#endOffset = state.endOffset;
    this.#recoveryPoint = state.recoveryPoint;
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

  get failure(): KafkaError | undefined {
    return this.#failure;
  }

  beginEpoch(epoch: number): void {
    if (epoch === this.epochs.latest) return;
    this.epochs.begin(epoch, this.#endOffset);
    this.#guard(() => this.#files.writeEpochs(this.epochs));
  }

  /** Stamps the batch and writes it. If this throws, the log is as it was. */
  append(batch: RecordBatch, leaderEpoch: number): Appended {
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
      const repeated = batch.hasProducerId ? this.#producers.check(batch) : undefined;
      if (repeated) {
        const { lastOffset, offsetDelta, timestamp } = repeated;
        return { baseOffset: lastOffset - offsetDelta, endOffset: lastOffset + 1, timestamp, isRetry: true };
      }
      this.#isSealed = false;
      this.#active.append(batch, indexIntervalBytes);
    } catch (error) {
      if (error instanceof KafkaError) throw error;
      this.#undoWrite();
      throw this.#storageError(error);
    }
    if (batch.hasProducerId) this.#producers.apply(batch);
    this.#endOffset = batch.lastOffset + 1;
    return { baseOffset, endOffset: this.#endOffset, timestamp: batch.maxTimestamp, isRetry: false };
  }

  /**
   * Whole batches of one segment, from the one that holds `offset` to below `ceilingOffset`, within `maxBytes`.
   * With `atLeastOne` the first batch comes whatever its size. `availableBytes` is what there is to read without
   * `maxBytes`; Infinity if that goes on in another segment.
   */
  read(
    offset: number,
    ceilingOffset: number,
    maxBytes: number,
    atLeastOne: boolean,
  ): { range: FileRange; availableBytes: number } | undefined {
    if (offset >= ceilingOffset) return undefined;
    return this.#guard(() => {
      for (let index = this.#segmentIndexFor(offset); index < this.#segments.length; index++) {
        const segment = this.#segments[index] as Segment;
        const segmentEnd = this.#segments[index + 1]?.baseOffset ?? this.#endOffset;
        const position = segment.positionOf(offset);
        const endPosition =
          ceilingOffset < segmentEnd ? segment.positionOf(ceilingOffset) : segment.sizeBytes;
        // Compaction can leave nothing between the offset and its segment's end.
        if (position >= endPosition) continue;
        const range = segment.range(position, endPosition, maxBytes, atLeastOne);
        return { range, availableBytes: segmentEnd < ceilingOffset ? Infinity : endPosition - position };
      }
      return undefined;
    });
  }

  /** Every batch from an offset on, for a replay. Each is good only until the next. Throws DamagedFileError. */
  *batches(fromOffset: number = this.#startOffset): Generator<RecordBatch> {
    for (const segment of this.#segments.slice(this.#segmentIndexFor(fromOffset))) {
      const scanner = segment.scan(segment.positionOf(fromOffset), BULK_WINDOW_BYTES);
      while (scanner.next()) {
        const batch = scanner.whole();
        if (!batch.isIntact())
          throw new DamagedFileError(segment.file.path, scanner.position, 'a batch fails its CRC');
        yield batch;
      }
      segment.checkedPosition(scanner);
    }
  }

  /** The first record whose time reaches the target. */
  findTime(target: bigint): TimeAndOffset | undefined {
    return this.#guard(() => {
      for (const segment of this.#segments.slice(this.#segmentIndexFor(this.#startOffset))) {
        const found = segment.findTime(target, this.#startOffset);
        if (found) return found;
      }
      return undefined;
    });
  }

  /** The first record with the largest time. */
  findLatestTime(): TimeAndOffset | undefined {
    const times = this.#guard(() => this.#segments.map((segment) => segment.indexes.latest.timestamp));
    return this.findTime(times.reduce((a, b) => (b > a ? b : a)));
  }

  /** Syncs all that has been appended. It never rejects: look at `failure` afterwards. Callers share one sync. */
  flush(): Promise<void> {
    return (this.#nextSync ??= this.#syncing.then(() => {
      this.#nextSync = undefined;
      return (this.#syncing = this.#sync());
    }));
  }

  /** Completes and syncs the files, unless they are so already. Throws if the next start must recover them. */
  async close(): Promise<void> {
    try {
      const isUnsynced = !this.#isSealed || this.#recoveryPoint < this.#endOffset;
      if (!this.#failure) this.#guard(() => this.#seal());
      await (isUnsynced ? this.flush() : (this.#nextSync ?? this.#syncing));
      if (this.#failure) throw this.#failure;
    } finally {
      this.retire();
    }
  }

  /** Lets go of the files as they are. */
  retire(): void {
    this.#isRetired = true;
    for (const segment of this.#segments) segment.retire();
  }

  async #sync(): Promise<void> {
    if (this.#failure || this.#isRetired) return;
    const endOffset = this.#endOffset;
    try {
      await this.#files.sync(this.#active);
      this.#recoveryPoint = endOffset;
    } catch (error) {
      // Never tried again: the OS may have dropped the pages, and would then report success.
      if (!this.#isRetired) this.#failure = this.#storageError(error);
    }
  }

  /** The segment that would hold the offset. */
  #segmentIndexFor(offset: number): number {
    let [low, high] = [0, this.#segments.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if ((this.#segments[middle] as Segment).baseOffset <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  #mustRoll(batch: RecordBatch): boolean {
    const active = this.#active;
    if (active.sizeBytes === 0) return false;
    const { segmentBytes, segmentMs, segmentIndexBytes } = this.config;
    const { firstTimestamp } = active;
    const ageMs =
      firstTimestamp >= 0n
        ? batch.maxTimestamp - firstTimestamp
        : this.#context.clock.nowMs() - this.#activeSinceMs;
    return (
      active.sizeBytes + batch.sizeBytes > segmentBytes ||
      ageMs > segmentMs ||
      active.indexes.isFull(segmentIndexBytes) ||
      batch.lastOffset - active.baseOffset > MAX_RELATIVE_OFFSET
    );
  }

  #seal(): void {
    if (this.#isSealed) return;
    this.#active.indexes.seal();
    this.#files.noteSealed(this.#active);
    if (this.#endOffset > 0) this.#files.writeProducers(this.#producers, this.#endOffset);
    this.#isSealed = true;
  }

  #roll(): void {
    this.#seal();
    this.#active = Segment.create(this.#context.files, this.directory, this.#endOffset);
    this.#activeSinceMs = this.#context.clock.nowMs();
    this.#segments.push(this.#active);
    this.#files.noteEntry(this.#active.file.path);
    void this.flush();
  }

  /** Removes the part of a batch that a failed write may have left. */
  #undoWrite(): void {
    try {
      this.#active.truncate(this.#active.sizeBytes);
    } catch (error) {
      this.#failure = this.#storageError(error);
    }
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
