import type { Uuid } from '../../../protocol/uuid.ts';

/** Partitions as requests and records list them. */
export type PartitionList = readonly { readonly topicId: Uuid; readonly partitions: readonly number[] }[];

/** By topic, in rising order. No topic's list is empty. */
export type Assignment = ReadonlyMap<Uuid, readonly number[]>;

/** By topic, then by partition: the epoch at which a member was given it. No inner map is empty. */
export type Holdings = ReadonlyMap<Uuid, ReadonlyMap<number, number>>;

export type OpenHoldings = Map<Uuid, Map<number, number>>;

export const NO_ASSIGNMENT: Assignment = new Map();
export const NO_HOLDINGS: Holdings = new Map();

const rising = (partitions: Iterable<number>): number[] => [...partitions].sort((a, b) => a - b);

export function assignmentFrom(list: PartitionList): Assignment {
  const filled = list.filter(({ partitions }) => partitions.length > 0);
  return new Map(filled.map(({ topicId, partitions }) => [topicId, rising(new Set(partitions))]));
}

export function assignmentOf(holdings: Holdings): Assignment {
  return new Map([...holdings].map(([topicId, epochs]) => [topicId, rising(epochs.keys())]));
}

export function listOf(assignment: Assignment): { topicId: Uuid; partitions: number[] }[] {
  return [...assignment].map(([topicId, partitions]) => ({ topicId, partitions: [...partitions] }));
}

export function holdingsAt(assignment: Assignment, epoch: number): Holdings {
  return new Map(
    [...assignment].map(([topicId, partitions]) => [
      topicId,
      new Map(partitions.map((each) => [each, epoch])),
    ]),
  );
}

export function hold(holdings: OpenHoldings, topicId: Uuid, partition: number, epoch: number): void {
  holdings.set(topicId, (holdings.get(topicId) ?? new Map<number, number>()).set(partition, epoch));
}

export function holdsAny(holdings: Holdings, list: PartitionList): boolean {
  return list.some(({ topicId, partitions }) => partitions.some((each) => holdings.get(topicId)?.has(each)));
}

export function holdsAll(holdings: Holdings, list: PartitionList): boolean {
  return list.every(({ topicId, partitions }) => {
    const epochs = holdings.get(topicId);
    return epochs && partitions.every((each) => epochs.has(each));
  });
}
