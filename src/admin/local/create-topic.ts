import type { View } from '../../cluster/view.ts';
import type { TopicSpec } from '../../config/broker-config.ts';
import { checkTopic, resolveReplicationFactor } from '../../config/topic-specs.ts';
import { UserError } from '../../host/errors.ts';
import { escapeControls } from '../../host/wording.ts';
import { ErrorCode, errorNameOf } from '../../protocol/errors.ts';
import { CreateTopics } from '../../protocol/messages/create-topics.ts';

/** Creates a topic, and resolves once every connected node serves it. Throws UserError, also if the topic exists. */
export async function createTopic(view: View, spec: TopicSpec): Promise<void> {
  const { config, controller, image } = view.forwardingNode;
  checkTopic(config, spec);
  const { name } = spec;
  const { topics } = await controller.forward(CreateTopics, {
    topics: [
      {
        name,
        numPartitions: spec.partitions ?? config.get('num.partitions'),
        replicationFactor: resolveReplicationFactor(spec, image.brokers.size),
        configs: Object.entries(spec.config).map(([key, value]) => ({ name: key, value })),
      },
    ],
  });
  const { errorCode, errorMessage } = topics[0]!;
  if (errorCode === ErrorCode.TOPIC_ALREADY_EXISTS)
    throw new UserError(
      'OTTLA_TOPIC_EXISTS',
      `Topic ${name} exists already; use another name, or purge it. If a client auto-created it, create it before that client starts.`,
    );
  if (errorCode)
    throw new UserError(
      'OTTLA_REFUSED',
      `Cannot create the topic ${name}: ${escapeControls(errorMessage ?? errorNameOf(errorCode))}`,
    );
  await view.settled();
}
