import type { MetadataImage } from '../metadata/image.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { CreatableTopic } from '../protocol/messages/create-topics.ts';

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
  const brokerIds = image.liveBrokers().map(({ brokerId }) => brokerId);
  if (replicaCount > brokerIds.length) {
    const detail = `${replicaCount} replicas need as many brokers; ask for at most ${brokerIds.length}.`;
    throw new KafkaError('INVALID_REPLICATION_FACTOR', detail);
  }
  return Array.from({ length: partitionCount }, (_, index) => {
    const first = index % brokerIds.length;
    return [...brokerIds.slice(first), ...brokerIds.slice(0, first)].slice(0, replicaCount);
  });
}

function checkedAssignments(image: MetadataImage, { assignments, ...topic }: CreatableTopic): number[][] {
  if (topic.replicationFactor !== DEFAULT || topic.numPartitions !== DEFAULT) {
    throw new KafkaError(
      'INVALID_REQUEST',
      'With an assignment, set the partitions and the replication factor to -1.',
    );
  }
  const refuse = (detail: string): KafkaError => new KafkaError('INVALID_REPLICA_ASSIGNMENT', detail);
  return assignments
    .toSorted((a, b) => a.partitionIndex - b.partitionIndex)
    .map(({ partitionIndex, brokerIds }, index) => {
      if (partitionIndex !== index) throw refuse('Assign each partition once, numbered from 0 without gaps.');
      const unknown = brokerIds.find((id) => !image.brokers.has(id));
      if (unknown !== undefined)
        throw refuse(`There is no broker ${unknown}; assign only to brokers that exist.`);
      if (new Set(brokerIds).size < brokerIds.length)
        throw refuse(`Partition ${index} names a broker twice.`);
      if (brokerIds.every((id) => image.brokers.get(id)?.fenced))
        throw refuse(`Give partition ${index} a live broker.`);
      if (brokerIds.length !== assignments[0]?.brokerIds.length)
        throw refuse('Give all partitions as many replicas.');
      return brokerIds;
    });
}
