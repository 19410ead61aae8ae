import assert from 'node:assert/strict';

export interface SentRecord {
  /** The record's unique id. It is sent in a header, because a tombstone has no value. */
  readonly id: string;
  readonly key: string;
  readonly value: string | null;
  readonly timestamp: number;
}

export interface SentBatch {
  readonly records: readonly SentRecord[];
  readonly bytes: Buffer;
  baseOffset?: number;
}

/** What a consumer finds in a partition. */
export interface Observed {
  readonly startOffset: number;
  readonly endOffset: number;
  readonly records: readonly (SentRecord & { readonly offset: number })[];
}

interface Stored extends SentRecord {
  readonly batch: SentBatch;
  /** Whether a power cut may have removed this record from the middle of a compacted log. */
  mayBeGone?: boolean;
}

export type Settings = Readonly<Record<string, string>>;

/** What one partition must hold and what it may hold, derived only from what its clients were told. */
export class PartitionModel {
  readonly name: string;
  /** An idempotent producer, with the last batch that it sent. */
  producer: { readonly id: bigint; sequence: number; last?: SentBatch; isAnswered: boolean } | undefined;
  isProducerBusy = false;
  /** Every record before this offset was acknowledged or has been read. */
  endOffset = 0;
  /** Every record before this offset must survive a power cut. */
  durableOffset = 0;
  /**
   * The highest log start offset that DeleteRecords asked for, that it acknowledged, and that any response reported.
   */
  readonly start = { asked: 0, acknowledged: 0, seen: 0 };
  /** The batches that were sent, and neither acknowledged nor refused. */
  readonly inDoubt = new Set<SentBatch>();
  readonly #settings: Settings;
  readonly #isCompacted: boolean;
  /** The records that the partition has stored, indexed by offset. */
  readonly #stored: (Stored | undefined)[] = [];

  constructor(name: string, settings: Settings) {
    this.name = name;
    this.#settings = settings;
    this.#isCompacted = settings['cleanup.policy']?.includes('compact') ?? false;
  }

