import { join } from 'node:path';
import type { TopicConfig } from '../config/topic-config.ts';
import type { Clock } from '../host/clock.ts';
import type { FileRange } from '../host/disk.ts';
import { readFile, replaceFile } from '../host/files.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { BATCH_HEADER_BYTES, MAGIC } from '../protocol/records/layout.ts';
import { DamagedFileError, REBUILD_INDEXES } from './damage.ts';
import { CachedFile, type FileCache } from './file-cache.ts';
import { type OffsetFileKind, offsetFileName } from './names.ts';
import { BatchScanner, LOOKUP_WINDOW_BYTES } from './scanner.ts';
import { SegmentIndexes, type TimeAndOffset } from './segment-indexes.ts';
import {
  ABORTED_ENTRY_BYTES,
  type AbortedTransaction,
  decodeTransactionIndex,
  encodeTransactionIndex,
} from './transaction-index.ts';

/** An index stores an offset as an int32 relative to the segment's base offset. */
export const MAX_RELATIVE_OFFSET = 2 ** 31 - 1;

type Suffix = '' | '.cleaned' | '.swap' | '.deleted';

/** One `.log` file with its offset, time and transaction indexes. It opens no file until it is used. */
export class LogSegment {
  readonly baseOffset: number;
  readonly file: CachedFile;
  readonly #files: FileCache;
  #directory: string;
  #suffix: Suffix;
  #indexes: SegmentIndexes;
  #sizeBytes: number | undefined;
  #firstTimestamp: bigint | undefined;
  /**
   * The base offset and position of the last appended batch. A consumer that keeps up asks for exactly this batch, so
   * its fetch needs no index search and saves two reads.
   */
  #newestOffset = -1;
  #newestPosition = 0;
  /** Whether a write has failed, so that the file may hold part of a batch beyond `#sizeBytes`. */
  #hasFailedWrite = false;
  #hasReportedBadIndex = false;
  #aborted: AbortedTransaction[] | undefined;
  /**
   * Whether `#aborted` has entries that are not in the `.txnindex` file yet. After a crash, recovery finds them again.
   */
  #hasUnwrittenAborts = false;

  /** The cleaner creates a segment with a suffix, and later renames it into place. */
  constructor(files: FileCache, directory: string, baseOffset: number, suffix: Suffix = '') {
    this.#files = files;
    this.#directory = directory;
    this.#suffix = suffix;
    this.baseOffset = baseOffset;
    this.file = new CachedFile(files, this.pathOf('log'));
    this.#indexes = this.#openIndexes(false);
  }

  /** Creates the segment's files, empty. */
  create(): this {
    // The indexes are created first. If this fails halfway, no `.log` file exists, so no segment is loaded later.
    this.emptyIndexes();
    this.#files.disk.open(this.file.path, 'create').close();
    this.#sizeBytes = 0;
    this.#aborted = [];
    return this;
  }

  get indexes(): SegmentIndexes {
    return this.#indexes;
  }

