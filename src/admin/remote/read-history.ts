/**
 * Remembers which batches a reader has seen in a partition, to find its place again in a log that may have changed.
 *
 * A broker that comes back from a snapshot, from `--from` or from a crash has the same topic id and may have the same
 * leader epoch, but other records at the last offsets. So neither an id nor KIP-320 shows the change. The batches' CRCs
 * do: the reader goes on after the last batch that it has seen and that is still there.
 */
import type { RecordBatch } from '../../protocol/records/batch.ts';

interface SeenBatch {
  readonly lastOffset: number;
  readonly crc: number;
  readonly maxTimestamp: bigint;
  /** Whether the batches just before this one were dropped from the history. */
  followsGap: boolean;
}

/** The log as it is now. `batchAt` returns the first batch that ends at or after an offset, if there is one. */
export interface CurrentLog {
  readonly start: number;
  readonly end: number;
  batchAt(offset: number): Promise<RecordBatch | undefined>;
}

export interface Divergence {
  /** The first offset at which the log may differ from what was read. */
  readonly offset: number;
  /** Whether some records from `offset` on may have been read before. */
  readonly mayRepeat: boolean;
}

async function survives(seen: SeenBatch, log: CurrentLog): Promise<boolean> {
  if (seen.lastOffset >= log.end) return false;
  // A batch that retention or compaction has removed is no sign of another history.
  if (seen.lastOffset < log.start) return true;
  const batch = await log.batchAt(seen.lastOffset);
  if (!batch || batch.baseOffset > seen.lastOffset) return true;
  if (batch.lastOffset !== seen.lastOffset) return false;
  if (batch.crc === seen.crc) return true;
  // Compaction rewrites a batch with the same offsets, and either fewer records or a delete horizon.
  const isCompacted = batch.recordCount <= batch.lastOffsetDelta || batch.hasDeleteHorizon;
  return isCompacted && batch.maxTimestamp <= seen.maxTimestamp;
}

export class ReadHistory {
  #batches: SeenBatch[] = [];

  /** Above `maxBatches`, every other batch of the older half is forgotten. So the history is densest near its end. */
  add({ lastOffset, crc, maxTimestamp }: RecordBatch, maxBatches: number): void {
    const { length } = this.#batches;
    if (length >= maxBatches) {
      this.#batches = this.#batches.filter((_, index, all) => {
        const isKept = index % 2 === 0 || index >= length / 2;
        if (!isKept) all[index + 1]!.followsGap = true;
        return isKept;
      });
    }
    this.#batches.push({ lastOffset, crc, maxTimestamp, followsGap: false });
  }

  /** Returns undefined if the last batch that was seen is still there. Otherwise it forgets the batches that are not. */
  async findDivergence(log: CurrentLog): Promise<Divergence | undefined> {
    const batches = this.#batches;
    if (batches.length === 0 || (await survives(batches.at(-1)!, log))) return undefined;
    // Invariant: the batches below `low` survive, and those from `high` on do not.
    let [low, high] = [0, batches.length - 1];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (await survives(batches[middle]!, log)) low = middle + 1;
      else high = middle;
    }
    const [firstLost] = batches.splice(low);
    const offset = Math.max(log.start, (batches.at(-1)?.lastOffset ?? -1) + 1);
    return { offset, mayRepeat: firstLost!.followsGap };
  }
}
