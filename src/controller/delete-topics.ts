/**
 * DeleteTopics: writes a RemoveTopicRecord for each topic. The brokers delete the directories when they
 * replay that record.
 */
import type { MetadataImage, Topic } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, asKafkaError } from '../protocol/errors.ts';
import type {
  DeleteTopicsRequest,
  DeleteTopicsResponse,
  DeleteTopicState,
} from '../protocol/messages/delete-topics.ts';
import { findDuplicates } from '../protocol/duplicates.ts';
import { ZERO_UUID } from '../protocol/uuid.ts';
import { type ChargePartitions, NO_QUOTA } from './mutation-quota.ts';
import type { ControllerDecision } from './state.ts';
import { errorFields } from './responses.ts';

/**
 * Returns the topics that a request names, for any version. Before v6 a request has only names, and no topic
 * ids.
 */
export function topicsToDelete({ topics, topicNames }: DeleteTopicsRequest): DeleteTopicState[] {
  return [...topics, ...topicNames.map((name) => ({ name, topicId: ZERO_UUID }))];
}

export function deleteTopicsErrorResponse(
  error: KafkaError,
  request: DeleteTopicsRequest,
): Init<DeleteTopicsResponse> {
  return {
    responses: topicsToDelete(request).map((requested) => ({ ...requested, ...errorFields(error) })),
  };
}

export const topicDeletionKey = ({ name, topicId }: DeleteTopicState): string =>
  name === null ? topicId : `${topicId} ${name}`;

function findTopic(image: MetadataImage, { name, topicId }: DeleteTopicState): Topic {
  if ((name === null) === (topicId === ZERO_UUID)) {
    throw new KafkaError('INVALID_REQUEST', 'Give a topic by its name or by its id, and not by both.');
  }
  const topic = name === null ? image.topicById(topicId) : image.topic(name);
  if (topic) return topic;
  throw new KafkaError(
    name === null ? 'UNKNOWN_TOPIC_ID' : 'UNKNOWN_TOPIC_OR_PARTITION',
    'There is no such topic.',
  );
}

/** If a request names a topic twice, by name or by id, the topic is not deleted and gets a single error. */
export function deleteTopics(
  image: MetadataImage,
  request: DeleteTopicsRequest,
  charge: ChargePartitions = NO_QUOTA,
): ControllerDecision<Init<DeleteTopicsResponse>> {
  const all = topicsToDelete(request);
  const repeated = findDuplicates(all.map(topicDeletionKey));
  const distinct = new Map(all.map((requested) => [topicDeletionKey(requested), requested]));
  const responses = [];
  const found: Topic[] = [];
  for (const [key, requested] of distinct) {
    try {
      if (repeated.has(key)) throw new KafkaError('INVALID_REQUEST', 'The request names this topic twice.');
      found.push(findTopic(image, requested));
    } catch (error) {
      responses.push({ ...requested, ...errorFields(asKafkaError(error)) });
    }
  }

  const foundTwice = findDuplicates(found);
  const records: MetadataRecord[] = [];
  for (const topic of new Set(found)) {
    const result = { name: topic.name, topicId: topic.id };
    try {
      if (foundTwice.has(topic))
        throw new KafkaError('INVALID_REQUEST', 'The request gives this topic by name and by id.');
      charge(topic.partitions.length);
      records.push(metadataRecord('RemoveTopicRecord', { topicId: topic.id }));
      responses.push(result);
    } catch (error) {
      responses.push({ ...result, ...errorFields(asKafkaError(error)) });
    }
  }
  return { records, reply: { responses } };
}
