/**
 * Counts the records that a `read_committed` consumer would get: no markers, no aborted records, no offsets that
 * compaction removed, and nothing below the log start offset or from the last stable offset on.
 *
 * A batch's header says how many records it has, so counting reads only headers, and each of them once. For each segment
 * the counter keeps a tally that grows up to the last stable offset. Below that offset every transaction is decided, so
 * a tally never has to be corrected. Compaction and truncation replace a segment's object, which drops its tally.
 * A share group may read uncommitted records, so a second set of tallies counts those too, up to the high watermark.
 * Nothing is done until a count is asked for, so producers and the start pay nothing.
 */
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { MAGIC } from '../../protocol/records/layout.ts';
import type { Partition } from '../../replica/partition.ts';
import type { LogSegment } from '../../storage/log-segment.ts';
import type { ProducerStateManager } from '../../storage/producer-state-manager.ts';
import type { UnifiedLog } from '../../storage/unified-log.ts';
import { abortedTest, damageAt } from './log-chunks.ts';

/** A count up to any offset reads at most this many headers again. */
const BATCHES_PER_CHECKPOINT = 128;
/** The aborted transactions are looked up for this many offsets at a time. */
const ABORTED_WINDOW_OFFSETS = 1024;
const MAX_REMEMBERED_COUNTS = 256;
/** The work of reading a header that is far from the last one, in the unit of `Budget`. */
const MAX_HEADER_COST = 4096;

/** Counts work in bytes, and returns true once the caller must pause. */
export interface Budget {
  spend(byteCount?: number): boolean;
}

/** A place between two batches of a segment. */
interface Checkpoint {
  position: number;
  /** The offset after the last record of the batch before. */
  offset: number;
  /** The readable records of the segment before this place. */
  count: number;
}

/** Returns a function that says whether a consumer gets a batch's records. Batches must be passed in offset order. */
function readableTest(log: UnifiedLog, readsUncommitted: boolean): (batch: RecordBatch) => boolean {
  let windowEnd = -1;
  let isAborted: (batch: RecordBatch) => boolean;
  return (batch) => {
    if (batch.isControl) return false;
    if (!batch.isTransactional || readsUncommitted) return true;
    const from = batch.baseOffset;
    if (from >= windowEnd)
      isAborted = abortedTest(log, { from, to: (windowEnd = from + ABORTED_WINDOW_OFFSETS) });
    return !isAborted(batch);
  };
}

function countInBatchBelow(batch: RecordBatch, offset: number): number {
  const { baseOffset, recordCount, lastOffsetDelta } = batch;
  if (offset <= baseOffset) return 0;
  if (recordCount === lastOffsetDelta + 1) return offset - baseOffset;
  let count = 0;
  for (const record of batch.records()) if (record.offset < offset) count++;
  return count;
}

class SegmentTally {
  readonly #segment: LogSegment;
  readonly #readsUncommitted: boolean;
  readonly #checkpoints: Checkpoint[];
  /** The place up to which the segment has been counted. */
  readonly #frontier: Checkpoint;
  #batchesSinceCheckpoint = 0;
  /** Earlier results of `countBelow`, because the log start offset and idle groups' offsets are asked for repeatedly. */
  readonly #remembered = new Map<number, number>();

  constructor(segment: LogSegment, readsUncommitted: boolean) {
    this.#readsUncommitted = readsUncommitted;
    this.#segment = segment;
    this.#frontier = { position: 0, offset: segment.baseOffset, count: 0 };
    this.#checkpoints = [{ ...this.#frontier }];
  }

