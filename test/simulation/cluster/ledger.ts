import assert from 'node:assert/strict';
import type { RecordBatch } from '../../../src/protocol/records/batch.ts';
import { markerIn } from '../../../src/protocol/records/control.ts';
import type { Place } from './cluster.ts';

export interface Entry {
  readonly offset: number;
  /** The whole batch that it came in. */
  readonly batch: Buffer;
  readonly key: string | undefined;
  readonly value: string | undefined;
  /** `plain` outside a transaction. */
  fate: 'plain' | 'marker' | 'open' | 'committed' | 'aborted';
  /** What a `read_committed` consumer took it for while it was still open. */
  foreseen?: 'committed' | 'aborted';
}

/** One partition's committed records, as they were when a high watermark first passed them. Nothing may differ later. */
export class Ledger implements Place {
  readonly topic: string;
  readonly index: number;
  readonly name: string;
  /** By offset. */
  readonly entries: Entry[] = [];
  /** How far retention or DeleteRecords may have moved the log's start. */
  deletableOffset = 0;
  /** The furthest that any replica's start has moved. */
  deletedOffset = 0;
  /** When a node last led it without knowing that it had been deposed. */
  deposedLeaderMs = -1;
  /** The furthest that a replica's log reached when it was opened. */
  recoveredOffset = 0;
  readonly #isCompacted: boolean;
  readonly #open = new Map<bigint, Entry[]>();
  /** By key, the offset of the last record that counts. */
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

  /** For the batch that a replica has next from that offset on, below its high watermark. */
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
      entry.fate = markerIn(batch)!.isCommit ? 'committed' : 'aborted';
      if (entry.foreseen && entry.foreseen !== entry.fate)
        assert.fail(`${this.name}@${entry.offset} was shown as ${entry.foreseen}, and is ${entry.fate}`);
      if (entry.fate === 'committed' && entry.offset > (this.#latest.get(entry.key) ?? -1))
        this.#latest.set(entry.key, entry.offset);
    }
  }

  /** The batch must be the committed one, byte for byte but for compaction, and the next from that offset on. */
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
