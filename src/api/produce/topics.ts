/** The first two steps of a Produce request: resolving its topics and authorizing them. */
import type { Topic } from '../../metadata/image.ts';
import { KafkaError } from '../../protocol/errors.ts';
import type { PartitionProduceData, TopicProduceData } from '../../protocol/messages/produce.ts';
import { At, Attribute, BATCH_HEADER_BYTES, MAGIC } from '../../protocol/records/layout.ts';
import { accessFor } from '../access.ts';
import type { Context } from '../handler.ts';

/** One topic of a Produce request. */
export interface ProduceTopic extends TopicProduceData {
  /** The topic in the metadata image, or undefined if it does not exist. */
  readonly topic: Topic | undefined;
  /** The error for all the topic's partitions, if authorization or verification failed. The first error is kept. */
  error: KafkaError | undefined;
}

export function resolveTopics(topicData: TopicProduceData[], context: Context): ProduceTopic[] {
  return withoutDuplicates(topicData).map((data) => resolveTopic(data, undefined, context));
}

/** Looks the topics up again after an await, during which a topic may have been deleted or created. */
export function resolveAgain(topics: readonly ProduceTopic[], context: Context): ProduceTopic[] {
  return topics.map((data) => resolveTopic(data, data.error, context));
}

function resolveTopic(
  { name, topicId, partitionData }: TopicProduceData,
  error: KafkaError | undefined,
  { node: { image }, version }: Context,
): ProduceTopic {
  const topic = version >= 13 ? image.topicById(topicId) : image.topic(name);
  return { name, topicId, partitionData, topic, error };
}

/** Keeps only the last batch of a partition that is listed twice, and drops topics that list no partitions. */
function withoutDuplicates(topicData: TopicProduceData[]): TopicProduceData[] {
  if (topicData.length === 1 && topicData[0]?.partitionData.length === 1) return topicData;
  const topics = new Map<string, { topic: TopicProduceData; byIndex: Map<number, PartitionProduceData> }>();
  for (const topic of topicData) {
    const key = topic.name || topic.topicId;
    const entry = topics.get(key) ?? { topic, byIndex: new Map() };
    for (const data of topic.partitionData) entry.byIndex.set(data.index, data);
    if (entry.byIndex.size > 0) topics.set(key, entry);
  }
  return [...topics.values()].map(({ topic, byIndex }) => ({
    ...topic,
    partitionData: [...byIndex.values()],
  }));
}

/**
 * Sets the error of each topic that the client may not write to. A request with a transactional batch also needs Write
 * on its transactional id, and without that all its topics fail.
 */
export function authorizeTopics(
  topics: readonly ProduceTopic[],
  transactionalId: string | null,
  context: Context,
): void {
  const access = accessFor(context);
  if (!access) return;
  const hasTransaction = topics.some(({ partitionData }) =>
    partitionData.some(({ records }) => isTransactional(records)),
  );
  if (
    hasTransaction &&
    (transactionalId === null || !access.authorize('WRITE', 'TRANSACTIONAL_ID', transactionalId))
  )
    return failAll(topics, new KafkaError('TRANSACTIONAL_ID_AUTHORIZATION_FAILED'));
  for (const each of topics) {
    const name = context.version >= 13 ? each.topic?.name : each.name;
    if (name === undefined) each.error = new KafkaError('UNKNOWN_TOPIC_ID');
    else if (!access.authorize('WRITE', 'TOPIC', name))
      each.error = new KafkaError('TOPIC_AUTHORIZATION_FAILED');
  }
}

export function failAll(topics: readonly ProduceTopic[], error: KafkaError): void {
  for (const topic of topics) topic.error ??= error;
}

/** Whether the bytes start with the header of a transactional batch. They need not have been validated. */
export function isTransactional(records: Buffer | null): records is Buffer {
  if (records === null || records.length < BATCH_HEADER_BYTES || records[At.magic] !== MAGIC) return false;
  return (records.readInt16BE(At.attributes) & Attribute.transactional) !== 0;
}
