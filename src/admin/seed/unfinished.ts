/**
 * Lets the broker find, at start-up, the topics whose seeding was interrupted by a crash.
 *
 * A topic that will get records is created with a marker among its settings, so the topic and the marker are one write
 * to the metadata log. The marker is removed once the records are synced to disk. It is a replication throttle for a
 * broker id that cannot exist, which is a valid setting that has no effect in Ottla or in Kafka.
 */
import type { Node } from '../../api/handler.ts';
import type { View } from '../../cluster/view.ts';
import { AlterConfigOp } from '../../controller/config-edits.ts';
import { inParallel } from '../../host/parallel.ts';
import { ResourceType, type Topic } from '../../metadata/image.ts';
import { errorNameOf, KafkaError } from '../../protocol/errors.ts';
import { IncrementalAlterConfigs } from '../../protocol/messages/incremental-alter-configs.ts';
import type { SeedTopic } from './read.ts';

const MARK_NAME = 'leader.replication.throttled.replicas';
const MARK_VALUE = '0:2147483647';

export const UNFINISHED_MARK = { [MARK_NAME]: MARK_VALUE };

export function isUnfinished({ image }: Node, name: string): boolean {
  return image.configs(ResourceType.TOPIC, name).get(MARK_NAME) === MARK_VALUE;
}

/**
 * Whether it is certain that no client has written to the topic. A seed writes in leader epoch 0, and clients write
 * only in later epochs. So the last record of each partition must be from epoch 0.
 */
export function holdsOnlySeedRecords(view: View, topic: Topic): boolean {
  return topic.partitions.every((_, index) => {
    const log = view.partition(topic, index)?.log;
    return log && (log.endOffset === 0 || log.epochs.epochAt(log.endOffset - 1) === 0);
  });
}

/** Syncs the topics' records to disk, and then removes the marker. Throws a KafkaError if either step fails. */
export async function markFinished(view: View, topics: readonly SeedTopic[]): Promise<void> {
  if (topics.length === 0) return;
  const logs = topics
    .flatMap(({ name }) => view.image.topic(name) ?? [])
    .flatMap((topic) => topic.partitions.flatMap((_, index) => view.allReplicas(topic, index)))
    .flatMap(({ log }) => (log.endOffset > 0 ? log : []));
  await inParallel(logs.map((log) => () => log.flush()));
  for (const { failure } of logs) if (failure) throw failure;

  const resources = topics.map(({ name, config: { [MARK_NAME]: value = null } }) => ({
    resourceType: ResourceType.TOPIC,
    resourceName: name,
    configs: [
      { name: MARK_NAME, value, configOperation: value === null ? AlterConfigOp.DELETE : AlterConfigOp.SET },
    ],
  }));
  const { responses } = await view.forwardingNode.controller.forward(IncrementalAlterConfigs, { resources });
  const refused = responses.find(({ errorCode }) => errorCode);
  if (refused) throw new KafkaError(errorNameOf(refused.errorCode), refused.errorMessage ?? undefined);
}
