import type { OffsetRecord } from './records.ts';
import { offsetTombstone } from './tombstones.ts';

interface Staged {
  readonly record: OffsetRecord;
  /** Of the record in the log. */
  readonly offset: number;
  /** A later commit has won. As in Kafka, the partition still counts as unstable until this transaction ends. */
  isSuperseded?: boolean;
}

type Key = OffsetRecord['key'];

/** The entry under a key, which is made if it is missing. */
function mapAt<K, Inner, Value>(outer: Map<K, Map<Inner, Value>>, key: K): Map<Inner, Value> {
  const inner = outer.get(key) ?? new Map<Inner, Value>();
  outer.set(key, inner);
  return inner;
}

/** Offsets that were committed inside a transaction which has not ended. */
export class StagedOffsets {
  readonly #byProducer = new Map<bigint, Set<Staged>>();
  /** The same offsets by group, topic, partition and producer. No inner map is empty. */
  readonly #byGroup = new Map<string, Map<string, Map<number, Map<bigint, Staged>>>>();

  add(producerId: bigint, record: OffsetRecord, offset: number): void {
    const { group, topic, partition } = record.key;
    const holders = mapAt(mapAt(mapAt(this.#byGroup, group), topic), partition);
    const own = this.#byProducer.get(producerId) ?? new Set<Staged>();
    const [earlier, staged] = [holders.get(producerId), { record, offset }];
    if (earlier) own.delete(earlier);
    holders.set(producerId, staged);
    this.#byProducer.set(producerId, own.add(staged));
  }

  /** Whether a transaction holds an offset with this record's key. */
  has({ key }: Pick<OffsetRecord, 'key'>): boolean {
    return this.#holdersOf(key) !== undefined;
  }

  hasGroup(groupId: string): boolean {
    return this.#byGroup.has(groupId);
  }

  /** A tombstone also takes an offset out of its transaction. */
  *tombstones(matches: (record: OffsetRecord) => boolean): Iterable<OffsetRecord> {
    for (const staged of this.#byProducer.values()) {
      for (const { record } of staged) {
        if (matches(record)) yield offsetTombstone(record.key.group, record.key.topic, record.key.partition);
      }
    }
  }

  take(producerId: bigint): Iterable<Staged> {
    const staged = [...(this.#byProducer.get(producerId) ?? [])];
    this.#byProducer.delete(producerId);
    for (const { record } of staged) this.#release(record.key, producerId);
    return staged.filter(({ isSuperseded }) => !isSuperseded);
  }

  /** The record that stands later in the log wins, however late an earlier one's transaction commits. */
  dropOlder(record: OffsetRecord, offset: number): void {
    for (const [producerId, older] of this.#holdersOf(record.key) ?? []) {
      if (older.offset >= offset) continue;
      if (record.value) {
        older.isSuperseded = true;
      } else {
        this.#byProducer.get(producerId)?.delete(older);
        this.#release(record.key, producerId);
      }
    }
  }

  #holdersOf({ group, topic, partition }: Key): Map<bigint, Staged> | undefined {
    return this.#byGroup.get(group)?.get(topic)?.get(partition);
  }

  #release({ group, topic, partition }: Key, producerId: bigint): void {
    const topics = this.#byGroup.get(group);
    const partitions = topics?.get(topic);
    const holders = partitions?.get(partition);
    holders?.delete(producerId);
    if (holders?.size === 0) partitions?.delete(partition);
    if (partitions?.size === 0) topics?.delete(topic);
    if (topics?.size === 0) this.#byGroup.delete(group);
  }
}
