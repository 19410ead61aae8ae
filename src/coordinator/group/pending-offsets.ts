import type { OffsetRecord } from './record-types.ts';
import { offsetTombstone } from './tombstones.ts';

interface PendingOffset {
  readonly record: OffsetRecord;
  /** The position of the record in its partition of `__consumer_offsets`. */
  readonly logOffset: number;
  /**
   * True if a later commit has replaced this offset. As in Kafka, the partition's offset stays unstable until this
   * transaction ends.
   */
  isSuperseded?: boolean;
}

type OffsetKey = OffsetRecord['key'];

function getOrCreateMap<K, Inner, Value>(outer: Map<K, Map<Inner, Value>>, key: K): Map<Inner, Value> {
  const inner = outer.get(key) ?? new Map<Inner, Value>();
  outer.set(key, inner);
  return inner;
}

/**
 * The offsets that TxnOffsetCommit has written in transactions that are still open. They become committed offsets
 * when the transaction's commit marker arrives. Kafka calls them pending transactional offsets.
 */
export class PendingOffsets {
  readonly #byProducer = new Map<bigint, Set<PendingOffset>>();
  /** This indexes the same offsets by group, topic, partition and producer id. No inner map is empty. */
  readonly #byGroup = new Map<string, Map<string, Map<number, Map<bigint, PendingOffset>>>>();

  add(producerId: bigint, record: OffsetRecord, logOffset: number): void {
    const { group, topic, partition } = record.key;
    const producers = getOrCreateMap(getOrCreateMap(getOrCreateMap(this.#byGroup, group), topic), partition);
    const transaction = this.#byProducer.get(producerId) ?? new Set<PendingOffset>();
    const earlier = producers.get(producerId);
    if (earlier) transaction.delete(earlier);
    const pending = { record, logOffset };
    producers.set(producerId, pending);
    this.#byProducer.set(producerId, transaction.add(pending));
  }

  /** Returns true if an open transaction has an offset for the key's group, topic and partition. */
  has({ key }: Pick<OffsetRecord, 'key'>): boolean {
    return this.#find(key) !== undefined;
  }

  hasGroup(groupId: string): boolean {
    return this.#byGroup.has(groupId);
  }

  /** Yields a tombstone for each pending offset that matches. Applying it removes the offset from its transaction. */
  *tombstones(matches: (record: OffsetRecord) => boolean): Iterable<OffsetRecord> {
    for (const transaction of this.#byProducer.values()) {
      for (const { record } of transaction) {
        if (matches(record)) yield offsetTombstone(record.key.group, record.key.topic, record.key.partition);
      }
    }
  }

  /** Removes the offsets of a producer's transaction, and returns those that no later commit has replaced. */
  removeProducer(producerId: bigint): Iterable<PendingOffset> {
    const transaction = [...(this.#byProducer.get(producerId) ?? [])];
    this.#byProducer.delete(producerId);
    for (const { record } of transaction) this.#removeFromIndex(record.key, producerId);
    return transaction.filter(({ isSuperseded }) => !isSuperseded);
  }

  /**
   * Makes `record` override the pending offsets with its key that are earlier in the log. The later record wins even
   * if the transaction of an earlier record commits afterwards.
   */
  supersedeOlder(record: OffsetRecord, logOffset: number): void {
    for (const [producerId, older] of this.#find(record.key) ?? []) {
      if (older.logOffset >= logOffset) continue;
      if (record.value) {
        older.isSuperseded = true;
      } else {
        this.#byProducer.get(producerId)?.delete(older);
        this.#removeFromIndex(record.key, producerId);
      }
    }
  }

  #find({ group, topic, partition }: OffsetKey): Map<bigint, PendingOffset> | undefined {
    return this.#byGroup.get(group)?.get(topic)?.get(partition);
  }

  #removeFromIndex({ group, topic, partition }: OffsetKey, producerId: bigint): void {
    const topics = this.#byGroup.get(group);
    const partitions = topics?.get(topic);
    const producers = partitions?.get(partition);
    producers?.delete(producerId);
    if (producers?.size === 0) partitions?.delete(partition);
    if (partitions?.size === 0) topics?.delete(topic);
    if (topics?.size === 0) this.#byGroup.delete(group);
  }
}
