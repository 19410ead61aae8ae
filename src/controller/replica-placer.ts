/**
 * Replica placement for new partitions. Like Kafka's StripedReplicaPlacer, it assigns leaders round-robin and
 * spreads each partition's replicas over the racks. Unlike Kafka's placer, it uses no randomness.
 */
import type { MetadataImage } from '../metadata/image.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { CreatableTopic } from '../protocol/messages/create-topics.ts';

/** In a CreateTopics request, this partition count or replication factor means the broker's default. */
export const USE_DEFAULT = -1;

export interface TopicDefaults {
  readonly partitionCount: number;
  readonly replicationFactor: number;
  /**
   * Where the round-robin starts. This is the cluster's partition count, so that small topics do not all
   * start on the same broker.
   */
  readonly startIndex: number;
}

/** Returns the replicas of each partition of a new topic. Throws KafkaError if the request cannot be met. */
export function placeReplicas(
  image: MetadataImage,
  topic: CreatableTopic,
  defaults: TopicDefaults,
): number[][] {
  if (topic.assignments.length > 0) return validateManualAssignment(image, topic);
  const replicaCount =
    topic.replicationFactor === USE_DEFAULT ? defaults.replicationFactor : topic.replicationFactor;
  const partitionCount = topic.numPartitions === USE_DEFAULT ? defaults.partitionCount : topic.numPartitions;
  if (replicaCount < 1) {
    throw new KafkaError('INVALID_REPLICATION_FACTOR', 'Ask for at least 1 replica, or for -1, the default.');
  }
  if (partitionCount < 1) {
    throw new KafkaError('INVALID_PARTITIONS', 'Ask for at least 1 partition, or for -1, the default.');
  }
  return placeStriped(image, defaults.startIndex, partitionCount, replicaCount);
}

/**
 * Returns the unfenced brokers in the order in which they are assigned leaderships. Neighbours in the list
 * are in different racks where possible.
 */
export function brokerRing(image: MetadataImage): number[] {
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

const rotate = (ids: readonly number[], steps: number): number[] =>
  ids.map((_, index) => ids[(index + steps) % ids.length]!);

/**
 * Returns the replicas of `count` new partitions. The leaders are assigned round-robin, beginning at
 * `startIndex` in the broker ring. The followers shift by one in each round, so that the leaderships of a
 * failed broker spread over all other brokers. Throws KafkaError if there are too few brokers.
 */
export function placeStriped(
  image: MetadataImage,
  startIndex: number,
  count: number,
  replicaCount: number,
): number[][] {
  const ring = brokerRing(image);
  const maxReplicas = ring.length > 0 ? image.brokers.size : 0;
  if (replicaCount > maxReplicas) {
    const detail = `A replication factor of ${replicaCount} needs that many brokers; ask for at most ${maxReplicas}.`;
    throw new KafkaError('INVALID_REPLICATION_FACTOR', detail);
  }
  const fencedIds = [...image.brokers.keys()].filter((id) => !ring.includes(id)).sort((a, b) => a - b);
  return Array.from({ length: count }, (_, index) => {
    const [leader, ...others] = rotate(ring, startIndex + index) as [number, ...number[]];
    const replicas = [leader];
    // As in Kafka, a fenced broker gets a replica only if there are too few unfenced brokers.
    for (const pool of [
      rotate(others, Math.floor((startIndex + index) / ring.length)),
      rotate(fencedIds, index),
    ]) {
      while (replicas.length < replicaCount && pool.length > 0)
        replicas.push(...pool.splice(indexInLeastUsedRack(image, pool, replicas), 1));
    }
    return replicas;
  });
}

/** Returns the index of the first candidate whose rack holds the fewest of the replicas chosen so far. */
function indexInLeastUsedRack(image: MetadataImage, candidates: number[], replicas: number[]): number {
  const rackOf = (id: number): string | null | undefined => image.brokers.get(id)?.rack;
  const counts = candidates.map((id) => replicas.filter((other) => rackOf(other) === rackOf(id)).length);
  return counts.indexOf(Math.min(...counts));
}

function validateManualAssignment(
  image: MetadataImage,
  { assignments, ...topic }: CreatableTopic,
): number[][] {
  if (topic.replicationFactor !== USE_DEFAULT || topic.numPartitions !== USE_DEFAULT) {
    throw new KafkaError(
      'INVALID_REQUEST',
      'With an assignment, set the partitions and the replication factor to -1.',
    );
  }
  return assignments
    .toSorted((a, b) => a.partitionIndex - b.partitionIndex)
    .map(({ partitionIndex, brokerIds }, index) => {
      if (partitionIndex !== index)
        throw invalidAssignment('Assign each partition once, numbered from 0 without gaps.');
      return validateNewPartitionReplicas(image, index, brokerIds, assignments[0]?.brokerIds.length);
    });
}

export const invalidAssignment = (detail: string): KafkaError =>
  new KafkaError('INVALID_REPLICA_ASSIGNMENT', detail);

/** Throws KafkaError unless the list is not empty and names only registered brokers, each of them once. */
export function validateReplicas(image: MetadataImage, index: number, brokerIds: readonly number[]): void {
  if (brokerIds.length === 0) throw invalidAssignment(`Give partition ${index} at least one broker.`);
  const unknown = brokerIds.find((id) => !image.brokers.has(id));
  if (unknown !== undefined)
    throw invalidAssignment(`There is no broker ${unknown}; assign only to brokers that exist.`);
  if (new Set(brokerIds).size < brokerIds.length)
    throw invalidAssignment(`Partition ${index} names a broker twice.`);
}

/**
 * Validates and returns the replicas that a client chose for a new partition. Throws KafkaError if they are
 * invalid.
 */
export function validateNewPartitionReplicas(
  image: MetadataImage,
  index: number,
  brokerIds: number[],
  replicaCount: number | undefined,
): number[] {
  validateReplicas(image, index, brokerIds);
  if (brokerIds.every((id) => image.brokers.get(id)?.fenced))
    throw invalidAssignment(`Give partition ${index} a live broker.`);
  if (brokerIds.length !== replicaCount)
    throw invalidAssignment('Give all partitions the same number of replicas.');
  return brokerIds;
}
