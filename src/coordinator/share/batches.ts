/**
 * A share-partition stores the state of its records as ranges of offsets, which Kafka calls state batches.
 *
 * Writes may arrive out of order, so a later write does not simply replace an earlier one. Where two batches overlap,
 * the higher delivery count wins, and then the higher delivery state. A record only ever moves in that direction.
 */
import type { StateBatch as StoredBatch } from '../../protocol/messages/share-state-records.ts';

/** A range of records with one delivery state and count. Both offsets are inclusive. */
export interface StateBatch {
  readonly firstOffset: number;
  readonly lastOffset: number;
  readonly deliveryState: number;
  readonly deliveryCount: number;
}

const compareRanks = (one: StoredBatch, other: StoredBatch): number =>
  one.deliveryCount - other.deliveryCount || one.deliveryState - other.deliveryState;

/** Combines two sorted lists without overlaps into one such list, and joins neighbours that have the same state. */
function overlay(left: readonly StoredBatch[], right: readonly StoredBatch[], from: bigint): StoredBatch[] {
  const result: StoredBatch[] = [];
  let [leftIndex, rightIndex, offset] = [0, 0, from];
  for (;;) {
    while (leftIndex < left.length && left[leftIndex]!.lastOffset < offset) leftIndex++;
    while (rightIndex < right.length && right[rightIndex]!.lastOffset < offset) rightIndex++;
    let winner: StoredBatch | undefined;
    /** The next offset at which either list begins or ends a batch. */
    let boundary: bigint | undefined;
    for (const batch of [left[leftIndex], right[rightIndex]]) {
      if (!batch) continue;
      const covers = batch.firstOffset <= offset;
      const edge = covers ? batch.lastOffset + 1n : batch.firstOffset;
      if (boundary === undefined || edge < boundary) boundary = edge;
      if (covers && (!winner || compareRanks(batch, winner) > 0)) winner = batch;
    }
    if (boundary === undefined) return result;
    const previous = result.at(-1);
    if (winner && previous?.lastOffset === offset - 1n && compareRanks(previous, winner) === 0)
      previous.lastOffset = boundary - 1n;
    else if (winner) result.push({ ...winner, firstOffset: offset, lastOffset: boundary - 1n });
    offset = boundary;
  }
}

/**
 * Returns the batches that result from adding `added` to `stored`, without the offsets below `startOffset`. The result
 * is sorted and has no overlaps, and so must `stored` be.
 */
export function combineBatches(
  stored: readonly StoredBatch[],
  added: readonly StoredBatch[],
  startOffset: bigint,
): StoredBatch[] {
  let lists = added
    .filter(({ firstOffset, lastOffset }) => firstOffset <= lastOffset)
    .map((batch) => [batch]);
  // Combining the lists in pairs takes n log n steps for any order of the batches.
  while (lists.length > 1) {
    const halves = lists;
    lists = [];
    for (let i = 0; i < halves.length; i += 2)
      lists.push(overlay(halves[i]!, halves[i + 1] ?? [], startOffset));
  }
  return overlay(stored, lists[0] ?? [], startOffset);
}
