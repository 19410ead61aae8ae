import type { RecordBatch } from '../protocol/records/batch.ts';
import { type EpochStart, formatCheckpoint } from './checkpoint.ts';

/** Where each leader epoch began. Epochs and offsets both rise strictly. */
export class LeaderEpochs {
  #entries: readonly EpochStart[];

  constructor(entries: readonly EpochStart[] = []) {
    this.#entries = entries;
  }

  get latest(): number | undefined {
    return this.#entries.at(-1)?.epoch;
  }

  /** An epoch that got no records gives way to the next, or on a follower to the one before it, which then goes on. */
  begin(epoch: number, startOffset: number): void {
    if (epoch < 0) return;
    const earlier = this.#entries.filter((entry) => entry.epoch <= epoch && entry.startOffset < startOffset);
    this.#entries = earlier.at(-1)?.epoch === epoch ? earlier : [...earlier, { epoch, startOffset }];
  }

  /**
   * Learns from a stored batch, and from where the one before it ends. A gap that compaction has left between them goes
   * to the newer epoch: the older must not vouch for a follower's records there.
   */
  observe(batch: RecordBatch, afterOffset: number): void {
    if (batch.leaderEpoch > (this.latest ?? -1)) this.begin(batch.leaderEpoch, afterOffset);
  }

  /** Forgets what lies outside the log. The epoch that holds `startOffset` then begins there. */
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

  /** The newest epoch that is not after the given one, and where it ends. Undefined for an epoch from the future. */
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
