import { setTimeout as sleep } from 'node:timers/promises';
import { ErrorCode } from '../../protocol/errors.ts';
import { CreateTopics } from '../../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../protocol/messages/delete-topics.ts';
import {
  DescribeConfigs,
  type DescribeConfigsResourceResult,
} from '../../protocol/messages/describe-configs.ts';
import { Metadata } from '../../protocol/messages/metadata.ts';
import type { Cluster } from '../../client/cluster.ts';
import { BROKER_TIMEOUT_MS, type Connection } from '../../client/connection.ts';
import { ClientError, throwIfError, ConnectionError, onlyEntry } from '../../client/errors.ts';
import { compareNames } from '../names.ts';
import type { TopicDescription, TopicListing } from '../topics.ts';
import { EARLIEST, LATEST, listOffsets } from './offsets.ts';

const TOPIC_RESOURCE = 2;
const SET_ON_TOPIC = 1;
const BROKER_DEFAULT = -1;
const SPREAD_TIMEOUT_MS = 5000;
const SPREAD_POLL_MS = 25;

export interface NewTopic {
  readonly partitions?: number;
  readonly replicas?: number;
  readonly config?: readonly (readonly [name: string, value: string])[];
}

export async function listTopics(cluster: Cluster, withInternal: boolean): Promise<TopicListing[]> {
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

/** None, for a user who may use the topic but not see its settings. */
export function describeTopicConfigs(
  cluster: Cluster,
  topic: string,
): Promise<DescribeConfigsResourceResult[]> {
  return cluster.withRetries(async () => {
    const resources = [{ resourceType: TOPIC_RESOURCE, resourceName: topic, configurationKeys: null }];
    const result = onlyEntry(
      (await (await cluster.anyBroker()).call(DescribeConfigs, { resources })).results,
    );
    if (result.errorCode === ErrorCode.TOPIC_AUTHORIZATION_FAILED) return [];
    throwIfError(`read the settings of ${topic}`, result);
    return result.configs;
  });
}

export async function describeTopic(cluster: Cluster, topic: string): Promise<TopicDescription> {
  const { partitions } = await cluster.withRetries(() => cluster.topic(topic));
  const led = partitions.filter(({ leaderId }) => leaderId >= 0).map(({ partitionIndex }) => partitionIndex);
  const starts = await listOffsets(cluster, { topic, partitions: led }, EARLIEST);
  const ends = await listOffsets(cluster, { topic, partitions: led }, LATEST);
  const own = (await describeTopicConfigs(cluster, topic))
    .filter(({ configSource }) => configSource === SET_ON_TOPIC)
    .sort((a, b) => compareNames(a.name, b.name));
  return {
    topic,
    config: Object.fromEntries(own.map(({ name, value }) => [name, value])),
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

/** Kafka's controller answers before the brokers have heard, and the user's next command may ask any of them. */
async function awaitSpread(cluster: Cluster, name: string, shouldExist: boolean): Promise<void> {
  const deadlineMs = performance.now() + SPREAD_TIMEOUT_MS;
  const request = { topics: [{ name }], allowAutoTopicCreation: false };
  async function poll(broker: Connection): Promise<void> {
    try {
      while (performance.now() < deadlineMs) {
        const { errorCode } = onlyEntry((await broker.call(Metadata, request)).topics);
        if ((errorCode === ErrorCode.NONE) === shouldExist) return;
        await sleep(SPREAD_POLL_MS);
      }
    } catch (error) {
      // The change is made, whether or not this broker is up.
      if (!(error instanceof ConnectionError)) throw error;
    }
  }
  await Promise.all(cluster.brokers().map(poll));
}

export async function createTopic(cluster: Cluster, name: string, wanted: NewTopic): Promise<TopicListing> {
  const topic = {
    name,
    numPartitions: wanted.partitions ?? BROKER_DEFAULT,
    replicationFactor: wanted.replicas ?? BROKER_DEFAULT,
    configs: wanted.config?.map(([key, value]) => ({ name: key, value })),
  };
  const created = await cluster.withRetries(async () => {
    const request = { topics: [topic], timeoutMs: BROKER_TIMEOUT_MS };
    const result = onlyEntry((await (await cluster.controller()).call(CreateTopics, request)).topics);
    if (result.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS)
      throw new ClientError('topic-exists', `Topic ${name} exists already`);
    throwIfError(`create topic ${name}`, result);
    return result;
  });
  await awaitSpread(cluster, name, true);
  return { topic: name, partitions: created.numPartitions, replicas: created.replicationFactor };
}

export async function deleteTopic(cluster: Cluster, name: string): Promise<void> {
  await cluster.withRetries(async () => {
    const request = { topicNames: [name], timeoutMs: BROKER_TIMEOUT_MS };
    const result = onlyEntry((await (await cluster.controller()).call(DeleteTopics, request)).responses);
    if (result.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
      throw await cluster.unknownTopicError(name);
    throwIfError(`delete topic ${name}`, result);
  });
  await awaitSpread(cluster, name, false);
}

/** Has the broker make a topic that is missing, as it would for any producer. Kafka says "unknown" whether or not it will. */
export async function autoCreateTopic(cluster: Cluster, name: string): Promise<void> {
  const { topics } = await cluster.withRetries(() => cluster.metadata([name], true));
  const { errorCode } = onlyEntry(topics);
  if (errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION || errorCode === ErrorCode.LEADER_NOT_AVAILABLE)
    await awaitSpread(cluster, name, true);
}
