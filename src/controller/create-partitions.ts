/** CreatePartitions v0-3. Each topic succeeds or fails on its own, and all that succeed are written as one batch. */
import { MAX_PARTITIONS_PER_REQUEST } from '../config/topic-specs.ts';
import type { MetadataImage, Topic } from '../metadata/image.ts';
import type { MetadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import type {
  CreatePartitionsRequest,
  CreatePartitionsResponse,
  CreatePartitionsTopic,
} from '../protocol/messages/create-partitions.ts';
import { repeatedIn } from '../protocol/repeated.ts';
import { isInternalTopic } from '../protocol/topic-name.ts';
import { checkRoom, refusedTopic } from './create-topics.ts';
import { targetOf } from './elections.ts';
import {
  badAssignment,
  checkedReplicas,
  countPartitions,
  newPartition,
  ringOf,
  spreadReplicas,
} from './placement.ts';
import type { ControllerDecision } from './state.ts';

type Reply = Init<CreatePartitionsResponse>;

export function refuseGrowth(error: KafkaError, { topics }: CreatePartitionsRequest): Reply {
  return { results: topics.map(({ name }) => refusedTopic(name, error)) };
}

export function createPartitions(
  image: MetadataImage,
  { topics, validateOnly }: CreatePartitionsRequest,
): ControllerDecision<Reply> {
  const repeated = repeatedIn(topics.map(({ name }) => name));
  const single = topics.filter(({ name }) => !repeated.has(name));
  const addedBy = ({ name, count }: CreatePartitionsTopic): number =>
    Math.max(0, count - (image.topic(name)?.partitions.length ?? count));
  if (single.reduce((sum, topic) => sum + addedBy(topic), 0) > MAX_PARTITIONS_PER_REQUEST) {
    const detail = `One request may add at most ${MAX_PARTITIONS_PER_REQUEST} partitions; ask for fewer.`;
    throw new KafkaError('POLICY_VIOLATION', detail);
  }

  const twice = new KafkaError('INVALID_REQUEST', 'The request names this topic twice.');
  const records: MetadataRecord[] = [];
  let partitionCount = countPartitions(image);
  const results = single.map((wanted) => {
    try {
      const topic = image.topic(wanted.name);
      if (!topic) throw new KafkaError('UNKNOWN_TOPIC_OR_PARTITION');
      const placement = placeAdded(image, topic, wanted);
      checkRoom(topic.name, placement.length, partitionCount);
      for (const [index, replicas] of placement.entries()) {
        const partition = { topicId: topic.id, partitionId: topic.partitions.length + index, replicas };
        records.push(newPartition(image, partition, partitionCount++));
      }
      return { name: topic.name };
    } catch (error) {
      return refusedTopic(wanted.name, refusal(error));
    }
  });
  return {
    records: validateOnly ? [] : records,
    reply: { results: [...[...repeated].map((name) => refusedTopic(name, twice)), ...results] },
  };
}

function placeAdded(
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
  // Kafka allows it, and from its next start looks for most groups' offsets where they are not.
  if (isInternalTopic(name)) {
    const detail = `Keys are spread over ${name} by its count of partitions, so more would lose them; choose the count before the topic is made.`;
    throw new KafkaError('POLICY_VIOLATION', detail);
  }
  const [first = [], last = []] = [partitions[0], partitions.at(-1)].map((each) => each && targetOf(each));
  const replicaCount = first.length;
  if (assignments === null) {
    // The leaders go on round the ring from where the topic stopped.
    const ring = ringOf(image);
    const turn = length - (length % ring.length) + ring.indexOf(last[0] ?? -1) + 1;
    return spreadReplicas(image, turn, count - length, replicaCount);
  }
  if (assignments.length !== count - length)
    throw badAssignment(
      `${count - length} new partitions need as many assignments, not ${assignments.length}.`,
    );
  return assignments.map(({ brokerIds }, index) =>
    checkedReplicas(image, length + index, brokerIds, replicaCount),
  );
}
