/**
 * Chooses the records that a ShareFetch acquires, lowest offsets first, and locks them.
 *
 * In the mode `batch_optimized`, `maxRecords` is a target: new records are taken to the end of a log batch, and
 * redelivered ones to the end of their in-flight batch. In the mode `record_limit` it is exact (KIP-1206).
 */
import {
  type DeliveredRange,
  type InFlightRecords,
  isAvailable,
  newRun,
  type OffsetRange,
  RecordState,
  type Run,
  sizeOf,
} from './in-flight.ts';

/** The batches that a fetch may return. `LogSlice` reads them from a log. */
export interface ReadableBatches {
  /** The base offset of the first batch. */
  readonly firstOffset: number;
  /** Returns the given offset, or the last offset of the last batch if that is lower. */
  clip(offset: number): number;
  /** Returns the batches that overlap the range, in order. */
  overlapping(range: OffsetRange): readonly OffsetRange[];
}

export interface AcquireParams {
  readonly memberId: string;
  readonly maxRecords: number;
  /** The number of records that the client would like in each acquired range. */
  readonly batchSize: number;
  readonly isRecordLimit: boolean;
}

export interface AcquireLimits {
  readonly lockDeadlineMs: number;
  readonly maxRecordLocks: number;
  readonly deliveryCountLimit: number;
}

class Acquisition {
  readonly ranges: DeliveredRange[] = [];
  readonly #inFlight: InFlightRecords;
  readonly #batches: ReadableBatches;
  readonly #params: AcquireParams;
  readonly #limits: AcquireLimits;
  /** How many more records the fetch wants. */
  #wanted = 0;

  constructor(
    inFlight: InFlightRecords,
    batches: ReadableBatches,
    params: AcquireParams,
    limits: AcquireLimits,
  ) {
    this.#inFlight = inFlight;
    this.#batches = batches;
    this.#params = params;
    this.#limits = limits;
  }

  run(): void {
    const [inFlight, batches] = [this.#inFlight, this.#batches];
    let offset = inFlight.nextAvailable();
    // At the limit of record locks, only records that are already in flight may be acquired.
    const room = this.#limits.maxRecordLocks - inFlight.size;
    const endOffset = room > 0 ? Infinity : inFlight.endOffset;
    this.#wanted = Math.min(this.#params.maxRecords, room > 0 ? room : endOffset - offset);
    if (offset < batches.firstOffset)
      inFlight.archiveMissing({ firstOffset: offset, lastOffset: batches.firstOffset - 1 });

    offset = inFlight.nextAvailable();
    while (this.#wanted > 0 && offset < endOffset && batches.clip(offset) === offset) {
      const run = inFlight.runFrom(offset);
      const lastOffset =
        run?.batch && run.firstOffset <= offset
          ? this.#redeliver(offset, run.batch)
          : this.#deliverNew(offset, (run?.firstOffset ?? Infinity) - 1);
      offset = inFlight.nextAvailable(lastOffset + 1);
    }
  }

  /** Acquires records that have never been delivered, and returns the last offset that is now in flight. */
  #deliverNew(firstOffset: number, maxOffset: number): number {
    const { batchSize, isRecordLimit } = this.#params;
    const lastWanted = this.#batches.clip(Math.min(maxOffset, firstOffset + this.#wanted - 1));
    const logBatches = this.#batches.overlapping({ firstOffset, lastOffset: lastWanted });
    const lastOffset = Math.min(maxOffset, Math.max(lastWanted, logBatches.at(-1)?.lastOffset ?? -1));

    const starts = [firstOffset];
    for (const { firstOffset: baseOffset } of isRecordLimit ? [] : logBatches)
      if (baseOffset - starts.at(-1)! >= Math.max(1, batchSize)) starts.push(baseOffset);
    for (const [index, start] of starts.entries()) {
      const batch = { firstOffset: start, lastOffset: (starts[index + 1] ?? lastOffset + 1) - 1 };
      const run = newRun(batch, RecordState.AVAILABLE, 0, batch);
      this.#inFlight.add(run);
      this.#lock(run, isRecordLimit ? this.#wanted : Infinity, false);
    }
    return lastOffset;
  }