  get sizeBytes(): number {
    return (this.#sizeBytes ??= this.file.open().size());
  }

  /** The largest timestamp in the first batch, from which `segment.ms` counts. It is -1 if there is none. */
  get firstTimestamp(): bigint {
    return (this.#firstTimestamp ??= this.scan(0).next()?.maxTimestamp) ?? -1n;
  }

  get modifiedMs(): number {
    return this.#files.disk.stat(this.file.path)?.modifiedMs ?? 0;
  }

  /**
   * The largest record timestamp, or the file's modification time if no record has one. Retention counts from this
   * time.
   */
  get largestTimestampMs(): number {
    const { timestamp } = this.#indexes.latest;
    return timestamp >= 0n ? Number(timestamp) : this.modifiedMs;
  }

  /** The transactions whose abort marker is in this segment. */
  get aborted(): readonly AbortedTransaction[] {
    return this.#loadAborted();
  }

  /**
   * Adds the transaction of the abort marker that was just appended. It does no I/O, because `append` loaded the index.
   */
  addAborted(transaction: AbortedTransaction): void {
    this.#loadAborted().push(transaction);
    this.#hasUnwrittenAborts = true;
  }

  #loadAborted(): AbortedTransaction[] {
    if (this.#aborted) return this.#aborted;
    const path = this.pathOf('txnindex');
    const bytes = readFile(this.#files.disk, path) ?? Buffer.alloc(0);
    const entries = decodeTransactionIndex(bytes);
    // A damaged index is an error, because a guess could show aborted records to read_committed consumers.
    const bad = entries.findIndex(
      ({ version, firstOffset, lastOffset }) =>
        version !== 0 || firstOffset > lastOffset || lastOffset < this.baseOffset,
    );
    const validBytes = (bad === -1 ? entries.length : bad) * ABORTED_ENTRY_BYTES;
    if (validBytes < bytes.length)
      throw new DamagedFileError(path, validBytes, 'no entry starts there', REBUILD_INDEXES);
    return (this.#aborted = entries);
  }

  replaceAborted(entries: AbortedTransaction[]): void {
    if (entries.length === 0) this.#files.disk.remove(this.pathOf('txnindex'));
    else replaceFile(this.#files.disk, this.pathOf('txnindex'), encodeTransactionIndex(entries));
    this.#aborted = entries;
    this.#hasUnwrittenAborts = false;
  }

  pathOf(kind: OffsetFileKind): string {
    return join(this.#directory, offsetFileName(this.baseOffset, kind) + this.#suffix);
  }

  /** Returns the paths of the segment's files that exist, with the `.log` file first. */
  paths(): string[] {
    const paths = [this.file, ...this.#indexes.files].map(({ path }) => path);
    return [...paths, this.pathOf('txnindex')].filter((path) => this.#files.disk.stat(path));
  }

  scan(position: number, windowBytes: number = LOOKUP_WINDOW_BYTES): BatchScanner {
    return new BatchScanner(this.file, position, this.sizeBytes, windowBytes);
  }

  /**
   * Whether the batch must go into a new segment. The segment's age is measured in record time. If its first batch has
   * no timestamp, the age is measured on the clock from `activeSinceMs`.
   */
  shouldRoll(batch: RecordBatch, config: TopicConfig, clock: Clock, activeSinceMs: number): boolean {
    if (this.sizeBytes === 0) return false;
    const { segmentBytes, segmentMs, segmentIndexBytes, compact, maxCompactionLagMs } = config;
    const { firstTimestamp } = this;
    const ageMs = firstTimestamp >= 0n ? batch.maxTimestamp - firstTimestamp : clock.nowMs() - activeSinceMs;
    return (
      this.sizeBytes + batch.sizeBytes > segmentBytes ||
      ageMs > (compact ? Math.min(segmentMs, maxCompactionLagMs) : segmentMs) ||
      this.#indexes.isFull(segmentIndexBytes) ||
      batch.lastOffset - this.baseOffset > MAX_RELATIVE_OFFSET
    );
  }

  /** Writes and indexes the batch. If this throws, the segment is unchanged. */
  append(batch: RecordBatch, indexIntervalBytes: number): void {
    const position = this.sizeBytes;
    this.#indexes.prepare();
    if (batch.isControl) this.#loadAborted();
    this.#truncateFailedWrite();
    const file = this.file.openForWriting();
    try {
      file.write(batch.bytes, position);
    } catch (error) {
      this.#hasFailedWrite = true;
      this.#truncateFailedWrite();
      throw error;
    }
    this.#sizeBytes = position + batch.bytes.length;
    this.#newestOffset = batch.baseOffset;
    this.#newestPosition = position;
    if (position === 0) this.#firstTimestamp = batch.maxTimestamp;
    this.#indexes.add(batch, position, indexIntervalBytes);
  }

  /** Writes the pending entries of all three indexes. It runs at a roll and at a clean shutdown. */
  seal(): void {
    this.#truncateFailedWrite();
    this.#indexes.seal();
    if (this.#hasUnwrittenAborts) this.replaceAborted(this.#loadAborted());
  }

  /** Truncates only the `.log` file. The caller must ensure that the indexes have no entries for the removed bytes. */
  truncate(sizeBytes: number): void {
    this.file.openForWriting().truncate(sizeBytes);
    this.#sizeBytes = sizeBytes;
    this.#firstTimestamp = undefined;
    this.#newestOffset = -1;
  }

  emptyIndexes(): void {
    for (const file of this.#indexes.files) {
      file.closePermanently();
      this.#files.disk.open(file.path, 'create').close();
    }
    this.#indexes = this.#openIndexes(true);
  }

  /**
   * Returns the position of the batch that holds the offset, or of an earlier batch. If the index entry is wrong, it
   * returns 0, so a damaged index costs a longer scan but loses no records.
   */
  positionBefore(offset: number): number {
    const position = this.#indexes.positionForOffset(offset);
    if (position === 0) return 0;
    const header = position > 0 ? this.scan(position, 0).next() : undefined;
    if (header && header.lastOffset >= this.baseOffset && header.lastOffset <= offset) return position;
    this.#reportBadIndex('index', { offset, position });
    return 0;
  }

  /**
   * Returns `largestTimestampMs` after checking the time index against the batches. Retention calls this before it
   * deletes the segment, so that a damaged index cannot expire records early.
   */
  verifiedLargestTimestampMs(): number {
    const { timestamp, offset } = this.#indexes.latest;
    const newestFrom = (position: number, count = Infinity): bigint => {
      const scanner = this.scan(position);
      let newest = -1n;
      for (let header; count-- > 0 && (header = scanner.next());)
        if (header.maxTimestamp > newest) newest = header.maxTimestamp;
      return newest;
    };
    const isInItsBatch = timestamp < 0n || newestFrom(this.positionOf(offset), 1) === timestamp;
    if (isInItsBatch && newestFrom(this.positionBefore(Infinity)) <= timestamp)
      return this.largestTimestampMs;
    this.#reportBadIndex('timeindex', { offset });
    const newest = newestFrom(0);
    return newest >= 0n ? Number(newest) : this.modifiedMs;
  }

  /** Returns the position of the batch that holds the offset, or else of the next batch, or else the segment's size. */
  positionOf(offset: number): number {
    if (offset <= this.baseOffset) return 0;
    if (offset === this.#newestOffset) return this.#newestPosition;
    const scanner = this.scan(this.positionBefore(offset));
    let header = scanner.next();
    while (header && header.lastOffset < offset) header = scanner.next();
    return this.#checkedPosition(scanner);
  }

  /**
   * Returns the range of whole batches from `position` that fits in `maxBytes` and does not pass `endPosition`. With
   * `minOneBatch`, the first batch is included even if it exceeds `maxBytes`.
   */
  range(position: number, endPosition: number, maxBytes: number, minOneBatch: boolean): FileRange {
    const limit = position + maxBytes;
    if (endPosition <= limit) return { source: this.file, position, length: endPosition - position };
    const near = this.#indexes.positionAtMost(limit);
    const scanner = this.scan(near > position && this.scan(near, 0).next() ? near : position);
    for (let header; (header = scanner.next());) {
      const isRequired = minOneBatch && scanner.position === position;
      if (scanner.position + header.sizeBytes > limit && !isRequired) break;
    }
    // The batches before any damage are still served. Only the read that starts at the damage reports it.
    const end = scanner.position === position ? this.#checkedPosition(scanner) : scanner.position;
    return { source: this.file, position, length: end - position };
  }

  /** Finds the first record at or after `fromOffset` whose timestamp is at or after the target. */
  findOffsetByTimestamp(target: bigint, fromOffset: number): TimeAndOffset | undefined {
    if (this.#indexes.latest.timestamp < target) return undefined;
    const nearOffset = Math.max(fromOffset, this.#indexes.offsetForTime(target));
    const scanner = this.scan(this.positionBefore(nearOffset));
    for (let header; (header = scanner.next());) {
      if (header.maxTimestamp < target || header.lastOffset < fromOffset) continue;
      const { leaderEpoch } = header;
      for (const { timestamp, offset } of scanner.whole().records()) {
        if (timestamp >= target && offset >= fromOffset) return { timestamp, offset, leaderEpoch };
      }
    }
    this.#checkedPosition(scanner);
    return undefined;
  }

  /** Returns the scanner's position. Throws DamagedFileError if the scanner stopped at damage. */
  #checkedPosition(scanner: BatchScanner): number {
    if (scanner.isAtDamage)
      throw new DamagedFileError(this.file.path, scanner.position, 'no batch starts there');
    return scanner.position;
  }

  /**
   * Changes the suffix of all the segment's files. A queued Fetch response still reads them under their new names.
   * After a failure, call it again. The `.log` file is renamed first, because recovery removes indexes that have no
   * `.log` file, and completes a swap whose `.log` file is in place.
   */
  rename(suffix: Suffix): void {
    const { disk } = this.#files;
    const renamed = (path: string): string => path.replace(/(\.(cleaned|swap|deleted))?$/, suffix);
    for (const file of [this.file, ...this.#indexes.files]) {
      if (file.path !== renamed(file.path) && disk.stat(file.path)) file.moveTo(renamed(file.path));
    }
    const path = this.pathOf('txnindex');
    if (path !== renamed(path) && disk.stat(path)) disk.rename(path, renamed(path));
    this.#suffix = suffix;
  }

  relocate(directory: string): void {
    this.#directory = directory;
    for (const file of [this.file, ...this.#indexes.files]) file.relocate(directory);
  }

  /** Whether the range holds only batches from which compaction has removed every record. */
  hasOnlyEmptyBatches({ position, length }: FileRange): boolean {
    if (length === 0 || length % BATCH_HEADER_BYTES !== 0) return false;
    return (this.findNonEmptyBatch(position) ?? Infinity) >= position + length;
  }

  /** Returns the position of the first batch that has records, at or after the given position. */
  findNonEmptyBatch(position: number): number | undefined {
    const scanner = this.scan(position);
    for (let header; (header = scanner.next());) {
      if (header.magic !== MAGIC || header.recordCount > 0) return scanner.position;
    }
    return undefined;
  }

  closePermanently(): void {
    for (const file of [this.file, ...this.#indexes.files]) file.closePermanently();
  }

  #reportBadIndex(kind: OffsetFileKind, fields: object): void {
    if (this.#hasReportedBadIndex) return;
    this.#hasReportedBadIndex = true;
    this.#files.logger.warn(
      { file: this.pathOf(kind), ...fields },
      'An index disagrees with its segment, which is read without it; stop the broker and delete the index to have it rebuilt',
    );
  }

  #truncateFailedWrite(): void {
    if (this.#hasFailedWrite) this.truncate(this.sizeBytes);
    this.#hasFailedWrite = false;
  }

  #openIndexes(isNew: boolean): SegmentIndexes {
    const file = (kind: OffsetFileKind): CachedFile => new CachedFile(this.#files, this.pathOf(kind));
    return new SegmentIndexes(this.baseOffset, file('index'), file('timeindex'), isNew);
  }
}