  acknowledge(batch: SentBatch, baseOffset: number): void {
    // A log forgets a producer when its records are deleted, and may then store a retry again.
    const isForgotten = batch.baseOffset === undefined || batch.baseOffset < this.start.seen;
    assert(
      isForgotten || batch.baseOffset === baseOffset,
      `${this.name} stored a retry again at ${baseOffset}`,
    );
    this.#place(batch, baseOffset);
    const endOffset = baseOffset + batch.records.length;
    this.endOffset = Math.max(this.endOffset, endOffset);
    this.durableOffset = Math.max(this.durableOffset, endOffset + 1 - this.#setting('flush.messages'));
  }

  /** Checks what a consumer has read against the model, and then adopts it as the model's state. */
  reconcile(observed: Observed, wasPowerCut: boolean, nowMs: number): void {
    const { startOffset, endOffset, records } = observed;
    const owedOffset = wasPowerCut ? this.durableOffset : this.endOffset;
    assert(endOffset >= owedOffset, `${this.name} lost records: it ends at ${endOffset}, not ${owedOffset}`);
    this.#checkRecords(observed);
    const { acknowledged } = this.start;
    assert(startOffset >= acknowledged, `${this.name} starts at ${startOffset}, before ${acknowledged}`);
    // If the first segment was never synced, it alone can be lost. Recovery cannot tell that from retention.
    if (wasPowerCut && this.durableOffset === 0) this.start.seen = Math.max(this.start.seen, startOffset);
    // Retention may have run before this audit, without seeing the records that the power cut had removed.
    for (const stored of this.#isCompacted ? this.#stored.slice(owedOffset, startOffset) : [])
      if (stored) stored.mayBeGone = true;
    this.noteStart(startOffset, nowMs);
    if (this.#isCompacted) this.#checkLatestValues(observed, owedOffset, nowMs);
    else assert.equal(records.length, endOffset - startOffset, `${this.name} has a hole`);

    const present = new Set(records.map(({ offset }) => offset));
    for (let offset = owedOffset; offset < this.#stored.length; offset++) {
      const stored = this.#stored[offset];
      if (!stored || present.has(offset)) continue;
      stored.mayBeGone = true;
      // The producer's next sequence number may no longer follow the last one in the log.
      this.producer = undefined;
    }
    this.#stored.length = endOffset;
    // A batch in doubt may have been stored, and then deleted or compacted before anyone read it.
    if (!this.#stored.includes(undefined)) this.inDoubt.clear();
    this.endOffset = endOffset;
    if (wasPowerCut) this.durableOffset = endOffset;
    this.start.seen = Math.min(this.start.seen, endOffset);
    this.start.asked = Math.min(this.start.asked, endOffset);
    this.isProducerBusy = false;
  }

  #place(batch: SentBatch, baseOffset: number): void {
    for (const [index, record] of batch.records.entries()) {
      const known = this.#stored[baseOffset + index];
      assert(!known || known.id === record.id, `${this.name} gave offset ${baseOffset + index} twice`);
      this.#stored[baseOffset + index] = known ?? { ...record, batch };
    }
    batch.baseOffset = baseOffset;
    this.inDoubt.delete(batch);
  }

  #checkRecords({ records }: Observed): void {
    let previous = -1;
    for (const { offset, id, key, value, timestamp } of records) {
      assert(offset > previous, `${this.name} has offset ${offset} after ${previous}`);
      previous = offset;
      for (const batch of this.#stored[offset] ? [] : this.inDoubt) {
        const index = batch.records.findIndex((record) => record.id === id);
        if (index >= 0) this.#place(batch, offset - index);
      }
      const sent = this.#stored[offset];
      if (sent?.id !== id || sent.key !== key || sent.value !== value || sent.timestamp !== timestamp)
        assert.fail(`${this.name} has record ${id} at ${offset}, where ${sent?.id ?? 'none'} belongs`);
    }
  }

  /** Checks a new log start offset, which only DeleteRecords and retention may advance. */
  noteStart(startOffset: number, nowMs: number): void {
    const { asked, seen } = this.start;
    if (startOffset <= seen) return;
    this.start.seen = startOffset;
    const dropped = this.#stored.slice(Math.max(asked, seen), startOffset);
    const expiredMs = nowMs - this.#setting('retention.ms');
    // A segment's age comes from the records that compaction has left in it.
    const isReplaced = ({ key }: Stored, offset: number): boolean =>
      this.#isCompacted && this.#stored.findLastIndex((other) => other?.key === key) > offset;
    const young = dropped.filter(
      (record, index) =>
        record &&
        !record.mayBeGone &&
        record.timestamp >= expiredMs &&
        !isReplaced(record, Math.max(asked, seen) + index) &&
        !(this.#isCompacted && record.value === null),
    );
    if (young.length === 0) return;
    const kept = new Set([...this.inDoubt, ...this.#stored.slice(startOffset).map((each) => each?.batch)]);
    const keptBytes = [...kept].reduce((sum, batch) => sum + (batch?.bytes.length ?? 0), 0);
    assert(keptBytes >= this.#setting('retention.bytes'), `${this.name} lost records before ${startOffset}`);
  }

  #checkLatestValues({ startOffset, endOffset, records }: Observed, owedOffset: number, nowMs: number): void {
    const latest = new Map(records.map(({ key, offset }) => [key, offset]));
    const expiredMs = nowMs - this.#setting('delete.retention.ms');
    const doubtful = [...this.inDoubt].flatMap((batch) => batch.records);
    for (let offset = startOffset; offset < owedOffset; offset++) {
      const owed = this.#stored[offset];
      if (!owed || owed.mayBeGone || (latest.get(owed.key) ?? -1) >= offset) continue;
      assert(!latest.has(owed.key), `${this.name} has an older value of ${owed.key} than that at ${offset}`);
      const isDeleted = [...this.#stored.slice(offset, endOffset), ...doubtful].some(
        (record) => record?.key === owed.key && record.value === null && record.timestamp <= expiredMs,
      );
      assert(isDeleted, `${this.name} lost the value of ${owed.key} at ${offset}`);
    }
  }

  #setting(name: string): number {
    return Number(this.#settings[name] ?? Infinity);
  }
}