  /**
   * Acquires the available records of one in-flight batch, and returns the batch's last offset.
   *
   * One record that crashes its consumer must not use up the deliveries of its neighbours. So from half of the delivery
   * limit on, a batch is delivered in a fetch of its own, in parts that halve with each attempt. A record's last
   * attempt is made alone.
   */
  #redeliver(firstOffset: number, batch: OffsetRange): number {
    const limit = this.#limits.deliveryCountLimit;
    const throttledFrom = Math.max(2, Math.ceil(limit / 2));
    const readable = { firstOffset, lastOffset: this.#batches.clip(batch.lastOffset) };
    const runs = this.#inFlight.overlapping(readable).filter(isAvailable);
    const firstThrottled = runs.find(({ deliveryCount }) => deliveryCount >= throttledFrom);
    const mayAcquire = !firstThrottled || this.ranges.length === 0;

    let maxCount = this.#params.isRecordLimit ? this.#wanted : Infinity;
    let count = 0;
    for (const run of mayAcquire ? runs : []) {
      const isLastAttempt = limit > 2 && run.deliveryCount === limit - 1;
      if (isLastAttempt) maxCount = 1;
      if (run === firstThrottled) {
        const part = Math.max(1, Math.floor(sizeOf(batch) / 2 ** (run.deliveryCount - throttledFrom + 1)));
        if (part > count) maxCount = Math.min(maxCount, part);
      }
      if (count >= maxCount) break;
      count += this.#lock(this.#inFlight.narrow(run, readable), maxCount - count, count > 0);
    }
    if (firstThrottled) this.#wanted = 0;
    return batch.lastOffset;
  }

  /** Locks up to `maxCount` records at the front of a run, and returns their number. */
  #lock(run: Run, maxCount: number, mayExtendRange: boolean): number {
    const { firstOffset } = run;
    this.#inFlight.narrow(run, { firstOffset, lastOffset: firstOffset + maxCount - 1 });
    run.state = RecordState.ACQUIRED;
    run.memberId = this.#params.memberId;
    run.lockDeadlineMs = this.#limits.lockDeadlineMs;
    const deliveryCount = ++run.deliveryCount;
    const { lastOffset } = run;

    const previous = mayExtendRange ? this.ranges.at(-1) : undefined;
    if (previous?.lastOffset === firstOffset - 1 && previous.deliveryCount === deliveryCount)
      this.ranges[this.ranges.length - 1] = { ...previous, lastOffset };
    else this.ranges.push({ firstOffset, lastOffset, deliveryCount });
    this.#wanted -= sizeOf(run);
    return sizeOf(run);
  }
}

/** `batches` must have been read from `inFlight.nextAvailable()`. Returns the acquired ranges in order. */
export function acquire(
  inFlight: InFlightRecords,
  batches: ReadableBatches,
  params: AcquireParams,
  limits: AcquireLimits,
): DeliveredRange[] {
  const acquisition = new Acquisition(inFlight, batches, params, limits);
  acquisition.run();
  return acquisition.ranges;
}

/**
 * Archives the acquired records that belong to aborted transactions, and returns the ranges that remain. Both lists are
 * in order. As in Kafka, this is not stored, because a later read would find the same transactions aborted.
 */
export function archiveAborted(
  inFlight: InFlightRecords,
  acquired: readonly DeliveredRange[],
  aborted: readonly OffsetRange[],
): DeliveredRange[] {
  const remaining: DeliveredRange[] = [];
  let next = 0;
  for (const range of acquired) {
    let { firstOffset } = range;
    while (firstOffset <= range.lastOffset) {
      while ((aborted[next]?.lastOffset ?? Infinity) < firstOffset) next++;
      const batch = aborted[next];
      const isAborted = batch !== undefined && batch.firstOffset <= firstOffset;
      const untilOffset = isAborted ? batch.lastOffset : (batch?.firstOffset ?? Infinity) - 1;
      const part = { ...range, firstOffset, lastOffset: Math.min(range.lastOffset, untilOffset) };
      if (!isAborted) remaining.push(part);
      else
        for (const run of inFlight.overlapping(part)) inFlight.narrow(run, part).state = RecordState.ARCHIVED;
      firstOffset = part.lastOffset + 1;
    }
  }
  return remaining;
}
