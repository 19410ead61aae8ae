import type { Sender } from '../controller-client/client.ts';
import { unanswered } from '../network/channel.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { type CreatableTopic, CreateTopics } from '../protocol/messages/create-topics.ts';
import { isInternalTopic, OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import type { Node } from './handler.ts';

/** Undefined for the topic of a coordinator that this broker lacks. */
function specOf(name: string, { config, image }: Node): Init<CreatableTopic> | undefined {
  // Kafka's controllers have defaults of their own, which a broker's outrank if it has any.
  const own = (setting: 'num.partitions' | 'default.replication.factor'): number =>
    config.quorum && config.isSet(setting) ? config.get(setting) : -1;
  if (!isInternalTopic(name))
    return {
      name,
      numPartitions: own('num.partitions'),
      replicationFactor: own('default.replication.factor'),
    };
  if (name !== OFFSETS_TOPIC && name !== TRANSACTIONS_TOPIC) return undefined;
  const prefix = name === OFFSETS_TOPIC ? 'offsets.topic' : 'transaction.state.log';
  // Kafka asks for 3, and so has no groups or transactions on one node. In its clusters, more brokers may be on the way.
  const isBinding = config.quorum && config.isSet(`${prefix}.replication.factor`);
  const replicationFactor = Math.min(
    config.get(`${prefix}.replication.factor`),
    isBinding ? Infinity : image.brokers.size,
  );
  const settings = {
    'cleanup.policy': 'compact',
    'compression.type': name === OFFSETS_TOPIC ? 'producer' : 'uncompressed',
    'segment.bytes': config.get(`${prefix}.segment.bytes`),
    ...(name === TRANSACTIONS_TOPIC && {
      'min.insync.replicas': Math.min(config.get('transaction.state.log.min.isr'), replicationFactor),
      'unclean.leader.election.enable': false,
    }),
  };
  const configs = Object.entries(settings).map(([key, value]) => ({ name: key, value: String(value) }));
  return { name, numPartitions: config.get(`${prefix}.num.partitions`), replicationFactor, configs };
}

/**
 * Creates the topics that a request has asked about, and then makes its reply. In the dev profile that reply has
 * them. Under `--strict` it is the reply from before they existed, as Kafka's is, and the client asks again.
 */
export async function afterAutoCreation<Reply>(
  names: readonly string[],
  node: Node,
  reply: () => Reply,
  sender?: Sender,
): Promise<Reply> {
  // The client asks again by itself, and a wait here would hold up its writes and reads on the same connection.
  if (node.controller.isAbsent) return reply();
  const early = node.config.policies.awaitsAutoCreation ? undefined : reply();
  const topics = names.flatMap((name) => specOf(name, node) ?? []);
  const results = await node.controller
    .forward(CreateTopics, { topics }, undefined, sender)
    .catch(unanswered);
  const failed = (results?.topics ?? []).filter(
    ({ errorCode }) => errorCode && errorCode !== ErrorCode.TOPIC_ALREADY_EXISTS,
  );
  if (failed[0]) {
    const fields = { topic: failed[0].name, problem: failed[0].errorMessage, others: failed.length - 1 };
    node.logger.warn(fields, 'Could not create a topic on first use');
  }
  return early ?? reply();
}
