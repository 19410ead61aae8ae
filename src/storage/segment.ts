import { join } from 'node:path';
import type { FileRange } from '../host/disk.ts';
import { readFile, replaceFile } from '../host/files.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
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

/** An index stores an offset as an i32 above the segment's base. */
export const MAX_RELATIVE_OFFSET = 2 ** 31 - 1;

/** One `.log` file with its indexes. It touches no file before it is used. */
export class Segment {
  readonly baseOffset: number;
  readonly file: CachedFile;
  readonly #files: FileCache;
  readonly #directory: string;
  #indexes: SegmentIndexes;
  #sizeBytes: number | undefined;
  #firstTimestamp: bigint | undefined;
  /** The file may hold a part of a batch beyond `#sizeBytes`. */
  #hasFailedWrite = false;
  #aborted: readonly AbortedTransaction[] | undefined;

  constructor(files: FileCache, directory: string, baseOffset: number) {
    this.#files = files;
    this.#directory = directory;
    this.baseOffset = baseOffset;
    this.file = new CachedFile(files, this.pathOf('log'));
    this.#indexes = this.#openIndexes(false);
  }

  static create(files: FileCache, directory: string, baseOffset: number): Segment {
    const segment = new Segment(files, directory, baseOffset);
    // Indexes first: if this fails halfway, what is left is no segment.
    segment.emptyIndexes();
    files.disk.open(segment.file.path, 'create').close();
    segment.#sizeBytes = 0;
    segment.#aborted = [];
    return segment;
  }

  get indexes(): SegmentIndexes {
    return this.#indexes;
  }

