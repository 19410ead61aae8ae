import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { type CreatableTopic, CreateTopics } from '../protocol/messages/create-topics.ts';
import { isInternalTopic, OFFSETS_TOPIC } from '../protocol/topic-name.ts';
import type { Node } from './handler.ts';

function specOf(name: string, { config, image }: Node): Init<CreatableTopic> {
  if (name !== OFFSETS_TOPIC) return { name, numPartitions: -1, replicationFactor: -1 };
  return {
    name,
    numPartitions: config.get('offsets.topic.num.partitions'),
    // Kafka asks for 3, and so has no groups on one node.
    replicationFactor: Math.min(config.get('offsets.topic.replication.factor'), image.liveBrokers().length),
    configs: [
      { name: 'compression.type', value: 'producer' },
      { name: 'cleanup.policy', value: 'compact' },
      { name: 'segment.bytes', value: String(config.get('offsets.topic.segment.bytes')) },
    ],
  };
}

/**
 * Creates the topics that a request has asked about, and then makes its reply. In the dev profile that reply has
 * them. Under `--strict` it is the reply from before they existed, as Kafka's is, and the client asks again.
 */
export async function afterAutoCreation<Reply>(
  names: readonly string[],
  node: Node,
  reply: () => Reply,
): Promise<Reply> {
  const early = node.config.strict ? reply() : undefined;
  // The other internal topics belong to coordinators that this broker lacks.
  const topics = names
    .filter((name) => name === OFFSETS_TOPIC || !isInternalTopic(name))
    .map((name) => specOf(name, node));
  const results = await node.controller.forward(CreateTopics, { topics });
  const failed = results.topics.filter(
    ({ errorCode }) => errorCode && errorCode !== ErrorCode.TOPIC_ALREADY_EXISTS,
  );
  if (failed[0]) {
    const fields = { topic: failed[0].name, problem: failed[0].errorMessage, others: failed.length - 1 };
    node.logger.warn(fields, 'Could not create a topic on first use');
  }
  return early ?? reply();
}