  /** Counts the batches that lie wholly below `endOffset`. Returns false if the budget ran out first. */
  advance(log: UnifiedLog, endOffset: number, budget: Budget): boolean {
    const frontier = this.#frontier;
    if (frontier.offset >= endOffset || frontier.position === this.#segment.sizeBytes) return true;
    const isReadable = readableTest(log, this.#readsUncommitted);
    const scanner = this.#segment.scan(frontier.position);
    for (let header; (header = scanner.next());) {
      const { lastOffset, sizeBytes } = header;
      if (lastOffset >= endOffset) return true;
      // A compressed message of magic 0 or 1 does not say in its header how many records it holds.
      const isLegacy = header.magic !== MAGIC;
      if (isReadable(header)) frontier.count += (isLegacy ? scanner.whole() : header).recordCount;
      frontier.position += sizeBytes;
      frontier.offset = lastOffset + 1;
      if (++this.#batchesSinceCheckpoint % BATCHES_PER_CHECKPOINT === 0)
        this.#checkpoints.push({ ...frontier });
      if (budget.spend(isLegacy ? sizeBytes : Math.min(sizeBytes, MAX_HEADER_COST))) return false;
    }
    if (scanner.isAtDamage) throw damageAt(this.#segment, scanner.position);
    return true;
  }

  /** Returns the segment's readable records below the offset. `advance` must have reached that offset. */
  countBelow(log: UnifiedLog, offset: number, budget: Budget): number {
    const frontier = this.#frontier;
    if (offset <= this.#segment.baseOffset) return 0;
    const isAllCounted = frontier.position === this.#segment.sizeBytes;
    if (offset === frontier.offset || (offset > frontier.offset && isAllCounted)) return frontier.count;
    // If every offset holds a readable record, as in most topics, no file has to be read.
    const hasNoGaps = frontier.count === frontier.offset - this.#segment.baseOffset;
    if (offset < frontier.offset && hasNoGaps) return offset - this.#segment.baseOffset;
    if (this.#remembered.size >= MAX_REMEMBERED_COUNTS) this.#remembered.clear();
    const count = this.#remembered.get(offset) ?? this.#countFromCheckpoint(log, offset, budget);
    this.#remembered.set(offset, count);
    return count;
  }

  #countFromCheckpoint(log: UnifiedLog, offset: number, budget: Budget): number {
    const checkpoint = this.#checkpoints.findLast((each) => each.offset <= offset)!;
    const isReadable = readableTest(log, this.#readsUncommitted);
    const scanner = this.#segment.scan(checkpoint.position);
    let { count } = checkpoint;
    for (let header; (header = scanner.next());) {
      const [isLast, isCounted] = [header.lastOffset >= offset, isReadable(header)];
      budget.spend(isLast ? header.sizeBytes : Math.min(header.sizeBytes, MAX_HEADER_COST));
      if (isLast) return count + (isCounted ? countInBatchBelow(scanner.whole(), offset) : 0);
      if (isCounted) count += (header.magic === MAGIC ? header : scanner.whole()).recordCount;
    }
    return count;
  }
}

export class RecordCounter {
  /**
   * The tallies of each log, by the log's producer state. A truncation may remove a marker, and so change the count of an
   * earlier segment. It also replaces the producer state, and so drops all the log's tallies.
   */
  readonly #tallies = new WeakMap<ProducerStateManager, WeakMap<LogSegment, SegmentTally>>();
  readonly #uncommittedTallies = new WeakMap<ProducerStateManager, WeakMap<LogSegment, SegmentTally>>();

  /**
   * Counts the readable records from `fromOffset` up to but not including `toOffset`. Returns undefined if the budget ran
   * out. The work is not lost then, so the caller pauses and calls again. Throws if the log cannot be read.
   */
  count(
    { log, lastStableOffset, highWatermark }: Partition,
    budget: Budget,
    fromOffset = 0,
    toOffset = Infinity,
    readsUncommitted = false,
  ): number | undefined {
    const from = Math.max(fromOffset, log.startOffset);
    const to = Math.min(toOffset, readsUncommitted ? highWatermark : lastStableOffset);
    const byLog = readsUncommitted ? this.#uncommittedTallies : this.#tallies;
    const tallies = byLog.get(log.producers) ?? new WeakMap<LogSegment, SegmentTally>();
    byLog.set(log.producers, tallies);
    let count = 0;
    for (const segment of log.segments.between(from, to)) {
      let tally = tallies.get(segment);
      if (!tally) tallies.set(segment, (tally = new SegmentTally(segment, readsUncommitted)));
      if (!tally.advance(log, to, budget)) return undefined;
      count += tally.countBelow(log, to, budget) - tally.countBelow(log, from, budget);
    }
    return count;
  }
}
