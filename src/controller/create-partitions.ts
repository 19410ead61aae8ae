/**
 * CreatePartitions v0-3. Each topic succeeds or fails on its own, and the records of all successful topics
 * are written as one batch.
 */
import { MAX_PARTITIONS_PER_REQUEST } from '../config/topic-specs.ts';
import type { MetadataImage, Topic } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, asKafkaError } from '../protocol/errors.ts';
import type {
  CreatePartitionsRequest,
  CreatePartitionsResponse,
  CreatePartitionsTopic,
} from '../protocol/messages/create-partitions.ts';
import { findDuplicates } from '../protocol/duplicates.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import { checkPartitionLimit, topicErrorResult } from './create-topics.ts';
import { targetReplicas } from './partition-assignment.ts';
import {
  invalidAssignment,
  validateNewPartitionReplicas,
  brokerRing,
  placeStriped,
} from './replica-placer.ts';
import { type ChargePartitions, NO_QUOTA } from './mutation-quota.ts';
import type { ControllerDecision } from './state.ts';
import { countPartitions, newPartitionRecord } from './topic-records.ts';

type Reply = Init<CreatePartitionsResponse>;

export function createPartitionsErrorResponse(error: KafkaError, { topics }: CreatePartitionsRequest): Reply {
  return { results: topics.map(({ name }) => topicErrorResult(name, error)) };
}

export function createPartitions(
  image: MetadataImage,
  { topics, validateOnly }: CreatePartitionsRequest,
  charge: ChargePartitions = NO_QUOTA,
): ControllerDecision<Reply> {
  const repeated = findDuplicates(topics.map(({ name }) => name));
  const distinct = topics.filter(({ name }) => !repeated.has(name));
  const countAdded = ({ name, count }: CreatePartitionsTopic): number =>
    Math.max(0, count - (image.topic(name)?.partitions.length ?? count));
  if (distinct.reduce((sum, topic) => sum + countAdded(topic), 0) > MAX_PARTITIONS_PER_REQUEST) {
    const detail = `One request may add at most ${MAX_PARTITIONS_PER_REQUEST} partitions; ask for fewer.`;
    throw new KafkaError('POLICY_VIOLATION', detail);
  }

  const duplicateError = new KafkaError('INVALID_REQUEST', 'The request names this topic twice.');
  const records: MetadataRecord[] = [];
  let partitionCount = countPartitions(image);
  const results = distinct.map((requested) => {
    try {
      const topic = image.topic(requested.name);
      if (!topic) throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION');
      const placement = placeNewPartitions(image, topic, requested);
      checkPartitionLimit(topic.name, placement.length, partitionCount);
      charge(placement.length);
      for (const [index, replicas] of placement.entries()) {
        const partition = { topicId: topic.id, partitionId: topic.partitions.length + index, replicas };
        records.push(newPartitionRecord(image, partition, partitionCount++));
      }
      return { name: topic.name };
    } catch (error) {
      return topicErrorResult(requested.name, asKafkaError(error));
    }
  });
  return {
    records: validateOnly ? [] : records,
    reply: { results: [...[...repeated].map((name) => topicErrorResult(name, duplicateError)), ...results] },
  };
}

function placeNewPartitions(
  image: MetadataImage,
  { name, partitions }: Topic,
  { count, assignments }: CreatePartitionsTopic,
): number[][] {
  const { length } = partitions;
  if (count <= length)
    throw new KafkaError(
      'INVALID_PARTITIONS',
      `Topic already has ${length} partition(s); ask for more than that.`,
    );
  // Kafka allows more partitions for an internal topic. But after its next start, it hashes most groups to a
  // different partition, and no longer finds their offsets.
  if (isInternalTopic(name)) {
    const detail = `Keys are hashed to the partitions of ${name} by its partition count, so existing keys would not be found after a change; set the count before the topic is created.`;
    throw new KafkaError('POLICY_VIOLATION', detail);
  }
  const [first = [], last = []] = [partitions[0], partitions.at(-1)].map(
    (each) => each && targetReplicas(each),
  );
  const replicaCount = first.length;
  if (assignments === null) {
    // The round-robin placement continues with the broker after the preferred leader of the topic's last
    // partition.
    const ring = brokerRing(image);
    const startIndex = length - (length % ring.length) + ring.indexOf(last[0] ?? -1) + 1;
    return placeStriped(image, startIndex, count - length, replicaCount);
  }
  if (assignments.length !== count - length)
    throw invalidAssignment(
      `${count - length} new partitions need one assignment each, but the request has ${assignments.length}.`,
    );
  return assignments.map(({ brokerIds }, index) =>
    validateNewPartitionReplicas(image, length + index, brokerIds, replicaCount),
  );
}
