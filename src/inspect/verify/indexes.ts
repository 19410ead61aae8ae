/**
 * Checks a segment's offset index and time index against the segment's batches. storage/segment-indexes.ts
 * describes their byte layout.
 */
import { NO_TIMESTAMP } from '../../protocol/records/layout.ts';
import { OFFSET_ENTRY_BYTES, TIME_ENTRY_BYTES } from '../../storage/segment-indexes.ts';
import type { BatchSummary, BatchVisitor } from './batch-summary.ts';
import type { VerifyTools } from './context.ts';
import { IndexEntryReader } from './index-entry-reader.ts';
import { REBUILD_SEGMENT_INDEXES } from './wording.ts';

export interface IndexOfSegment {
  readonly path: string;
  readonly exists: boolean;
  readonly baseOffset: number;
  /**
   * False if the broker may not have written the newest entries yet. The next start then rebuilds the
   * segment's indexes.
   */
  readonly isComplete: boolean;
}

export interface IndexCheck extends BatchVisitor {
  /** Called after the segment's last batch, to check the entries that remain. */
  finish(): void;
  close(): void;
}

/**
 * Checks a segment's `.index` file. An entry's position must be the start of a batch, and its offset is usually the
 * last offset of that batch. Two other offsets are also valid. A follower or the log cleaner appends several batches at
 * once, and then indexes the last offset of the last batch. The oldest Kafka releases index the batch's first offset.
 */
export class OffsetIndexCheck implements IndexCheck {
  readonly #entries: IndexEntryReader<{ offset: number; position: number }>;
  /**
   * True once the current entry's position has matched the start of a batch, while its offset has not been
   * reached yet.
   */
  #isPositionMatched = false;
  #followsDamage = false;

  constructor(tools: VerifyTools, { path, exists, baseOffset }: IndexOfSegment) {
    this.#entries = new IndexEntryReader(tools, path, exists, {
      entryBytes: OFFSET_ENTRY_BYTES,
      decode: (bytes) => ({ offset: baseOffset + bytes.readInt32BE(0), position: bytes.readInt32BE(4) }),
      isPadded: true,
      fix: REBUILD_SEGMENT_INDEXES,
    });
  }

  onBatch({ position, baseOffset, lastOffset }: BatchSummary): void {
    const entries = this.#entries;
    for (let entry; (entry = entries.entry); entries.next()) {
      this.#isPositionMatched ||=
        entry.position === position || (this.#followsDamage && entry.position < position);
      const isOffsetToCome = entry.offset > lastOffset;
      if (isOffsetToCome && (this.#isPositionMatched || entry.position > position)) break;
      const isLost = this.#followsDamage && this.#isPositionMatched && entry.offset < baseOffset;
      const isValid = this.#isPositionMatched && (entry.offset === lastOffset || entry.offset === baseOffset);
      if (!isValid && !isLost) this.#reportEntry(entry);
      this.#isPositionMatched = false;
    }
    this.#followsDamage = false;
  }

  onDamage(): void {
    this.#followsDamage = true;
  }

  finish(): void {
    if (this.#followsDamage) return;
    for (let entry; (entry = this.#entries.entry); this.#entries.next()) this.#reportEntry(entry);
  }

  close(): void {
    this.#entries.close();
  }

  #reportEntry({ offset, position }: { offset: number; position: number }): void {
    this.#entries.fault(
      `the entry maps offset ${offset} to byte ${position} of the segment, but that offset's batch does not start there`,
    );
  }
}

/**
 * Checks a segment's `.timeindex` file. Each entry holds the largest timestamp so far, and an offset in the
 * batch that has that timestamp. In a complete index, the last entry holds the largest timestamp of the
 * segment.
 */
export class TimeIndexCheck implements IndexCheck {
  readonly #tools: VerifyTools;
  readonly #index: IndexOfSegment;
  readonly #entries: IndexEntryReader<{ timestamp: bigint; offset: number }>;
  #largestTime = NO_TIMESTAMP;
  #indexedTime = NO_TIMESTAMP;
  #followsDamage = false;
  #hasLostEntries = false;

  constructor(tools: VerifyTools, index: IndexOfSegment) {
    this.#tools = tools;
    this.#index = index;
    this.#entries = new IndexEntryReader(tools, index.path, index.exists, {
      entryBytes: TIME_ENTRY_BYTES,
      decode: (bytes) => ({
        timestamp: bytes.readBigInt64BE(0),
        offset: index.baseOffset + bytes.readInt32BE(8),
      }),
      isPadded: true,
      fix: REBUILD_SEGMENT_INDEXES,
    });
  }

  onBatch({ baseOffset, lastOffset, maxTimestamp }: BatchSummary): void {
    const entries = this.#entries;
    if (maxTimestamp > this.#largestTime) this.#largestTime = maxTimestamp;
    for (let entry; (entry = entries.entry) && entry.offset <= lastOffset; entries.next()) {
      const { timestamp, offset } = entry;
      const description = `the entry gives timestamp ${timestamp} for offset ${offset}`;
      if (offset < baseOffset) {
        if (!this.#followsDamage) entries.fault(`${description}, which is out of order or in no batch`);
      } else if (timestamp !== maxTimestamp) {
        entries.fault(`${description}, whose batch has ${maxTimestamp}`);
      } else if (timestamp < this.#largestTime) {
        entries.fault(`${description}, but an earlier batch has ${this.#largestTime}`);
      } else if (timestamp <= this.#indexedTime) {
        entries.fault(`${description}, which is no later than the entry before it`);
      } else {
        this.#indexedTime = timestamp;
      }
    }
    this.#followsDamage = false;
  }

  onDamage(): void {
    this.#followsDamage = this.#hasLostEntries = true;
  }

  finish(): void {
    const entries = this.#entries;
    if (this.#followsDamage) return;
    for (let entry; (entry = entries.entry); entries.next())
      entries.fault(`the entry names offset ${entry.offset}, which is past the segment's last batch`);
    if (!this.#index.isComplete || !this.#index.exists || entries.hasFault || this.#hasLostEntries) return;
    // A single entry for timestamp 0 at the base offset is all zeros, so it cannot be distinguished from
    // padding.
    if (entries.hasPadding && this.#largestTime === 0n) return;
    if (this.#indexedTime < this.#largestTime) {
      entries.fault(
        `the entry for the segment's largest timestamp, ${this.#largestTime}, is missing, so retention and lookups by timestamp can go wrong`,
      );
    } else if (entries.hasPadding && entries.position > 0) {
      const remark =
        "a closed segment's time index is padded with zeros, so Kafka's retention would treat the segment as expired; to prevent that, delete its .index and .timeindex";
      this.#tools.report.note(entries.path, remark, entries.position);
    }
  }

  close(): void {
    this.#entries.close();
  }
}
