import type { TopicPartitions } from '../../../protocol/messages/consumer-group-records.ts';
import type { Uuid } from '../../../protocol/uuid.ts';

/** A list of partitions by topic id, as it appears in requests and records. */
export type PartitionList = readonly { readonly topicId: Uuid; readonly partitions: readonly number[] }[];

/** Partition indexes by topic id. Each list is sorted and is not empty. */
export type Assignment = ReadonlyMap<Uuid, readonly number[]>;

/** The member epoch at which each partition was assigned, by topic id and partition. No inner map is empty. */
export type PartitionEpochs = ReadonlyMap<Uuid, ReadonlyMap<number, number>>;

export type MutablePartitionEpochs = Map<Uuid, Map<number, number>>;

export const EMPTY_ASSIGNMENT: Assignment = new Map();
export const NO_PARTITIONS: PartitionEpochs = new Map();

const sortIndexes = (partitions: Iterable<number>): number[] => [...partitions].sort((a, b) => a - b);

export function toAssignment(list: PartitionList): Assignment {
  const nonEmpty = list.filter(({ partitions }) => partitions.length > 0);
  return new Map(nonEmpty.map(({ topicId, partitions }) => [topicId, sortIndexes(new Set(partitions))]));
}

export function toPartitionList(assignment: Assignment): { topicId: Uuid; partitions: number[] }[] {
  return [...assignment].map(([topicId, partitions]) => ({ topicId, partitions: [...partitions] }));
}

export function withoutEpochs(partitions: PartitionEpochs): Assignment {
  return new Map([...partitions].map(([topicId, epochs]) => [topicId, sortIndexes(epochs.keys())]));
}

export function withEpoch(assignment: Assignment, epoch: number): PartitionEpochs {
  return new Map(
    [...assignment].map(([topicId, partitions]) => [
      topicId,
      new Map(partitions.map((each) => [each, epoch])),
    ]),
  );
}

export function addPartition(
  to: MutablePartitionEpochs,
  topicId: Uuid,
  partition: number,
  epoch: number,
): void {
  to.set(topicId, (to.get(topicId) ?? new Map<number, number>()).set(partition, epoch));
}

export function containsAny(container: PartitionEpochs, list: PartitionList): boolean {
  return list.some(({ topicId, partitions }) => partitions.some((each) => container.get(topicId)?.has(each)));
}

export function containsAll(container: PartitionEpochs, list: PartitionList): boolean {
  return list.every(({ topicId, partitions }) => {
    const epochs = container.get(topicId);
    return epochs && partitions.every((each) => epochs.has(each));
  });
}

/** Older releases of Kafka stored no assignment epochs (KIP-1251). The member epoch is then used for each partition. */
export function readPartitionEpochs(
  topics: readonly TopicPartitions[],
  memberEpoch: number,
): PartitionEpochs {
  const result: MutablePartitionEpochs = new Map();
  for (const { topicId, partitions, assignmentEpochs } of topics) {
    const epochs = assignmentEpochs?.length === partitions.length ? assignmentEpochs : [];
    for (const [i, partition] of partitions.entries())
      addPartition(result, topicId, partition, epochs[i] ?? Math.max(memberEpoch, 0));
  }
  return result;
}

export function writePartitionEpochs(epochs: PartitionEpochs): TopicPartitions[] {
  return toPartitionList(withoutEpochs(epochs)).map(({ topicId, partitions }) => ({
    topicId,
    partitions,
    assignmentEpochs: partitions.map((partition) => epochs.get(topicId)?.get(partition) ?? 0),
  }));
}
