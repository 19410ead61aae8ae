import assert from 'node:assert/strict';
import type { RecordBatch } from '../../../src/protocol/records/batch.ts';
import { readMarker } from '../../../src/protocol/records/control.ts';
import type { Place } from './cluster.ts';

export interface Entry {
  readonly offset: number;
  /** The whole batch that holds the record. */
  readonly batch: Buffer;
  readonly key: string | undefined;
  readonly value: string | undefined;
  /** What became of the record. It is `plain` if it belongs to no transaction. */
  fate: 'plain' | 'marker' | 'open' | 'committed' | 'aborted';
  /** The outcome that a `read_committed` consumer was shown while the record's marker was not committed yet. */
  foreseen?: 'committed' | 'aborted';
}

/**
 * One partition's committed records, as they were when a high watermark first passed them. No replica may differ from
 * them later.
 */
export class Ledger implements Place {
  readonly topic: string;
  readonly index: number;
  readonly name: string;
  /** The committed records, indexed by offset. */
  readonly entries: Entry[] = [];
  /** The highest log start offset that retention or DeleteRecords is allowed to have set. */
  deletableOffset = 0;
  /** The highest log start offset that any replica has had. */
  deletedOffset = 0;
  /** The last time at which a deposed leader still believed that it led the partition. */
  deposedLeaderMs = -1;
  /** The highest log end offset that a replica has had when its log was opened. */
  recoveredOffset = 0;
  readonly #isCompacted: boolean;
  readonly #open = new Map<bigint, Entry[]>();
  /** For each key, the offset of its latest record that is neither open nor aborted. */
  readonly #latest = new Map<string | undefined, number>();

  constructor({ topic, index }: Place, isCompacted: boolean) {
    this.topic = topic;
    this.index = index;
    this.name = `${topic}-${index}`;
    this.#isCompacted = isCompacted;
  }

  get endOffset(): number {
    return this.entries.length;
  }

  /**
   * Takes a replica's next batch below its high watermark. A new batch is added to the ledger, and a known one is
   * checked.
   */
  admit(who: string, fromOffset: number, batch: RecordBatch): void {
    if (batch.baseOffset !== this.endOffset) return this.check(who, fromOffset, batch);
    this.checkGap(who, fromOffset, batch.baseOffset);
    const { bytes, producerId, isControl, isTransactional } = batch;
    const open = this.#open.get(producerId) ?? [];
    for (const { offset, key, value } of batch.records()) {
      const entry: Entry = {
        offset,
        batch: bytes,
        key: key?.toString('latin1'),
        value: value?.toString('latin1'),
        fate: isControl ? 'marker' : isTransactional ? 'open' : 'plain',
      };
      this.entries.push(entry);
      if (entry.fate === 'plain') this.#latest.set(entry.key, offset);
      if (entry.fate === 'open') this.#open.set(producerId, (open.push(entry), open));
    }
    if (!isControl) return;
    this.#open.delete(producerId);
    for (const entry of open) {
      entry.fate = readMarker(batch)!.isCommit ? 'committed' : 'aborted';
      if (entry.foreseen && entry.foreseen !== entry.fate)
        assert.fail(`${this.name}@${entry.offset} was shown as ${entry.foreseen}, and is ${entry.fate}`);
      if (entry.fate === 'committed' && entry.offset > (this.#latest.get(entry.key) ?? -1))
        this.#latest.set(entry.key, entry.offset);
    }
  }

  /**
   * Checks that a batch is the next committed one from `fromOffset`. Except for compaction, it must match byte for
   * byte.
   */
  check(who: string, fromOffset: number, batch: RecordBatch): void {
    const { baseOffset, lastOffset } = batch;
    if (lastOffset >= this.endOffset)
      assert.fail(`${who} has ${this.name}@${lastOffset}, which is not committed`);
    this.checkGap(who, fromOffset, baseOffset);
    if (batch.bytes.equals(this.entries[baseOffset]!.batch)) return;
    const differs = `${who} differs from what was committed at ${this.name}@${baseOffset}`;
    assert(this.#isCompacted && batch.isIntact(), differs);
    let nextOffset = baseOffset;
    for (const { offset, key, value } of batch.records()) {
      const entry = this.entries[offset]!;
      assert(key?.toString('latin1') === entry.key && value?.toString('latin1') === entry.value, differs);
      this.checkGap(who, nextOffset, offset);
      nextOffset = offset + 1;
    }
    this.checkGap(who, nextOffset, lastOffset + 1);
  }

  /** Only compaction leaves a gap, and only of records that are aborted or superseded. */
  checkGap(who: string, fromOffset: number, toOffset: number): void {
    for (let offset = fromOffset; offset < toOffset; offset++) {
      const entry = this.entries[offset];
      const isSpent = entry && (entry.fate === 'aborted' || this.#latest.get(entry.key)! > offset);
      if (!this.#isCompacted || !isSpent)
        assert.fail(`${who} lacks the committed record ${this.name}@${offset}`);
    }
  }
}
