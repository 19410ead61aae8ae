import { type MetadataImage, UNASSIGNED_DIRECTORY } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { CreatableTopic } from '../protocol/messages/create-topics.ts';
import type { Uuid } from '../protocol/uuid.ts';

/** In a request: use the broker's setting. */
export const DEFAULT = -1;

export interface TopicDefaults {
  readonly partitionCount: number;
  readonly replicationFactor: number;
}

/** The replicas of each partition of a new topic. Throws KafkaError. */
export function placeReplicas(
  image: MetadataImage,
  topic: CreatableTopic,
  defaults: TopicDefaults,
): number[][] {
  if (topic.assignments.length > 0) return checkedAssignments(image, topic);
  const replicaCount =
    topic.replicationFactor === DEFAULT ? defaults.replicationFactor : topic.replicationFactor;
  const partitionCount = topic.numPartitions === DEFAULT ? defaults.partitionCount : topic.numPartitions;
  if (replicaCount < 1) {
    throw new KafkaError('INVALID_REPLICATION_FACTOR', 'Ask for at least 1 replica, or for -1, the default.');
  }
  if (partitionCount < 1) {
    throw new KafkaError('INVALID_PARTITIONS', 'Ask for at least 1 partition, or for -1, the default.');
  }
  return spreadReplicas(image, 0, partitionCount, replicaCount);
}

/** The replicas of the partitions from `firstIndex` up to `endIndex`, round the brokers. Throws KafkaError. */
export function spreadReplicas(
  image: MetadataImage,
  firstIndex: number,
  endIndex: number,
  replicaCount: number,
): number[][] {
  const brokerIds = image.liveBrokers().map(({ brokerId }) => brokerId);
  // As in Kafka, a broker that is down gets a replica only where the others are too few.
  const spareIds = [...image.brokers.keys()].filter((id) => !brokerIds.includes(id));
  const most = brokerIds.length > 0 ? image.brokers.size : 0;
  if (replicaCount > most) {
    const detail = `${replicaCount} replicas need as many brokers; ask for at most ${most}.`;
    throw new KafkaError('INVALID_REPLICATION_FACTOR', detail);
  }
  return Array.from({ length: endIndex - firstIndex }, (_, index) => {
    const first = (firstIndex + index) % brokerIds.length;
    return [...brokerIds.slice(first), ...brokerIds.slice(0, first), ...spareIds].slice(0, replicaCount);
  });
}

function checkedAssignments(image: MetadataImage, { assignments, ...topic }: CreatableTopic): number[][] {
  if (topic.replicationFactor !== DEFAULT || topic.numPartitions !== DEFAULT) {
    throw new KafkaError(
      'INVALID_REQUEST',
      'With an assignment, set the partitions and the replication factor to -1.',
    );
  }
  return assignments
    .toSorted((a, b) => a.partitionIndex - b.partitionIndex)
    .map(({ partitionIndex, brokerIds }, index) => {
      if (partitionIndex !== index)
        throw badAssignment('Assign each partition once, numbered from 0 without gaps.');
      return checkedReplicas(image, index, brokerIds, assignments[0]?.brokerIds.length);
    });
}

export const badAssignment = (detail: string): KafkaError =>
  new KafkaError('INVALID_REPLICA_ASSIGNMENT', detail);

/** The replicas that a client chose for one partition. Throws KafkaError. */
export function checkedReplicas(
  image: MetadataImage,
  index: number,
  brokerIds: number[],
  replicaCount: number | undefined,
): number[] {
  const unknown = brokerIds.find((id) => !image.brokers.has(id));
  if (unknown !== undefined)
    throw badAssignment(`There is no broker ${unknown}; assign only to brokers that exist.`);
  if (new Set(brokerIds).size < brokerIds.length)
    throw badAssignment(`Partition ${index} names a broker twice.`);
  if (brokerIds.every((id) => image.brokers.get(id)?.fenced))
    throw badAssignment(`Give partition ${index} a live broker.`);
  if (brokerIds.length !== replicaCount) throw badAssignment('Give all partitions as many replicas.');
  return brokerIds;
}

export function countPartitions(image: MetadataImage): number {
  let count = 0;
  for (const { partitions } of image.topics()) count += partitions.length;
  return count;
}

/** `ordinal` counts the cluster's partitions, so that they take turns among a broker's directories. */
export function newPartition(
  image: MetadataImage,
  partition: { topicId: Uuid; partitionId: number; replicas: number[] },
  ordinal: number,
): MetadataRecord {
  const isr = partition.replicas.filter((id) => !image.brokers.get(id)?.fenced);
  const directories = (image.namesDirectories ? partition.replicas : []).map((id) => {
    const logDirs = image.brokers.get(id)?.logDirs ?? [];
    return logDirs[ordinal % logDirs.length] ?? UNASSIGNED_DIRECTORY;
  });
  const state = { isr, directories, leader: isr[0], leaderEpoch: 0, partitionEpoch: 0 };
  return metadataRecord('PartitionRecord', { ...partition, ...state });
}
