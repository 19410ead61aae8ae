import type { OriginalClient } from '../controller-client/client.ts';
import { COORDINATOR_DEFINITIONS } from '../coordinator/table.ts';
import { ignoreUnreachable } from '../network/channel.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { type CreatableTopic, CreateTopics } from '../protocol/messages/create-topics.ts';
import type { Node } from './handler.ts';

/**
 * The value -1 selects the controller's default. Under Kafka's controllers, a value that is explicitly set on this broker
 * is sent instead.
 */
export function explicitSetting(
  config: Node['config'],
  setting: 'num.partitions' | 'default.replication.factor',
): number {
  return config.quorum && config.isSet(setting) ? config.get(setting) : -1;
}

function creatableTopic(name: string, { config, image }: Node): Init<CreatableTopic> {
  const coordinator = COORDINATOR_DEFINITIONS.find(({ topic }) => topic === name);
  if (!coordinator)
    return {
      name,
      numPartitions: explicitSetting(config, 'num.partitions'),
      replicationFactor: explicitSetting(config, 'default.replication.factor'),
    };
  const prefix = coordinator.settingsPrefix;
  // Kafka's default replication factor of 3 would leave a single broker without groups or transactions, so the factor
  // is capped at the number of brokers. An explicit setting under Kafka's controllers is not capped, because more
  // brokers may be about to join.
  const isUncapped = config.quorum && config.isSet(`${prefix}.replication.factor`);
  const replicationFactor = Math.min(
    config.get(`${prefix}.replication.factor`),
    isUncapped ? Infinity : image.brokers.size,
  );
  const settings = coordinator.topicSettings(config, replicationFactor);
  const configs = Object.entries(settings).map(([key, value]) => ({ name: key, value: String(value) }));
  return { name, numPartitions: config.get(`${prefix}.num.partitions`), replicationFactor, configs };
}

/**
 * Auto-creates topics, like Kafka's AutoTopicCreationManager, and returns the response that `buildResponse` builds. In
 * the dev profile the response is built afterwards, so it includes the new topics. Under `--strict` it is built before
 * they exist, as in Kafka, and the client retries.
 */
export async function autoCreateAndRespond<Response>(
  names: readonly string[],
  node: Node,
  buildResponse: () => Response,
  sender?: OriginalClient,
): Promise<Response> {
  // While there is no active controller, no topic is created, and the client retries by itself. Waiting for an election
  // would block the client's other requests on this connection.
  if (node.controller.isAbsent) return buildResponse();
  const earlyResponse = node.config.policies.awaitsAutoCreation ? undefined : buildResponse();
  const topics = names.map((name) => creatableTopic(name, node));
  const results = await node.controller
    .forward(CreateTopics, { topics }, undefined, sender)
    .catch(ignoreUnreachable);
  const failed = (results?.topics ?? []).filter(
    ({ errorCode }) => errorCode && errorCode !== ErrorCode.TOPIC_ALREADY_EXISTS,
  );
  if (failed[0]) {
    const fields = { topic: failed[0].name, problem: failed[0].errorMessage, others: failed.length - 1 };
    node.logger.warn(fields, 'Could not create a topic on first use');
  }
  return earlyResponse ?? buildResponse();
}
