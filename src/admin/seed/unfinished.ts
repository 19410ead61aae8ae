/**
 * Lets a start find the topics that a killed broker had created for a seed, and had not yet filled.
 *
 * A topic that is to get records is created with a mark among its settings, so that the two are one write to the
 * metadata log. The mark is removed once the records are synced. It is a replication throttle for a broker that cannot
 * exist, which is a legal setting that has no effect, here or in Kafka.
 */
import type { Node } from '../../api/handler.ts';
import type { View } from '../../cluster/view.ts';
import { Operation } from '../../controller/config-edits.ts';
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

/** A seed writes in a partition's first leader epoch, and any broker that has served the topic since has begun another. */
export function holdsOnlySeedRecords(view: View, topic: Topic): boolean {
  return topic.partitions.every((_, index) => {
    const log = view.partition(topic, index)?.log;
    return log && (log.endOffset === 0 || log.epochs.epochAt(log.endOffset - 1) === 0);
  });
}

/** Syncs the topics' records, and then takes the mark away. Throws KafkaError. */
export async function markFinished(view: View, topics: readonly SeedTopic[]): Promise<void> {
  if (topics.length === 0) return;
  const logs = topics
    .flatMap(({ name }) => view.image.topic(name) ?? [])
    .flatMap((topic) => topic.partitions.flatMap((_, index) => view.replicasOf(topic, index)))
    .flatMap(({ log }) => (log.endOffset > 0 ? log : []));
  await inParallel(logs.map((log) => () => log.flush()));
  for (const { failure } of logs) if (failure) throw failure;

  const resources = topics.map(({ name, config: { [MARK_NAME]: value = null } }) => ({
    resourceType: ResourceType.TOPIC,
    resourceName: name,
    configs: [{ name: MARK_NAME, value, configOperation: value === null ? Operation.DELETE : Operation.SET }],
  }));
  const { responses } = await view.entry.controller.forward(IncrementalAlterConfigs, { resources });
  const refused = responses.find(({ errorCode }) => errorCode);
  if (refused) throw new KafkaError(errorNameOf(refused.errorCode), refused.errorMessage ?? undefined);
}
