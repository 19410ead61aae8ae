import type { ProducerEpoch } from '../../protocol/records/control.ts';

/**
 * The states of a transaction, each at the index by which the log stores it. Kafka never stores the last two, but a
 * ListTransactions request may filter by them.
 */
export const TRANSACTION_STATES = [
  'Empty',
  'Ongoing',
  'PrepareCommit',
  'PrepareAbort',
  'CompleteCommit',
  'CompleteAbort',
  'Dead',
  'PrepareEpochFence',
] as const;

export type TransactionState = (typeof TRANSACTION_STATES)[number];

/** Partition indexes by topic name. */
export type Partitions = ReadonlyMap<string, ReadonlySet<number>>;

export const NO_PARTITIONS: Partitions = new Map();
export const NO_PRODUCER: ProducerEpoch = { producerId: -1n, producerEpoch: -1 };

/** The coordinator's state for one transactional id. It is immutable: each change creates a new object. */
export interface TransactionMetadata extends ProducerEpoch {
  readonly state: TransactionState;
  /**
   * The producer id before the last change of state. It differs from `producerId` only just after a producer id has
   * used up its epochs and has been replaced.
   */
  readonly previousProducerId: bigint;
  /**
   * If `producerId` has used up its epochs, this id replaces it once the prepared transaction is complete. Otherwise
   * this is -1.
   */
  readonly nextProducerId: bigint;
  /**
   * The previous producer epoch, with which the producer may retry its last InitProducerId (KIP-360), or -1. Like
   * Kafka, Ottla does not store it in the log.
   */
  readonly lastEpoch: number;
  readonly timeoutMs: number;
  readonly partitions: Partitions;
  /** When the transaction began, or -1 if there has been none since InitProducerId. */
  readonly startedMs: number;
  readonly updatedMs: number;
  /**
   * The client's transaction version: 2 if the producer epoch is bumped at the end of each transaction (KIP-890), or
   * else 0.
   */
  readonly version: number;
}

export function isPrepared({ state }: TransactionMetadata): boolean {
  return state === 'PrepareCommit' || state === 'PrepareAbort';
}

export function isInProgress(transaction: TransactionMetadata): boolean {
  return transaction.state === 'Ongoing' || isPrepared(transaction);
}

export function hasPartition(partitions: Partitions, topic: string, index: number): boolean {
  return partitions.get(topic)?.has(index) ?? false;
}

/**
 * Groups partition indexes by topic. A topic may appear more than once in the input, and one without partitions is left
 * out.
 */
export function groupPartitionsByTopic(topics: Iterable<readonly [string, Iterable<number>]>): Partitions {
  const partitions = new Map<string, Set<number>>();
  for (const [topic, indexes] of topics) {
    for (const index of indexes)
      partitions.set(topic, (partitions.get(topic) ?? new Set<number>()).add(index));
  }
  return partitions;
}

export function sortedIndexes(indexes: Iterable<number>): number[] {
  return [...indexes].sort((a, b) => a - b);
}
