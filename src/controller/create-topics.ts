import type { BrokerConfig } from '../config/broker-config.ts';
import { describeNewTopicConfig, validateTopicConfig } from '../config/topic-config.ts';
import { MAX_PARTITIONS_PER_REQUEST } from '../config/topic-specs.ts';
import type { Random } from '../host/random.ts';
import { type MetadataImage, ResourceType } from '../metadata/image.ts';
import { type MetadataRecord, metadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import type {
  CreatableTopic,
  CreatableTopicResult,
  CreateTopicsRequest,
  CreateTopicsResponse,
} from '../protocol/messages/create-topics.ts';
import { METADATA_TOPIC, isInternalTopic, topicNameProblem } from '../protocol/topic-name.ts';
import { randomUuid } from '../protocol/uuid.ts';
import { countPartitions, DEFAULT, newPartition, placeReplicas } from './placement.ts';
import { repeatedIn } from '../protocol/repeated.ts';
import type { ControllerDecision } from './state.ts';

/** Each takes memory, a directory and time at every start. Those that a data directory brings are all served. */
export const MAX_PARTITIONS = 50_000;

export interface TopicRules {
  readonly config: BrokerConfig;
  readonly random: Random;
  /** Whether names that differ only in case would share a directory. */
  readonly foldsCase: boolean;
}

export function refusedTopic(name: string, { code, detail }: KafkaError): Init<CreatableTopicResult> {
  return { name, errorCode: code, errorMessage: detail };
}

/** Each topic succeeds or fails on its own, and all that succeed are written as one batch. */
export function createTopics(
  image: MetadataImage,
  { topics, validateOnly }: CreateTopicsRequest,
  rules: TopicRules,
): ControllerDecision<Init<CreateTopicsResponse>> {
  const defaultCount = rules.config.get('num.partitions');
  const countOf = ({ assignments, numPartitions }: CreatableTopic): number =>
    assignments.length || (numPartitions === DEFAULT ? defaultCount : Math.max(0, numPartitions));
  if (topics.reduce((sum, topic) => sum + countOf(topic), 0) > MAX_PARTITIONS_PER_REQUEST) {
    const detail = `One request may create at most ${MAX_PARTITIONS_PER_REQUEST} partitions; ask for fewer.`;
    const error = new KafkaError('POLICY_VIOLATION', detail);
    return { reply: { topics: topics.map(({ name }) => refusedTopic(name, error)) } };
  }

  const repeated = repeatedIn(topics.map(({ name }) => name));
  const names = new TakenNames(image, rules.foldsCase);
  const records: MetadataRecord[] = [];
  let partitionCount = countPartitions(image);
  const results = [...new Map(topics.map((topic) => [topic.name, topic])).values()].map((topic) => {
    try {
      if (repeated.has(topic.name))
        throw new KafkaError('INVALID_REQUEST', 'The request names this topic twice.');
      names.check(topic.name);
      const created = createTopic(image, topic, rules, partitionCount);
      checkRoom(topic.name, countOf(topic), partitionCount);
      partitionCount += countOf(topic);
      names.take(topic.name);
      if (!validateOnly) records.push(...created.records);
      return created.result;
    } catch (error) {
      return refusedTopic(topic.name, refusal(error));
    }
  });
  return { records, reply: { topics: results } };
}

/** A full broker must still be able to serve groups and transactions. */
export function checkRoom(name: string, wantedCount: number, partitionCount: number): void {
  if (isInternalTopic(name) || partitionCount + wantedCount <= MAX_PARTITIONS) return;
  throw new KafkaError(
    'POLICY_VIOLATION',
    `The broker has ${partitionCount} partitions and takes at most ${MAX_PARTITIONS}; delete topics, or ask for fewer.`,
  );
}

/** The names that a new topic cannot have. */
class TakenNames {
  readonly #image: MetadataImage;
  readonly #foldsCase: boolean;
  /** Kafka's metrics cannot tell "." from "_". As in Kafka, one request may still create both. */
  readonly #byMetricName = new Map<string, string>();
  readonly #byLowerCase = new Map<string, string>();

  constructor(image: MetadataImage, foldsCase: boolean) {
    this.#image = image;
    this.#foldsCase = foldsCase;
    for (const { name } of image.topics()) {
      this.#byMetricName.set(name.replaceAll('.', '_'), name);
      this.take(name);
    }
    this.take(METADATA_TOPIC);
  }

  take(name: string): void {
    if (this.#foldsCase) this.#byLowerCase.set(name.toLowerCase(), name);
  }

  check(name: string): void {
    if (name === METADATA_TOPIC)
      throw new KafkaError('INVALID_REQUEST', `${name} is reserved; choose another name.`);
    if (this.#image.topic(name))
      throw new KafkaError('TOPIC_ALREADY_EXISTS', `Topic '${name}' already exists.`);
    const dotted = this.#byMetricName.get(name.replaceAll('.', '_'));
    const cased = this.#byLowerCase.get(name.toLowerCase());
    const problem =
      topicNameProblem(name) ??
      (dotted && `'${name}' differs from the topic '${dotted}' only in "." and "_"; choose another name.`) ??
      (cased && `This disk cannot tell '${name}' from the topic '${cased}'; choose another name.`);
    if (problem) throw new KafkaError('INVALID_TOPIC_EXCEPTION', problem);
  }
}

function createTopic(
  image: MetadataImage,
  topic: CreatableTopic,
  { config, random }: TopicRules,
  partitionsBefore: number,
): { records: MetadataRecord[]; result: Init<CreatableTopicResult> } {
  const { name } = topic;
  const settings = new Map(topic.configs.map((setting) => [setting.name, setting.value]));
  validateTopicConfig(config, settings);
  const placement = placeReplicas(image, topic, {
    partitionCount: config.get('num.partitions'),
    replicationFactor: config.get('default.replication.factor'),
    turn: partitionsBefore,
  });

  const topicId = randomUuid(random);
  const records = [metadataRecord('TopicRecord', { name, topicId })];
  for (const [key, value] of settings) {
    records.push(
      metadataRecord('ConfigRecord', {
        resourceType: ResourceType.TOPIC,
        resourceName: name,
        name: key,
        value,
      }),
    );
  }
  for (const [partitionId, replicas] of placement.entries()) {
    records.push(newPartition(image, { topicId, partitionId, replicas }, partitionsBefore + partitionId));
  }

  const configs = describeNewTopicConfig(config, settings as Map<string, string>);
  const shape = { numPartitions: placement.length, replicationFactor: placement[0]?.length };
  return { records, result: { name, topicId, errorMessage: null, ...shape, configs } };
}
