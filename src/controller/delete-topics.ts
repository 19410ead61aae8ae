import type { MetadataImage, Topic } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import type {
  DeleteTopicsRequest,
  DeleteTopicsResponse,
  DeleteTopicState,
} from '../protocol/messages/delete-topics.ts';
import { repeatedIn } from '../protocol/repeated.ts';
import { ZERO_UUID } from '../protocol/uuid.ts';
import type { ControllerDecision } from './state.ts';

/** Before v6 a request has names only. */
export function wantedIn({ topics, topicNames }: DeleteTopicsRequest): DeleteTopicState[] {
  return [...topics, ...topicNames.map((name) => ({ name, topicId: ZERO_UUID }))];
}

export function refuseDeletions(request: DeleteTopicsRequest, error: KafkaError): Init<DeleteTopicsResponse> {
  return {
    responses: wantedIn(request).map((wanted) => ({
      ...wanted,
      errorCode: error.code,
      errorMessage: error.detail,
    })),
  };
}

export const deletionKeyOf = ({ name, topicId }: DeleteTopicState): string =>
  name === null ? topicId : `${topicId} ${name}`;

function find(image: MetadataImage, { name, topicId }: DeleteTopicState): Topic {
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

/** A topic that a request names twice, in whichever way, gets one refusal and stays. */
export function deleteTopics(
  image: MetadataImage,
  request: DeleteTopicsRequest,
): ControllerDecision<Init<DeleteTopicsResponse>> {
  const all = wantedIn(request);
  const repeated = repeatedIn(all.map(deletionKeyOf));
  const distinct = new Map(all.map((wanted) => [deletionKeyOf(wanted), wanted]));
  const responses = [];
  const found: Topic[] = [];
  for (const [key, wanted] of distinct) {
    try {
      if (repeated.has(key)) throw new KafkaError('INVALID_REQUEST', 'The request names this topic twice.');
      found.push(find(image, wanted));
    } catch (error) {
      const { code, detail } = refusal(error);
      responses.push({ ...wanted, errorCode: code, errorMessage: detail });
    }
  }

  const foundTwice = repeatedIn(found);
  const records: MetadataRecord[] = [];
  for (const topic of new Set(found)) {
    const result = { name: topic.name, topicId: topic.id };
    if (foundTwice.has(topic)) {
      const { code, detail } = new KafkaError(
        'INVALID_REQUEST',
        'The request gives this topic by name and by id.',
      );
      responses.push({ ...result, errorCode: code, errorMessage: detail });
    } else {
      records.push(metadataRecord('RemoveTopicRecord', { topicId: topic.id }));
      responses.push(result);
    }
  }
  return { records, reply: { responses } };
}
