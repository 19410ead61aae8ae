/**
 * The in-flight records of a share partition (KIP-932): those from the share partition's start offset to the highest
 * offset that was handed out. They are kept as runs of consecutive offsets in the same state, so the cost of an
 * operation depends on how varied the states are, and not on the number of records.
 *
 *   start offset                                                     end offset
 *   | acquired by A | acknowledged |   (no run)   | available, count 1 |  never delivered ...
 *
 * An offset without a run has never been delivered. Such holes lie below the end offset only after a load, because
 * acquisitions are not stored.
 */

import { countBelow } from '../storage/log-segments.ts';

/** The states of a record, with the ids that `__share_group_state` stores. ARCHIVING waits for its dead letter. */
export const RecordState = { AVAILABLE: 0, ACQUIRED: 1, ACKNOWLEDGED: 2, ARCHIVING: 3, ARCHIVED: 4 } as const;

/** A range of offsets, which includes both ends. */
export interface OffsetRange {
  readonly firstOffset: number;
  readonly lastOffset: number;
}

export interface DeliveredRange extends OffsetRange {
  readonly deliveryCount: number;
}

export interface Run {
  firstOffset: number;
  lastOffset: number;
  state: number;
  deliveryCount: number;
  /**
   * The records that were first acquired together with these, which Kafka calls an InFlightBatch. A redelivery takes one
   * such batch at a time. It is undefined for offsets that compaction removed before their first delivery.
   */
  readonly batch: OffsetRange | undefined;
  /** The holder of the lock, and the monotonic time at which it expires. Both count only in the state ACQUIRED. */
  memberId: string;
  lockDeadlineMs: number;
  /** True until the write of `state` has ended. A pending run is never split, merged, acquired or expired. */
  isPending: boolean;
}

export function newRun(range: OffsetRange, state: number, deliveryCount: number, batch: Run['batch']): Run {
  const { firstOffset, lastOffset } = range;
  return {
    firstOffset,
    lastOffset,
    state,
    deliveryCount,
    batch,
    memberId: '',
    lockDeadlineMs: 0,
    isPending: false,
  };
}

export function sizeOf({ firstOffset, lastOffset }: OffsetRange): number {
  return lastOffset - firstOffset + 1;
}

export function isAvailable({ state, isPending }: Run): boolean {
  return state === RecordState.AVAILABLE && !isPending;
}

function isComplete({ state }: Run): boolean {
  return state === RecordState.ACKNOWLEDGED || state === RecordState.ARCHIVED;
}

function canMerge(run: Run, next: Run): boolean {
  if (run.lastOffset + 1 !== next.firstOffset || run.isPending || next.isPending) return false;
  if (run.state !== next.state || run.deliveryCount !== next.deliveryCount) return false;
  if (isComplete(run)) return (run.batch === undefined) === (next.batch === undefined);
  return run.state === RecordState.AVAILABLE && run.batch === next.batch;
}

export class InFlightRecords {
  #startOffset: number;
  /** The runs are sorted, do not overlap, and lie at or above the start offset. */
  #runs: Run[] = [];

  constructor(startOffset: number) {
    this.#startOffset = startOffset;
  }

  /** Every record below this offset is finished with. Kafka calls it the share-partition start offset (SPSO). */
  get startOffset(): number {
    return this.#startOffset;
  }

  /** The offset after the last in-flight record. */
  get endOffset(): number {
    return (this.#runs.at(-1)?.lastOffset ?? this.#startOffset - 1) + 1;
  }

  /** The number that `share.partition.max.record.locks` limits. It includes the finished records in between. */
  get size(): number {
    return this.endOffset - this.#startOffset;
  }

  get runs(): readonly Run[] {
    return this.#runs;
  }

  /** How many in-flight records are acknowledged or archived. The coordinator subtracts them from the lag (KIP-1226). */
  get deliveryCompleteCount(): number {
    let count = 0;
    for (const run of this.#runs) if (run.batch && isComplete(run)) count += sizeOf(run);
    return count;
  }

  /** Returns the run that holds the offset, or else the next one. */
  runFrom(offset: number): Run | undefined {
    return this.#runs[this.#indexFrom(offset)];
  }

  overlapping({ firstOffset, lastOffset }: OffsetRange): Run[] {
    const from = this.#indexFrom(firstOffset);
    let to = from;
    while ((this.#runs[to]?.firstOffset ?? Infinity) <= lastOffset) to++;
    return this.#runs.slice(from, to);
  }

  /** Returns the first offset, from the given one on, that is available or has never been delivered. */
  nextAvailable(offset: number = this.#startOffset): number {
    let next = offset;
    for (let index = this.#indexFrom(offset); index < this.#runs.length; index++) {
      const run = this.#runs[index]!;
      if (run.firstOffset > next || isAvailable(run)) break;
      next = run.lastOffset + 1;
    }
    return next;
  }

  /** Adds a run for offsets that have none. */
  add(run: Run): void {
    this.#runs.splice(this.#indexFrom(run.firstOffset), 0, run);
  }

  /** Splits off the parts of a run that lie outside the range, and returns the run. */
  narrow(run: Run, { firstOffset, lastOffset }: OffsetRange): Run {
    if (run.lastOffset > lastOffset) {
      this.#runs.splice(this.#indexFrom(run.firstOffset) + 1, 0, { ...run, firstOffset: lastOffset + 1 });
      run.lastOffset = lastOffset;
    }
    if (run.firstOffset < firstOffset) {
      this.#runs.splice(this.#indexFrom(run.firstOffset), 0, { ...run, lastOffset: firstOffset - 1 });
      run.firstOffset = firstOffset;
    }
    return run;
  }

  /** Archives the available offsets of a range that the log no longer has. */
  archiveMissing(range: OffsetRange): void {
    let offset = this.nextAvailable(range.firstOffset);
    while (offset <= range.lastOffset) {
      let run = this.runFrom(offset);
      if (run && run.firstOffset <= offset) this.narrow(run, range).state = RecordState.ARCHIVED;
      else {
        const lastOffset = Math.min(range.lastOffset, (run?.firstOffset ?? Infinity) - 1);
        this.add((run = newRun({ firstOffset: offset, lastOffset }, RecordState.ARCHIVED, 0, undefined)));
      }
      offset = this.nextAvailable(run.lastOffset + 1);
    }
    const [first] = this.#runs;
    if (first && !first.batch && first.firstOffset === this.#startOffset)
      this.dropBelow(first.lastOffset + 1);
  }

  /** Raises the start offset, whatever the states of the records below it. */
  dropBelow(offset: number): void {
    if (offset <= this.#startOffset) return;
    this.#runs.splice(0, this.#indexFrom(offset));
    const [first] = this.#runs;
    if (first && first.firstOffset < offset) first.firstOffset = offset;
    this.#startOffset = offset;
  }

  /** Moves the start offset past the finished records at the front, and merges neighbours that have become alike. */
  dropCompleted(): void {
    const kept: Run[] = [];
    for (const run of this.#runs) {
      const previous = kept.at(-1);
      if (run.firstOffset === this.#startOffset && isComplete(run) && !run.isPending)
        this.#startOffset = run.lastOffset + 1;
      else if (previous && canMerge(previous, run)) previous.lastOffset = run.lastOffset;
      else kept.push(run);
    }
    this.#runs = kept;
  }

  /** Returns the index of the first run that ends at or after the offset. */
  #indexFrom(offset: number): number {
    return countBelow(this.#runs, ({ lastOffset }) => lastOffset < offset);
  }
}
