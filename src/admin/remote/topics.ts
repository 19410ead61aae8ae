/** Lists, describes, creates and deletes topics over the wire. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ErrorCode } from '../../protocol/errors.ts';
import { CreateTopics } from '../../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../protocol/messages/delete-topics.ts';
import {
  DescribeConfigs,
  type DescribeConfigsResourceResult,
} from '../../protocol/messages/describe-configs.ts';
import { Metadata } from '../../protocol/messages/metadata.ts';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { BROKER_TIMEOUT_MS, type Connection } from '../../client/connection.ts';
import { ClientError, throwIfError, ConnectionError, onlyEntry, ResponseError } from '../../client/errors.ts';
import { compareNames } from '../names.ts';
import type { TopicDescription, TopicListing } from '../topics.ts';
import { EARLIEST_TIMESTAMP, LATEST_TIMESTAMP, listOffsets } from './offsets.ts';

export const TOPIC_RESOURCE = 2;
const DYNAMIC_TOPIC_CONFIG = 1;
const BROKER_DEFAULT = -1;
const PROPAGATION_TIMEOUT_MS = 5000;
const PROPAGATION_POLL_MS = 25;

export interface NewTopic {
  readonly partitions?: number;
  readonly replicas?: number;
  readonly config?: readonly (readonly [name: string, value: string])[];
}

export async function listTopics(cluster: ClusterClient, withInternal: boolean): Promise<TopicListing[]> {
  const { topics } = await cluster.withRetries(() => cluster.metadata(null));
  return topics
    .filter(({ isInternal }) => withInternal || !isInternal)
    .map(({ name, partitions }) => ({
      topic: name ?? '',
      partitions: partitions.length,
      replicas: partitions[0]?.replicaNodes.length ?? 0,
    }))
    .sort((a, b) => compareNames(a.topic, b.topic));
}

/**
 * Returns all the topic's settings. If the user is not authorized to describe them, returns an empty list and does not
 * fail, because the user may still be allowed to use the topic.
 */
export async function topicConfigsOn(
  broker: Connection,
  topic: string,
): Promise<DescribeConfigsResourceResult[]> {
  const resources = [{ resourceType: TOPIC_RESOURCE, resourceName: topic, configurationKeys: null }];
  const result = onlyEntry((await broker.call(DescribeConfigs, { resources })).results);
  if (result.errorCode === ErrorCode.TOPIC_AUTHORIZATION_FAILED) return [];
  throwIfError(`read the settings of ${topic}`, result);
  return result.configs;
}

/** Does the same as `topicConfigsOn`, on any broker and with retries. */
export function describeTopicConfigs(
  cluster: ClusterClient,
  topic: string,
): Promise<DescribeConfigsResourceResult[]> {
  return cluster.withRetries(async () => topicConfigsOn(await cluster.anyBroker(), topic));
}

/** Returns the settings that are set on the topic itself, sorted by name. */
export function ownSettings(configs: readonly DescribeConfigsResourceResult[]): TopicDescription['config'] {
  const own = configs
    .filter(({ configSource }) => configSource === DYNAMIC_TOPIC_CONFIG)
    .sort((a, b) => compareNames(a.name, b.name));
  return Object.fromEntries(own.map(({ name, value }) => [name, value]));
}

export async function describeTopic(cluster: ClusterClient, topic: string): Promise<TopicDescription> {
  const { partitions } = await cluster.withRetries(() => cluster.topic(topic));
  const withLeader = partitions
    .filter(({ leaderId }) => leaderId >= 0)
    .map(({ partitionIndex }) => partitionIndex);
  const starts = await listOffsets(cluster, { topic, partitions: withLeader }, EARLIEST_TIMESTAMP);
  const ends = await listOffsets(cluster, { topic, partitions: withLeader }, LATEST_TIMESTAMP);
  return {
    topic,
    config: ownSettings(await describeTopicConfigs(cluster, topic)),
    partitions: partitions.map(({ partitionIndex, leaderId, replicaNodes, isrNodes }) => ({
      partition: partitionIndex,
      leader: leaderId < 0 ? null : leaderId,
      replicas: replicaNodes,
      isr: isrNodes,
      start: starts.get(partitionIndex) ?? null,
      end: ends.get(partitionIndex) ?? null,
    })),
  };
}

/**
 * Waits until every broker shows a change, and gives up silently after a timeout. Kafka's controller answers before the
 * brokers know of a change, and the next command may ask any broker.
 */
export async function waitForBrokers(
  cluster: ClusterClient,
  showsChange: (broker: Connection) => Promise<boolean>,
): Promise<void> {
  const deadlineMs = performance.now() + PROPAGATION_TIMEOUT_MS;
  async function poll(broker: Connection): Promise<void> {
    try {
      while (performance.now() < deadlineMs && !(await showsChange(broker))) await sleep(PROPAGATION_POLL_MS);
    } catch (error) {
      // A broker that cannot answer is ignored, because the controller has already made the change.
      if (!(error instanceof ConnectionError || error instanceof ResponseError)) throw error;
    }
  }
  await Promise.all(cluster.brokers().map(poll));
}

/** Waits until every broker's metadata shows that the topic exists, or that it is gone. */
export function waitForPropagation(
  cluster: ClusterClient,
  name: string,
  shouldExist: boolean,
): Promise<void> {
  const request = { topics: [{ name }], allowAutoTopicCreation: false };
  return waitForBrokers(cluster, async (broker) => {
    const { errorCode } = onlyEntry((await broker.call(Metadata, request)).topics);
    return (errorCode === ErrorCode.NONE) === shouldExist;
  });
}

export async function createTopic(
  cluster: ClusterClient,
  name: string,
  options: NewTopic,
): Promise<TopicListing> {
  const topic = {
    name,
    numPartitions: options.partitions ?? BROKER_DEFAULT,
    replicationFactor: options.replicas ?? BROKER_DEFAULT,
    configs: options.config?.map(([key, value]) => ({ name: key, value })),
  };
  const created = await cluster.withRetries(async () => {
    const request = { topics: [topic], timeoutMs: BROKER_TIMEOUT_MS };
    const result = onlyEntry((await (await cluster.controller()).call(CreateTopics, request)).topics);
    if (result.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS)
      throw new ClientError('topic-exists', `Topic ${name} exists already`);
    throwIfError(`create topic ${name}`, result);
    return result;
  });
  await waitForPropagation(cluster, name, true);
  return { topic: name, partitions: created.numPartitions, replicas: created.replicationFactor };
}

export async function deleteTopic(cluster: ClusterClient, name: string): Promise<void> {
  await cluster.withRetries(async () => {
    const request = { topicNames: [name], timeoutMs: BROKER_TIMEOUT_MS };
    const result = onlyEntry((await (await cluster.controller()).call(DeleteTopics, request)).responses);
    if (result.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
      throw await cluster.unknownTopicError(name);
    throwIfError(`delete topic ${name}`, result);
  });
  await waitForPropagation(cluster, name, false);
}

/**
 * Asks the broker to auto-create the topic if it is missing, as any producer does. Kafka answers
 * UNKNOWN_TOPIC_OR_PARTITION both while it creates the topic and when auto-creation is disabled, so this function must
 * wait to see whether the topic appears.
 */
export async function autoCreateTopic(cluster: ClusterClient, name: string): Promise<void> {
  const { topics } = await cluster.withRetries(() => cluster.metadata([name], true));
  const { errorCode } = onlyEntry(topics);
  if (errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION || errorCode === ErrorCode.LEADER_NOT_AVAILABLE)
    await waitForPropagation(cluster, name, true);
}
