/** Checks a segment's two sparse indexes, whose layout segment-indexes.ts draws, against its batches. */
import { NO_TIMESTAMP } from '../../protocol/records/layout.ts';
import { OFFSET_ENTRY_BYTES, TIME_ENTRY_BYTES } from '../../storage/segment-indexes.ts';
import type { BatchFacts, Follower } from './batch-facts.ts';
import type { Tools } from './context.ts';
import { EntryReader } from './entry-reader.ts';
import { REINDEX } from './wording.ts';

export interface IndexOfSegment {
  readonly path: string;
  readonly exists: boolean;
  readonly baseOffset: number;
  /** False where a broker may not have written the newest entries yet, and the next start indexes the segment anew. */
  readonly isComplete: boolean;
}

export interface IndexCheck extends Follower {
  /** Called after the segment's last batch. */
  finish(): void;
  close(): void;
}

/**
 * An entry points at a batch's start, and names the offset at which that batch ends. A follower or the cleaner writes
 * several batches at once, and then names the end of the last of them. The oldest releases name the first offset.
 */
export class OffsetIndexCheck implements IndexCheck {
  readonly #entries: EntryReader<{ offset: number; position: number }>;
  /** The current entry's position is a batch's start, and its offset is still to come. */
  #isPlaced = false;
  #followsDamage = false;

  constructor(tools: Tools, { path, exists, baseOffset }: IndexOfSegment) {
    this.#entries = new EntryReader(tools, path, exists, {
      entryBytes: OFFSET_ENTRY_BYTES,
      decode: (bytes) => ({ offset: baseOffset + bytes.readInt32BE(0), position: bytes.readInt32BE(4) }),
      isPadded: true,
      fix: REINDEX,
    });
  }

  batch({ position, baseOffset, lastOffset }: BatchFacts): void {
    const entries = this.#entries;
    for (let entry; (entry = entries.entry); entries.next()) {
      this.#isPlaced ||= entry.position === position || (this.#followsDamage && entry.position < position);
      const isOffsetToCome = entry.offset > lastOffset;
      if (isOffsetToCome && (this.#isPlaced || entry.position > position)) break;
      const isLost = this.#followsDamage && this.#isPlaced && entry.offset < baseOffset;
      const isRight = this.#isPlaced && (entry.offset === lastOffset || entry.offset === baseOffset);
      if (!isRight && !isLost) this.#refuse(entry);
      this.#isPlaced = false;
    }
    this.#followsDamage = false;
  }

  damage(): void {
    this.#followsDamage = true;
  }

  finish(): void {
    if (this.#followsDamage) return;
    for (let entry; (entry = this.#entries.entry); this.#entries.next()) this.#refuse(entry);
  }

  close(): void {
    this.#entries.close();
  }

  #refuse({ offset, position }: { offset: number; position: number }): void {
    this.#entries.fault(
      `the entry puts offset ${offset} at byte ${position} of the segment, where its batch does not start`,
    );
  }
}

/** An entry holds the largest time so far, and an offset in the batch that has it. The last holds the segment's. */
export class TimeIndexCheck implements IndexCheck {
  readonly #tools: Tools;
  readonly #index: IndexOfSegment;
  readonly #entries: EntryReader<{ timestamp: bigint; offset: number }>;
  #largestTime = NO_TIMESTAMP;
  #indexedTime = NO_TIMESTAMP;
  #followsDamage = false;
  #hasLostEntries = false;

  constructor(tools: Tools, index: IndexOfSegment) {
    this.#tools = tools;
    this.#index = index;
    this.#entries = new EntryReader(tools, index.path, index.exists, {
      entryBytes: TIME_ENTRY_BYTES,
      decode: (bytes) => ({
        timestamp: bytes.readBigInt64BE(0),
        offset: index.baseOffset + bytes.readInt32BE(8),
      }),
      isPadded: true,
      fix: REINDEX,
    });
  }

  batch({ baseOffset, lastOffset, maxTimestamp }: BatchFacts): void {
    const entries = this.#entries;
    if (maxTimestamp > this.#largestTime) this.#largestTime = maxTimestamp;
    for (let entry; (entry = entries.entry) && entry.offset <= lastOffset; entries.next()) {
      const { timestamp, offset } = entry;
      const claim = `the entry gives time ${timestamp} for offset ${offset}`;
      if (offset < baseOffset) {
        if (!this.#followsDamage) entries.fault(`${claim}, which is out of order or in no batch`);
      } else if (timestamp !== maxTimestamp) {
        entries.fault(`${claim}, whose batch has ${maxTimestamp}`);
      } else if (timestamp < this.#largestTime) {
        entries.fault(`${claim}, but an earlier batch has ${this.#largestTime}`);
      } else if (timestamp <= this.#indexedTime) {
        entries.fault(`${claim}, which is no later than the entry before it`);
      } else {
        this.#indexedTime = timestamp;
      }
    }
    this.#followsDamage = false;
  }

  damage(): void {
    this.#followsDamage = this.#hasLostEntries = true;
  }

  finish(): void {
    const entries = this.#entries;
    if (this.#followsDamage) return;
    for (let entry; (entry = entries.entry); entries.next())
      entries.fault(`the entry names offset ${entry.offset}, which is past the segment's last batch`);
    if (!this.#index.isComplete || !this.#index.exists || entries.hasFault || this.#hasLostEntries) return;
    // A lone entry for time 0 at the base offset cannot be told from padding.
    if (entries.hasPadding && this.#largestTime === 0n) return;
    if (this.#indexedTime < this.#largestTime) {
      entries.fault(
        `the entry for the segment's largest time, ${this.#largestTime}, is missing, which misleads retention and searches by time`,
      );
    } else if (entries.hasPadding && entries.position > 0) {
      const remark =
        "a closed segment's time index is padded with zeros, so Kafka's retention would take the segment for expired; to prevent that, delete its .index and .timeindex";
      this.#tools.report.note(entries.path, remark, entries.position);
    }
  }

  close(): void {
    this.#entries.close();
  }
}
