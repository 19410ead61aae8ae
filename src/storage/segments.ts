import type { FileRange } from '../host/disk.ts';
import { invariant } from '../host/errors.ts';
import type { RecordBatch } from '../protocol/records/batch.ts';
import { nextIntactBatch } from './salvage.ts';
import { BULK_WINDOW_BYTES } from './scanner.ts';
import type { TimeAndOffset } from './segment-indexes.ts';
import type { Segment } from './segment.ts';
import type { AbortedTransaction } from './transaction-index.ts';

export interface ReadLimits {
  /** Only batches below this offset are read. */
  readonly ceilingOffset: number;
  readonly maxBytes: number;
  /** The first batch comes whatever its size. */
  readonly atLeastOne: boolean;
  /** It needs emptied batches too, for their producers' sequences. */
  readonly isFollower?: boolean;
}

export interface Read {
  readonly range: FileRange;
  /** What there is to read without `maxBytes`. Infinity if that goes on in another segment. */
  readonly availableBytes: number;
  /** An offset above all in the range, and in or before the next batch. */
  endOffset(): number;
}

/** A log's segments, oldest first, and the lookups that go across them. There is always one. */
export class Segments {
  readonly #all: Segment[];

  constructor(all: Segment[]) {
    this.#all = all;
  }

  get all(): readonly Segment[] {
    return this.#all;
  }

  get active(): Segment {
    return this.#all.at(-1) as Segment;
  }

  /** The segment that holds the offset, or would. */
  holding(offset: number): Segment {
    return this.#all[this.#indexFor(offset)] as Segment;
  }

  /** From the one that holds the first offset, those that begin before the second. */
  between(fromOffset: number, toOffset: number): Segment[] {
    if (fromOffset >= toOffset) return [];
    return this.#all.slice(
      this.#indexFor(fromOffset),
      countBelow(this.#all, ({ baseOffset }) => baseOffset < toOffset),
    );
  }

  push(segment: Segment): void {
    this.#all.push(segment);
  }

  /** Takes out a run of segments, and puts others in their place. */
  replace(run: readonly Segment[], ...replacements: Segment[]): void {
    const index = this.#all.indexOf(run[0] as Segment);
    invariant(
      index >= 0 && this.#all[index + run.length - 1] === run.at(-1),
      'only one task at a time takes segments out of a log',
    );
    this.#all.splice(index, run.length, ...replacements);
  }

  retire(): void {
    for (const segment of this.#all) segment.retire();
  }

  /**
   * Whole batches of one segment, from the one that holds the offset. kafkajs cannot step over a reply of only emptied
   * batches, so such a read goes on to the next record, if there is one.
   */
  read(offset: number, limits: ReadLimits, logEndOffset: number): Read | undefined {
    const { ceilingOffset, maxBytes, atLeastOne } = limits;
    let hollow: Read | undefined;
    for (let index = this.#indexFor(offset); index < this.#all.length; index++) {
      const segment = this.#all[index] as Segment;
      if (segment.baseOffset >= ceilingOffset) break;
      const segmentEnd = this.#all[index + 1]?.baseOffset ?? logEndOffset;
      const endPosition = ceilingOffset < segmentEnd ? segment.positionOf(ceilingOffset) : segment.sizeBytes;
      // Compaction can leave nothing between the offset and its segment's end.
      for (let position = segment.positionOf(offset); position < endPosition;) {
        const range = segment.range(position, endPosition, maxBytes, atLeastOne);
        const next = position + range.length;
        const read = {
          range,
          availableBytes: segmentEnd < ceilingOffset ? Infinity : endPosition - position,
          endOffset: () =>
            (next < endPosition ? segment.scan(next).next()?.lastOffset : undefined) ??
            Math.min(segmentEnd, ceilingOffset),
        };
        if (limits.isFollower || !segment.isHollow(range)) return read;
        hollow ??= read;
        position = segment.firstRecordsFrom(next) ?? endPosition;
      }
    }
    return hollow;
  }

  /**
   * The aborted transactions that reach into a read from that offset. A marker may lie many segments on.
   * They come by first offset, because kafkajs looks only at the head of the list.
   */
  abortedIn(offset: number, read: Read): AbortedTransaction[] {
    const found = [];
    let endOffset;
    search: for (let index = this.#indexFor(offset); index < this.#all.length; index++) {
      const { aborted } = this.#all[index] as Segment;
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
        position = nextIntactBatch(segment.file.open(), scanner.position + 1, segment.sizeBytes);
      }
    }
  }

  findTime(target: bigint, fromOffset: number): TimeAndOffset | undefined {
    for (const segment of this.#all.slice(this.#indexFor(fromOffset))) {
      const found = segment.findTime(target, fromOffset);
      if (found) return found;
    }
    return undefined;
  }

  latestTimestamp(): bigint {
    return this.#all.map((segment) => segment.indexes.latest.timestamp).reduce((a, b) => (b > a ? b : a));
  }

  /** The segment that would hold the offset. */
  #indexFor(offset: number): number {
    return Math.max(0, countBelow(this.#all, ({ baseOffset }) => baseOffset <= offset) - 1);
  }
}

/** The length of the prefix that passes the test. */
function countBelow<T>(items: readonly T[], isBelow: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBelow(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}
