import type { RecordBatch } from '../protocol/records/batch.ts';
import { type EpochEntry, formatCheckpoint } from './checkpoint.ts';

/**
 * The start offset of each leader epoch in a log (KIP-101). A leader uses it to tell a follower where their logs
 * diverge. Both the epochs and their start offsets increase strictly. The log stores the entries in
 * `leader-epoch-checkpoint`.
 */
export class LeaderEpochFileCache {
  #entries: readonly EpochEntry[];

  constructor(entries: readonly EpochEntry[] = []) {
    this.#entries = entries;
  }

  get latest(): number | undefined {
    return this.#entries.at(-1)?.epoch;
  }

  /**
   * Records that the epoch starts at the offset, and drops the entries that conflict with it. So an epoch without
   * records is replaced by the next epoch. On a follower it can also be replaced by the previous epoch, which then
   * continues.
   */
  begin(epoch: number, startOffset: number): void {
    if (epoch < 0) return;
    const earlier = this.#entries.filter((entry) => entry.epoch <= epoch && entry.startOffset < startOffset);
    this.#entries = earlier.at(-1)?.epoch === epoch ? earlier : [...earlier, { epoch, startOffset }];
  }

  /**
   * Records the epoch of a stored batch, if the epoch is new. `afterOffset` is the end offset of the previous batch. A
   * gap that compaction left between the two batches counts as part of the newer epoch. Otherwise a follower could keep
   * records of the older epoch in that gap, although this log never had them.
   */
  observe(batch: RecordBatch, afterOffset: number): void {
    if (batch.leaderEpoch > (this.latest ?? -1)) this.begin(batch.leaderEpoch, afterOffset);
  }

  /** Drops the entries outside the range of offsets. The epoch that contains `startOffset` then starts there. */
  clip(startOffset: number, endOffset: number): void {
    const first = this.#entries.findLast((entry) => entry.startOffset <= startOffset);
    const later = this.#entries.filter(
      (entry) => entry.startOffset > startOffset && entry.startOffset <= endOffset,
    );
    this.#entries = first ? [{ epoch: first.epoch, startOffset }, ...later] : later;
  }

  epochAt(offset: number): number | undefined {
    return this.#entries.findLast((entry) => entry.startOffset <= offset)?.epoch;
  }

  /**
   * Returns the largest known epoch that is not above the given one, and its end offset (KIP-279). Returns undefined if
   * the given epoch is newer than every known epoch.
   */
  endOf(epoch: number, logEndOffset: number): { epoch: number; endOffset: number } | undefined {
    if (epoch === this.latest) return { epoch, endOffset: logEndOffset };
    const next = this.#entries.find((entry) => entry.epoch > epoch);
    const floor = this.#entries.findLast((entry) => entry.epoch <= epoch);
    return next && { epoch: floor?.epoch ?? epoch, endOffset: next.startOffset };
  }

  toCheckpoint(): string {
    return formatCheckpoint(this.#entries.map(({ epoch, startOffset }) => [epoch, startOffset]));
  }
}
