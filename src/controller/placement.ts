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
  /** The cluster's count of partitions, so that small topics do not all start on one broker. */
  readonly turn: number;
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
  return spreadReplicas(image, defaults.turn, partitionCount, replicaCount);
}

/** The live brokers in the order in which they take turns to lead. Neighbours are in different racks, as far as may be. */
export function ringOf(image: MetadataImage): number[] {
  const seen = new Map<string | null, number>();
  const ranked = image
    .liveBrokers()
    .sort((a, b) => a.brokerId - b.brokerId)
    .map(({ brokerId, rack }) => {
      const rank = seen.get(rack) ?? 0;
      seen.set(rack, rank + 1);
      return { brokerId, rank };
    });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ brokerId }) => brokerId);
}

const rotated = (ids: readonly number[], steps: number): number[] =>
  ids.map((_, index) => ids[(index + steps) % ids.length]!);

/**
 * The replicas of `count` partitions, whose leaders go round the ring from place `turn` on. The followers shift with each
 * round, so that the partitions of a broker that fails pass to all the others. Throws KafkaError.
 */
export function spreadReplicas(
  image: MetadataImage,
  turn: number,
  count: number,
  replicaCount: number,
): number[][] {
  const ring = ringOf(image);
  const most = ring.length > 0 ? image.brokers.size : 0;
  if (replicaCount > most) {
    const detail = `${replicaCount} replicas need as many brokers; ask for at most ${most}.`;
    throw new KafkaError('INVALID_REPLICATION_FACTOR', detail);
  }
  const down = [...image.brokers.keys()].filter((id) => !ring.includes(id)).sort((a, b) => a - b);
  return Array.from({ length: count }, (_, index) => {
    const [leader, ...others] = rotated(ring, turn + index) as [number, ...number[]];
    const replicas = [leader];
    // As in Kafka, a broker that is down gets a replica only where the others are too few.
    for (const pool of [rotated(others, Math.floor((turn + index) / ring.length)), rotated(down, index)]) {
      while (replicas.length < replicaCount && pool.length > 0)
        replicas.push(...pool.splice(inEmptiestRack(image, pool, replicas), 1));
    }
    return replicas;
  });
}

/** The place of the first candidate whose rack has the fewest of the replicas. */
function inEmptiestRack(image: MetadataImage, candidates: number[], replicas: number[]): number {
  const rackOf = (id: number): string | null | undefined => image.brokers.get(id)?.rack;
  const counts = candidates.map((id) => replicas.filter((other) => rackOf(other) === rackOf(id)).length);
  return counts.indexOf(Math.min(...counts));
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

/** Throws KafkaError unless these could be the replicas of a partition. */
export function checkBrokers(image: MetadataImage, index: number, brokerIds: readonly number[]): void {
  if (brokerIds.length === 0) throw badAssignment(`Give partition ${index} at least one broker.`);
  const unknown = brokerIds.find((id) => !image.brokers.has(id));
  if (unknown !== undefined)
    throw badAssignment(`There is no broker ${unknown}; assign only to brokers that exist.`);
  if (new Set(brokerIds).size < brokerIds.length)
    throw badAssignment(`Partition ${index} names a broker twice.`);
}

/** The replicas that a client chose for a new partition. Throws KafkaError. */
export function checkedReplicas(
  image: MetadataImage,
  index: number,
  brokerIds: number[],
  replicaCount: number | undefined,
): number[] {
  checkBrokers(image, index, brokerIds);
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

/** By their ordinals, partitions take turns among a broker's directories. */
export function directoryOn(image: MetadataImage, brokerId: number, ordinal: number): Uuid {
  const logDirs = image.brokers.get(brokerId)?.logDirs ?? [];
  return logDirs[ordinal % logDirs.length] ?? UNASSIGNED_DIRECTORY;
}

/** `ordinal` counts the cluster's partitions. */
export function newPartition(
  image: MetadataImage,
  partition: { topicId: Uuid; partitionId: number; replicas: number[] },
  ordinal: number,
): MetadataRecord {
  const isr = partition.replicas.filter((id) => !image.brokers.get(id)?.fenced);
  const directories = (image.namesDirectories ? partition.replicas : []).map((id) =>
    directoryOn(image, id, ordinal),
  );
  const state = { isr, directories, leader: isr[0], leaderEpoch: 0, partitionEpoch: 0 };
  return metadataRecord('PartitionRecord', { ...partition, ...state });
}
