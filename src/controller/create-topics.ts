/** CreateTopics: validates each new topic, places its replicas, and returns its metadata records. */
import type { BrokerConfig } from '../config/broker-config.ts';
import { describeNewTopicConfig, validateTopicConfig } from '../config/topic-config.ts';
import { MAX_PARTITIONS_PER_REQUEST } from '../config/topic-specs.ts';
import type { Random } from '../host/random.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, asKafkaError } from '../protocol/errors.ts';
import type {
  CreatableTopic,
  CreatableTopicResult,
  CreateTopicsRequest,
  CreateTopicsResponse,
} from '../protocol/messages/create-topics.ts';
import { findDuplicates } from '../protocol/duplicates.ts';
import { METADATA_TOPIC, isInternalTopic, topicNameProblem } from '../protocol/topic-name.ts';
import { randomUuid } from '../protocol/uuid.ts';
import { countPartitions, newPartitionRecord, topicConfigRecord } from './topic-records.ts';
import { placeReplicas, USE_DEFAULT } from './replica-placer.ts';
import { type ChargePartitions, NO_QUOTA } from './mutation-quota.ts';
import type { ControllerDecision } from './state.ts';
import { errorFields } from './responses.ts';

/**
 * The most partitions that clients may create, because each partition costs memory, a directory, and time at
 * every start. A data directory that already has more partitions is still served in full.
 */
export const MAX_PARTITIONS = 50_000;

export interface TopicCreationContext {
  readonly config: BrokerConfig;
  readonly random: Random;
  /**
   * True if the file system ignores letter case, so that topic names which differ only in case would share a
   * directory.
   */
  readonly foldsCase: boolean;
}

export function topicErrorResult(name: string, error: KafkaError): Init<CreatableTopicResult> {
  return { name, ...errorFields(error) };
}

/**
 * Each topic succeeds or fails on its own, and the records of all successful topics are written as one batch.
 */
export function createTopics(
  image: MetadataImage,
  { topics, validateOnly }: CreateTopicsRequest,
  context: TopicCreationContext,
  charge: ChargePartitions = NO_QUOTA,
): ControllerDecision<Init<CreateTopicsResponse>> {
  const defaultCount = context.config.get('num.partitions');
  const requestedPartitionCount = ({ assignments, numPartitions }: CreatableTopic): number =>
    assignments.length || (numPartitions === USE_DEFAULT ? defaultCount : Math.max(0, numPartitions));
  if (topics.reduce((sum, topic) => sum + requestedPartitionCount(topic), 0) > MAX_PARTITIONS_PER_REQUEST) {
    const detail = `One request may create at most ${MAX_PARTITIONS_PER_REQUEST} partitions; ask for fewer.`;
    const error = new KafkaError('POLICY_VIOLATION', detail);
    return { reply: { topics: topics.map(({ name }) => topicErrorResult(name, error)) } };
  }

  const repeated = findDuplicates(topics.map(({ name }) => name));
  const names = new TopicNameValidator(image, context.foldsCase);
  const records: MetadataRecord[] = [];
  let partitionCount = countPartitions(image);
  const results = [...new Map(topics.map((topic) => [topic.name, topic])).values()].map((topic) => {
    try {
      if (repeated.has(topic.name))
        throw new KafkaError('INVALID_REQUEST', 'The request names this topic twice.');
      names.check(topic.name);
      const created = createTopic(image, topic, context, partitionCount);
      checkPartitionLimit(topic.name, requestedPartitionCount(topic), partitionCount);
      charge(requestedPartitionCount(topic));
      partitionCount += requestedPartitionCount(topic);
      names.reserve(topic.name);
      if (!validateOnly) records.push(...created.records);
      return created.result;
    } catch (error) {
      return topicErrorResult(topic.name, asKafkaError(error));
    }
  });
  return { records, reply: { topics: results } };
}

/**
 * Throws KafkaError if the new partitions would exceed MAX_PARTITIONS. Internal topics are exempt, so that a
 * broker at the limit can still serve groups and transactions.
 */
export function checkPartitionLimit(name: string, wantedCount: number, partitionCount: number): void {
  if (isInternalTopic(name) || partitionCount + wantedCount <= MAX_PARTITIONS) return;
  throw new KafkaError(
    'POLICY_VIOLATION',
    `The broker has ${partitionCount} partitions and takes at most ${MAX_PARTITIONS}; delete topics, or ask for fewer.`,
  );
}

/** Checks that a new topic's name is legal and does not collide with the name of another topic. */
class TopicNameValidator {
  readonly #image: MetadataImage;
  readonly #foldsCase: boolean;
  /**
   * Existing topics by their name with "." replaced by "_", because Kafka's metric names do not distinguish
   * the two characters. As in Kafka, two colliding topics can still be created in the same request.
   */
  readonly #byMetricName = new Map<string, string>();
  readonly #byLowerCase = new Map<string, string>();

  constructor(image: MetadataImage, foldsCase: boolean) {
    this.#image = image;
    this.#foldsCase = foldsCase;
    for (const { name } of image.topics()) {
      this.#byMetricName.set(name.replaceAll('.', '_'), name);
      this.reserve(name);
    }
    this.reserve(METADATA_TOPIC);
  }

  reserve(name: string): void {
    if (this.#foldsCase) this.#byLowerCase.set(name.toLowerCase(), name);
  }

  check(name: string): void {
    if (name === METADATA_TOPIC)
      throw new KafkaError('INVALID_REQUEST', `${name} is reserved; choose another name.`);
    if (this.#image.topic(name))
      throw new KafkaError('TOPIC_ALREADY_EXISTS', `Topic '${name}' already exists.`);
    const metricCollision = this.#byMetricName.get(name.replaceAll('.', '_'));
    const caseCollision = this.#byLowerCase.get(name.toLowerCase());
    const problem =
      topicNameProblem(name) ??
      (metricCollision &&
        `'${name}' differs from the topic '${metricCollision}' only in "." and "_"; choose another name.`) ??
      (caseCollision &&
        `'${name}' differs from the topic '${caseCollision}' only in letter case, which this disk ignores; choose another name.`);
    if (problem) throw new KafkaError('INVALID_TOPIC_EXCEPTION', problem);
  }
}

function createTopic(
  image: MetadataImage,
  topic: CreatableTopic,
  { config, random }: TopicCreationContext,
  partitionsBefore: number,
): { records: MetadataRecord[]; result: Init<CreatableTopicResult> } {
  const { name } = topic;
  const settings = new Map(topic.configs.map((setting) => [setting.name, setting.value]));
  validateTopicConfig(config, settings);
  const placement = placeReplicas(image, topic, {
    partitionCount: config.get('num.partitions'),
    replicationFactor: config.get('default.replication.factor'),
    startIndex: partitionsBefore,
  });

  const topicId = randomUuid(random);
  const records = [metadataRecord('TopicRecord', { name, topicId })];
  for (const [key, value] of settings) records.push(topicConfigRecord(name, key, value));
  for (const [partitionId, replicas] of placement.entries()) {
    records.push(
      newPartitionRecord(image, { topicId, partitionId, replicas }, partitionsBefore + partitionId),
    );
  }

  const configs = describeNewTopicConfig(config, settings as Map<string, string>);
  const shape = { numPartitions: placement.length, replicationFactor: placement[0]?.length };
  return { records, result: { name, topicId, errorMessage: null, ...shape, configs } };
}
