import type { Node } from '../api/handler.ts';
import type { TopicSpec } from '../config/broker-config.ts';
import { MAX_PARTITIONS_PER_REQUEST, resolveReplicationFactor } from '../config/topic-specs.ts';
import { UserError } from '../host/errors.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode, errorNameOf } from '../protocol/errors.ts';
import { type CreatableTopic, CreateTopics } from '../protocol/messages/create-topics.ts';

/**
 * Creates those of the given topics that do not exist yet, in as many CreateTopics requests as the controller's limit
 * on partitions requires. Throws UserError if the controller refuses one.
 */
export async function createTopics(
  { config, image, controller }: Node,
  specs: readonly TopicSpec[],
): Promise<void> {
  const requests: Init<CreatableTopic>[][] = [];
  let partitionsLeft = 0;
  for (const spec of specs) {
    const { name, partitions = config.get('num.partitions'), config: settings } = spec;
    if (image.topic(name)) continue;
    if (partitions > partitionsLeft) {
      requests.push([]);
      partitionsLeft = MAX_PARTITIONS_PER_REQUEST;
    }
    partitionsLeft -= partitions;
    const configs = Object.entries(settings).map(([key, value]) => ({ name: key, value }));
    requests.at(-1)?.push({
      name,
      numPartitions: partitions,
      replicationFactor: resolveReplicationFactor(spec, image.brokers.size),
      configs,
    });
  }
  for (const topics of requests) {
    const refused = (await controller.forward(CreateTopics, { topics })).topics.find(
      // Another broker of a Kafka cluster may have been configured to create the same topics.
      ({ errorCode }) => errorCode && !(config.quorum && errorCode === ErrorCode.TOPIC_ALREADY_EXISTS),
    );
    if (!refused) continue;
    throw new UserError(
      'OTTLA_BAD_SETTING',
      `Cannot create the topic ${refused.name}: ${refused.errorMessage ?? errorNameOf(refused.errorCode)}`,
    );
  }
}
