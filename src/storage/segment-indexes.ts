/**
 * A segment's two sparse indexes, Kafka's OffsetIndex and TimeIndex. Offsets are stored relative to the segment's base
 * offset.
 *
 *   .index      | i32 a batch's last offset | i32 that batch's position |
 *   .timeindex  | i64 the largest time so far | i32 the last offset of the batch that has it |
 */
import type { RecordBatch } from '../protocol/records/batch.ts';
import type { CachedFile } from './file-cache.ts';
import { IndexFile } from './index-file.ts';

export const OFFSET_ENTRY_BYTES = 8;
export const TIME_ENTRY_BYTES = 12;

interface TimeEntry {
  readonly timestamp: bigint;
  readonly offset: number;
}

/** The result of a search by timestamp. */
export interface TimeAndOffset extends TimeEntry {
  /**
   * The leader epoch in the header of the record's batch. It is not taken from the leader epoch cache, which has no
   * entries below the log start offset.
   */
  readonly leaderEpoch: number;
}

export class SegmentIndexes {
  readonly #baseOffset: number;
  readonly #offsets: IndexFile;
  readonly #times: IndexFile;
  /**
   * The largest timestamp in the segment and its offset. It is loaded at first use from the time index's last entry.
   */
  #latest: TimeEntry | undefined;
  /** The timestamp of the time index's last entry. It is loaded at first use. */
  #indexedTimestamp: bigint | undefined;
  #bytesSinceEntry = 0;

  constructor(baseOffset: number, offsets: CachedFile, times: CachedFile, isNew: boolean) {
    this.#baseOffset = baseOffset;
    this.#offsets = new IndexFile(offsets, OFFSET_ENTRY_BYTES, isNew);
    this.#times = new IndexFile(times, TIME_ENTRY_BYTES, isNew);
  }

  get files(): CachedFile[] {
    return [this.#offsets.file, this.#times.file];
  }

  get sizesBytes(): [offsets: number, times: number] {
    return [this.#offsets.count * OFFSET_ENTRY_BYTES, this.#times.count * TIME_ENTRY_BYTES];
  }

  get isEmpty(): boolean {
    return this.#offsets.count === 0 && this.#times.count === 0;
  }

  get latest(): TimeEntry {
    return (this.#latest ??= this.#lastTimeEntry());
  }

  /**
   * Whether an index has reached `segment.index.bytes`. The time index reserves one slot for the last entry, which
   * `seal` adds when the segment rolls.
   */
  isFull(maxBytes: number): boolean {
    return (
      this.#offsets.count >= Math.floor(maxBytes / OFFSET_ENTRY_BYTES) ||
      this.#times.count >= Math.floor(maxBytes / TIME_ENTRY_BYTES) - 1
    );
  }

  /** Does any I/O that the next `add` would need, so that indexing cannot fail after the batch has been written. */
  prepare(): void {
    this.#latest ??= this.#lastTimeEntry();
    this.#indexedTimestamp ??= this.#lastTimeEntry().timestamp;
    this.#offsets.persistWholeBlock();
    this.#times.persistWholeBlock();
  }

  add(batch: RecordBatch, position: number, intervalBytes: number): void {
    const { maxTimestamp, lastOffset } = batch;
    if (maxTimestamp > this.latest.timestamp) this.#latest = { timestamp: maxTimestamp, offset: lastOffset };
    if (this.#bytesSinceEntry > intervalBytes) {
      const entry = this.#offsets.append();
      entry.writeInt32BE(lastOffset - this.#baseOffset, 0);
      entry.writeInt32BE(position, 4);
      this.#indexLatestTime();
      this.#bytesSinceEntry = 0;
    }
    this.#bytesSinceEntry += batch.sizeBytes;
  }

  /**
   * Indexes the largest timestamp and writes all pending entries. It runs at a roll, a clean shutdown and after
   * recovery.
   */
  seal(): void {
    this.#indexLatestTime();
    this.#bytesSinceEntry = 0;
    this.#offsets.persist();
    this.#times.persist();
  }

  /** Returns the position of the batch that holds the offset, or of an earlier batch. */
  positionForOffset(offset: number): number {
    const relative = offset - this.#baseOffset;
    return this.#offsets.findLast((entry) => entry.readInt32BE(0) <= relative)?.readInt32BE(4) ?? 0;
  }

  /** Returns the last indexed batch position that is not after the given position. */
  positionAtMost(position: number): number {
    return this.#offsets.findLast((entry) => entry.readInt32BE(4) <= position)?.readInt32BE(4) ?? 0;
  }

  /** Returns an offset in or before the first batch whose largest timestamp is at or after the target. */
  offsetForTime(timestamp: bigint): number {
    const entry = this.#times.findLast((each) => each.readBigInt64BE(0) <= timestamp);
    return this.#baseOffset + (entry?.readInt32BE(8) ?? 0);
  }

  #lastTimeEntry(): TimeEntry {
    const { count } = this.#times;
    if (count === 0) return { timestamp: -1n, offset: this.#baseOffset };
    const entry = this.#times.entry(count - 1);
    return { timestamp: entry.readBigInt64BE(0), offset: this.#baseOffset + entry.readInt32BE(8) };
  }

  #indexLatestTime(): void {
    const { timestamp, offset } = this.latest;
    if (timestamp <= (this.#indexedTimestamp ??= this.#lastTimeEntry().timestamp)) return;
    this.#indexedTimestamp = timestamp;
    const entry = this.#times.append();
    entry.writeBigInt64BE(timestamp, 0);
    entry.writeInt32BE(offset - this.#baseOffset, 8);
  }
}
