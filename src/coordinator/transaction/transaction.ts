import type { ProducerEpoch } from '../../protocol/records/control.ts';

/** By their numbers in the log. Kafka never stores the last two, but a listing may ask for them. */
export const STATES = [
  'Empty',
  'Ongoing',
  'PrepareCommit',
  'PrepareAbort',
  'CompleteCommit',
  'CompleteAbort',
  'Dead',
  'PrepareEpochFence',
] as const;

export type State = (typeof STATES)[number];

/** Partition indexes by topic name. */
export type Partitions = ReadonlyMap<string, ReadonlySet<number>>;

export const NO_PARTITIONS: Partitions = new Map();
export const NO_PRODUCER: ProducerEpoch = { producerId: -1n, producerEpoch: -1 };

/** What the coordinator knows of a transactional id. A change makes a new object. */
export interface Transaction extends ProducerEpoch {
  readonly state: State;
  /** The producer id before the last change. It differs only just after the epochs of an id have run out. */
  readonly previousProducerId: bigint;
  /** The id that takes over once this prepared transaction is complete, or -1. */
  readonly nextProducerId: bigint;
  /** The epoch with which the producer may repeat its last InitProducerId, or -1. Kafka does not store it. */
  readonly lastEpoch: number;
  readonly timeoutMs: number;
  readonly partitions: Partitions;
  /** -1 before the first transaction of an epoch. */
  readonly startedMs: number;
  readonly updatedMs: number;
  /** The client's transaction version: 2 if each transaction ends its epoch (KIP-890), or else 0. */
  readonly version: number;
}

export function isPrepared({ state }: Transaction): boolean {
  return state === 'PrepareCommit' || state === 'PrepareAbort';
}

export function isUnderWay(transaction: Transaction): boolean {
  return transaction.state === 'Ongoing' || isPrepared(transaction);
}

export function includes(partitions: Partitions, topic: string, index: number): boolean {
  return partitions.get(topic)?.has(index) ?? false;
}

/** A topic may come more than once. One without partitions is left out. */
export function partitionsOf(topics: Iterable<readonly [string, Iterable<number>]>): Partitions {
  const partitions = new Map<string, Set<number>>();
  for (const [topic, indexes] of topics) {
    for (const index of indexes)
      partitions.set(topic, (partitions.get(topic) ?? new Set<number>()).add(index));
  }
  return partitions;
}

export function ascending(indexes: Iterable<number>): number[] {
  return [...indexes].sort((a, b) => a - b);
}
