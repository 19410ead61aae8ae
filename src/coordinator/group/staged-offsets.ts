import type { OffsetRecord } from './records.ts';
import { offsetTombstone } from './tombstones.ts';

interface Staged {
  readonly record: OffsetRecord;
  /** Of the record in the log. */
  readonly offset: number;
  /** A later commit has won. As in Kafka, the partition still counts as unstable until this transaction ends. */
  isSuperseded?: boolean;
}

const keyOf = ({ key }: Pick<OffsetRecord, 'key'>): string => `${key.partition} ${key.topic} ${key.group}`;

/** Offsets that were committed inside a transaction which has not ended. */
export class StagedOffsets {
  readonly #byProducer = new Map<bigint, Map<string, Staged>>();

  add(producerId: bigint, record: OffsetRecord, offset: number): void {
    const staged = this.#byProducer.get(producerId) ?? new Map<string, Staged>();
    this.#byProducer.set(producerId, staged.set(keyOf(record), { record, offset }));
  }

  /** Whether a transaction holds an offset with this record's key. */
  has(record: Pick<OffsetRecord, 'key'>): boolean {
    return [...this.#byProducer.values()].some((staged) => staged.has(keyOf(record)));
  }

  hasGroup(groupId: string): boolean {
    for (const staged of this.#byProducer.values()) {
      for (const { record } of staged.values()) if (record.key.group === groupId) return true;
    }
    return false;
  }

  /** A tombstone also takes an offset out of its transaction. */
  *tombstones(matches: (record: OffsetRecord) => boolean): Iterable<OffsetRecord> {
    for (const staged of this.#byProducer.values()) {
      for (const { record } of staged.values()) {
        if (matches(record)) yield offsetTombstone(record.key.group, record.key.topic, record.key.partition);
      }
    }
  }

  take(producerId: bigint): Iterable<Staged> {
    const staged = this.#byProducer.get(producerId);
    this.#byProducer.delete(producerId);
    return [...(staged?.values() ?? [])].filter(({ isSuperseded }) => !isSuperseded);
  }

  /** The record that stands later in the log wins, however late an earlier one's transaction commits. */
  dropOlder(record: OffsetRecord, offset: number): void {
    for (const staged of this.#byProducer.values()) {
      const key = keyOf(record);
      const older = staged.get(key);
      if (!older || older.offset >= offset) continue;
      if (record.value) older.isSuperseded = true;
      else staged.delete(key);
    }
  }
}
