/** Changes a topic's settings and its number of partitions, or a group's settings, over the wire. */
import type { ClusterClient } from '../../client/cluster-client.ts';
import { BROKER_TIMEOUT_MS } from '../../client/connection.ts';
import { ClientError, onlyEntry, throwIfError } from '../../client/errors.ts';
import { closestName, count, quote } from '../../host/wording.ts';
import { CreatePartitions } from '../../protocol/messages/create-partitions.ts';
import { IncrementalAlterConfigs } from '../../protocol/messages/incremental-alter-configs.ts';
import { Metadata } from '../../protocol/messages/metadata.ts';
import {
  describeTopicConfigs,
  ownSettings,
  TOPIC_RESOURCE,
  topicConfigsOn,
  waitForBrokers,
} from './topics.ts';

const GROUP_RESOURCE = 32;
const Operation = { SET: 0, DELETE: 1 } as const;

/** The new value of each setting. Null removes a setting from the topic, which then takes the broker's value. */
export type SettingChanges = ReadonlyMap<string, string | null>;

function sendChanges(
  cluster: ClusterClient,
  action: string,
  resource: { resourceType: number; resourceName: string },
  changes: SettingChanges,
): Promise<void> {
  const configs = [...changes].map(([name, value]) => ({
    name,
    value,
    configOperation: value === null ? Operation.DELETE : Operation.SET,
  }));
  const resources = [{ ...resource, configs }];
  return cluster.withRetries(async () => {
    const { responses } = await (await cluster.controller()).call(IncrementalAlterConfigs, { resources });
    throwIfError(action, onlyEntry(responses));
  });
}

/** Applies all the changes or none. The group need not exist, and is not created. */
export function alterGroup(cluster: ClusterClient, group: string, changes: SettingChanges): Promise<void> {
  return sendChanges(
    cluster,
    `alter group ${quote(group)}`,
    { resourceType: GROUP_RESOURCE, resourceName: group },
    changes,
  );
}

/** Applies all the changes or none, and waits until the brokers show them. */
export async function alterSettings(
  cluster: ClusterClient,
  topic: string,
  changes: SettingChanges,
): Promise<void> {
  await sendChanges(
    cluster,
    `alter topic ${topic}`,
    { resourceType: TOPIC_RESOURCE, resourceName: topic },
    changes,
  );
  // A broker shows a value as it has parsed it, so `1.0` stands for `1`, and `a,b` for `a, b`.
  const parsed = (text: string | null | undefined): unknown =>
    text && (Number.isNaN(Number(text)) ? text.toLowerCase().replaceAll(' ', '') : Number(text));
  await waitForBrokers(cluster, async (broker) => {
    const shown = await topicConfigsOn(broker, topic);
    const own = ownSettings(shown);
    return (
      shown.length === 0 || [...changes].every(([name, value]) => parsed(own[name] ?? null) === parsed(value))
    );
  });
}

function addPartitions(
  cluster: ClusterClient,
  name: string,
  total: number,
  validateOnly: boolean,
): Promise<void> {
  const topics = [{ name, count: total, assignments: null }];
  return cluster.withRetries(async () => {
    const request = { topics, validateOnly, timeoutMs: BROKER_TIMEOUT_MS };
    const { results } = await (await cluster.controller()).call(CreatePartitions, request);
    throwIfError(`add partitions to ${name}`, onlyEntry(results));
  });
}

/**
 * Returns the number of partitions that the topic had before. The partitions are validated first and added last, so a
 * mistake in either part changes nothing.
 */
export async function alterTopic(
  cluster: ClusterClient,
  topic: string,
  changes: SettingChanges,
  partitions: number | undefined,
): Promise<number> {
  const before = (await cluster.withRetries(() => cluster.topic(topic))).partitions.length;
  const total = partitions ?? before;
  if (total < before) {
    const problem = `Topic ${topic} has ${count(before, 'partition')}, and Kafka cannot remove one`;
    throw new ClientError('too-few-partitions', problem);
  }
  // Kafka would accept the removal of a misspelt setting, and the user would believe that it has worked.
  const known = (await describeTopicConfigs(cluster, topic)).map(({ name }) => name);
  for (const [name, value] of changes) {
    if (value === null && known.length > 0 && !known.includes(name))
      throw new ClientError(
        'unknown-setting',
        `A topic has no setting ${quote(name)}`,
        closestName(name, known),
      );
  }
  if (total > before) await addPartitions(cluster, topic, total, true);
  if (changes.size > 0) await alterSettings(cluster, topic, changes);
  if (total === before) return before;
  await addPartitions(cluster, topic, total, false);
  await waitForBrokers(cluster, async (broker) => {
    const { topics } = await broker.call(Metadata, {
      topics: [{ name: topic }],
      allowAutoTopicCreation: false,
    });
    return onlyEntry(topics).partitions.length >= total;
  });
  return before;
}
