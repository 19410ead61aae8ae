import type { FileRange } from '../host/disk.ts';
import { invariant } from '../host/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { findNextIntactBatch } from './find-intact-batch.ts';
import { BULK_WINDOW_BYTES } from './scanner.ts';
import type { TimeAndOffset } from './segment-indexes.ts';
import type { LogSegment } from './log-segment.ts';
import type { AbortedTransaction } from './transaction-index.ts';

export interface ReadLimits {
  /**
   * Only batches below this offset are read. It is the log end offset, the high watermark or the last stable offset.
   */
  readonly maxOffset: number;
  readonly maxBytes: number;
  /** Whether the first batch is returned even if it exceeds `maxBytes`. Kafka calls this `minOneMessage`. */
  readonly minOneBatch: boolean;
  /** A follower also needs the batches that compaction has emptied, because they carry their producers' sequences. */
  readonly isFollower?: boolean;
}

export interface LogRead {
  readonly range: FileRange;
  /** The bytes that could be read without the `maxBytes` limit. It is Infinity if they continue in another segment. */
  readonly availableBytes: number;
  /** Returns an exclusive upper bound for the offsets in `range`. It is at most the last offset of the next batch. */
  endOffset(): number;
}

/** A log's segments, oldest first, and the lookups that span them. A log always has at least one segment. */
export class LogSegments {
  readonly #all: LogSegment[];

  constructor(all: LogSegment[]) {
    this.#all = all;
  }

  get all(): readonly LogSegment[] {
    return this.#all;
  }

  get active(): LogSegment {
    return this.#all.at(-1) as LogSegment;
  }

  /** Returns the last segment whose base offset is at or below the offset, or else the first segment. */
  floorSegment(offset: number): LogSegment {
    return this.#all[this.#indexFor(offset)] as LogSegment;
  }

  /** Returns the segment that holds `fromOffset`, and the later segments that start below `toOffset`. */
  between(fromOffset: number, toOffset: number): LogSegment[] {
    if (fromOffset >= toOffset) return [];
    return this.#all.slice(
      this.#indexFor(fromOffset),
      countBelow(this.#all, ({ baseOffset }) => baseOffset < toOffset),
    );
  }

  push(segment: LogSegment): void {
    this.#all.push(segment);
  }

  /** Removes consecutive segments, and inserts the replacements in their place. */
  replace(run: readonly LogSegment[], ...replacements: LogSegment[]): void {
    const index = this.#all.indexOf(run[0] as LogSegment);
    invariant(
      index >= 0 && this.#all[index + run.length - 1] === run.at(-1),
      'only one task at a time takes segments out of a log',
    );
    this.#all.splice(index, run.length, ...replacements);
  }

  closePermanently(): void {
    for (const segment of this.#all) segment.closePermanently();
  }

  /**
   * Reads whole batches from one segment, starting with the batch that holds the offset. kafkajs cannot advance past a
   * response that has only empty batches, so a consumer's read skips those if a later batch has records.
   */
  read(offset: number, limits: ReadLimits, logEndOffset: number): LogRead | undefined {
    const { maxOffset, maxBytes, minOneBatch } = limits;
    let emptyRead: LogRead | undefined;
    for (let index = this.#indexFor(offset); index < this.#all.length; index++) {
      const segment = this.#all[index] as LogSegment;
      if (segment.baseOffset >= maxOffset) break;
      const segmentEnd = this.#all[index + 1]?.baseOffset ?? logEndOffset;
      const endPosition = maxOffset < segmentEnd ? segment.positionOf(maxOffset) : segment.sizeBytes;
      // Compaction may have removed every batch from the offset to the end of its segment. This loop then does not run,
      // and the read moves on to the next segment.
      for (let position = segment.positionOf(offset); position < endPosition;) {
        const range = segment.range(position, endPosition, maxBytes, minOneBatch);
        const next = position + range.length;
        const read = {
          range,
          availableBytes: segmentEnd < maxOffset ? Infinity : endPosition - position,
          endOffset: () =>
            (next < endPosition ? segment.scan(next).next()?.lastOffset : undefined) ??
            Math.min(segmentEnd, maxOffset),
        };
        if (limits.isFollower || !segment.hasOnlyEmptyBatches(range)) return read;
        emptyRead ??= read;
        position = segment.findNonEmptyBatch(next) ?? endPosition;
      }
    }
    return emptyRead;
  }

  /**
   * Returns the aborted transactions that overlap a read from the offset. A transaction's marker may be many segments
   * later. The result is sorted by first offset, because kafkajs looks only at the head of the list.
   */
  collectAbortedTransactions(offset: number, read: Pick<LogRead, 'endOffset'>): AbortedTransaction[] {
    const found = [];
    let endOffset;
    search: for (let index = this.#indexFor(offset); index < this.#all.length; index++) {
      const { aborted } = this.#all[index] as LogSegment;
      for (let at = countBelow(aborted, ({ lastOffset }) => lastOffset < offset); at < aborted.length; at++) {
        const transaction = aborted[at] as AbortedTransaction;
        endOffset ??= read.endOffset();
        if (transaction.firstOffset < endOffset) found.push(transaction);
        if (transaction.lastStableOffset >= endOffset) break search;
      }
    }
    return found.sort((a, b) => a.firstOffset - b.firstOffset);
  }

  *batches(fromOffset: number, onDamage: (path: string, position: number) => void): Generator<RecordBatch> {
    for (const segment of this.#all.slice(this.#indexFor(fromOffset))) {
      let position: number | undefined = segment.positionBefore(fromOffset);
      while (position !== undefined) {
        const scanner = segment.scan(position, BULK_WINDOW_BYTES);
        for (let batch; (batch = scanner.nextIntact());) {
          if (batch.lastOffset >= fromOffset) yield batch;
        }
        if (scanner.position >= segment.sizeBytes) break;
        onDamage(segment.file.path, scanner.position);
        position = findNextIntactBatch(segment.file.open(), scanner.position + 1, segment.sizeBytes);
      }
    }
  }

  findOffsetByTimestamp(target: bigint, fromOffset: number): TimeAndOffset | undefined {
    for (const segment of this.#all.slice(this.#indexFor(fromOffset))) {
      const found = segment.findOffsetByTimestamp(target, fromOffset);
      if (found) return found;
    }
    return undefined;
  }

  latestTimestamp(): bigint {
    return this.#all.map((segment) => segment.indexes.latest.timestamp).reduce((a, b) => (b > a ? b : a));
  }

  /** Returns the array index of the segment that `floorSegment` describes. */
  #indexFor(offset: number): number {
    return Math.max(0, countBelow(this.#all, ({ baseOffset }) => baseOffset <= offset) - 1);
  }
}

/** Counts the leading items that pass the test, by binary search. The items that pass must come before all others. */
export function countBelow<T>(items: readonly T[], isBelow: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBelow(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}