  get sizeBytes(): number {
    return (this.#sizeBytes ??= this.file.open().size());
  }

  /** The largest time in the first batch, from which `segment.ms` counts. -1 if there is none. */
  get firstTimestamp(): bigint {
    return (this.#firstTimestamp ??= this.scan(0).next()?.maxTimestamp) ?? -1n;
  }

  /** The transactions whose abort marker lies here. */
  get aborted(): readonly AbortedTransaction[] {
    if (this.#aborted) return this.#aborted;
    const path = this.pathOf('txnindex');
    const bytes = readFile(this.#files.disk, path) ?? Buffer.alloc(0);
    const entries = decodeTransactionIndex(bytes);
    // Guessing would show aborted records to read_committed consumers.
    const bad = entries.findIndex(
      ({ version, firstOffset, lastOffset }) =>
        version !== 0 || firstOffset > lastOffset || lastOffset < this.baseOffset,
    );
    const soundBytes = (bad === -1 ? entries.length : bad) * ABORTED_ENTRY_BYTES;
    if (soundBytes < bytes.length)
      throw new DamagedFileError(path, soundBytes, 'no entry starts there', REBUILD_INDEXES);
    return (this.#aborted = entries);
  }

  replaceAborted(entries: readonly AbortedTransaction[]): void {
    if (entries.length === 0) this.#files.disk.remove(this.pathOf('txnindex'));
    else replaceFile(this.#files.disk, this.pathOf('txnindex'), encodeTransactionIndex(entries));
    this.#aborted = entries;
  }

  pathOf(kind: OffsetFileKind): string {
    return join(this.#directory, offsetFileName(this.baseOffset, kind));
  }

  scan(position: number, windowBytes: number = LOOKUP_WINDOW_BYTES): BatchScanner {
    return new BatchScanner(this.file, position, this.sizeBytes, windowBytes);
  }

  /** If this throws, the segment is as it was. */
  append(batch: RecordBatch, indexIntervalBytes: number): void {
    const position = this.sizeBytes;
    this.#indexes.prepare();
    this.#cutFailedWrite();
    const file = this.file.openForWriting();
    try {
      file.write(batch.bytes, position);
    } catch (error) {
      this.#hasFailedWrite = true;
      this.#cutFailedWrite();
      throw error;
    }
    this.#sizeBytes = position + batch.bytes.length;
    if (position === 0) this.#firstTimestamp = batch.maxTimestamp;
    this.#indexes.add(batch, position, indexIntervalBytes);
  }

  /** Completes the files, at a roll or a clean stop. */
  seal(): void {
    this.#cutFailedWrite();
    this.#indexes.seal();
  }

  /** Cuts bytes that the indexes do not know. */
  truncate(sizeBytes: number): void {
    this.file.openForWriting().truncate(sizeBytes);
    this.#sizeBytes = sizeBytes;
    this.#firstTimestamp = undefined;
  }

  emptyIndexes(): void {
    for (const file of this.#indexes.files) {
      file.retire();
      this.#files.disk.open(file.path, 'create').close();
    }
    this.#indexes = this.#openIndexes(true);
  }

  /** Where the batch that holds the offset starts, or else the next batch. At worst, the segment's end. */
  positionOf(offset: number): number {
    if (offset <= this.baseOffset) return 0;
    const scanner = this.scan(this.#indexes.positionForOffset(offset));
    let header = scanner.next();
    while (header && header.lastOffset < offset) header = scanner.next();
    return this.#checkedPosition(scanner);
  }

  /** Whole batches from `position` on, none past `endPosition`. With `atLeastOne`, the first may exceed `maxBytes`. */
  range(position: number, endPosition: number, maxBytes: number, atLeastOne: boolean): FileRange {
    const limit = position + maxBytes;
    if (endPosition <= limit) return { source: this.file, position, length: endPosition - position };
    const scanner = this.scan(Math.max(position, this.#indexes.positionAtMost(limit)));
    for (let header; (header = scanner.next());) {
      const isOwed = atLeastOne && scanner.position === position;
      if (scanner.position + header.sizeBytes > limit && !isOwed) break;
    }
    // Whatever lies before damage is still served. The read that starts at the damage reports it.
    const end = scanner.position === position ? this.#checkedPosition(scanner) : scanner.position;
    return { source: this.file, position, length: end - position };
  }

  /** The first record at or after `fromOffset` whose time reaches the target. */
  findTime(target: bigint, fromOffset: number): TimeAndOffset | undefined {
    if (this.#indexes.latest.timestamp < target) return undefined;
    const nearOffset = Math.max(fromOffset, this.#indexes.offsetForTime(target));
    const scanner = this.scan(this.#indexes.positionForOffset(nearOffset));
    for (let header; (header = scanner.next());) {
      if (header.maxTimestamp < target || header.lastOffset < fromOffset) continue;
      for (const { timestamp, offset } of scanner.whole().records()) {
        if (timestamp >= target && offset >= fromOffset) return { timestamp, offset };
      }
    }
    this.#checkedPosition(scanner);
    return undefined;
  }

  /** The scanner's position, unless it ran into damage. */
  #checkedPosition(scanner: BatchScanner): number {
    if (scanner.isStuck)
      throw new DamagedFileError(this.file.path, scanner.position, 'no batch starts there');
    return scanner.position;
  }

  /** Renames the files for deletion, and returns their new paths. A reply that is on its way can still read them. */
  markDeleted(): string[] {
    const { disk } = this.#files;
    const others = (['txnindex', 'snapshot'] as const).map(
      (kind) => new CachedFile(this.#files, this.pathOf(kind)),
    );
    // The log first: without it, the next start removes the rest.
    const files = [this.file, ...this.#indexes.files, ...others].filter(({ path }) => disk.stat(path));
    for (const file of files) file.moveTo(`${file.path}.deleted`);
    return files.map(({ path }) => path);
  }

  retire(): void {
    for (const file of [this.file, ...this.#indexes.files]) file.retire();
  }

  #cutFailedWrite(): void {
    if (this.#hasFailedWrite) this.truncate(this.sizeBytes);
    this.#hasFailedWrite = false;
  }

  #openIndexes(isNew: boolean): SegmentIndexes {
    const file = (kind: OffsetFileKind): CachedFile => new CachedFile(this.#files, this.pathOf(kind));
    return new SegmentIndexes(this.baseOffset, file('index'), file('timeindex'), isNew);
  }
}
