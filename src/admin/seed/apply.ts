/**
 * Applies a seed: creates its topics that do not exist yet, and writes their records. If any step fails, the new topics
 * are deleted again.
 */
import type { Node } from '../../api/handler.ts';
import type { View } from '../../cluster/view.ts';
import { MAX_PARTITIONS_PER_REQUEST, resolveReplicationFactor } from '../../config/topic-specs.ts';
import type { Logger } from '../../host/logger.ts';
import { errorNameOf } from '../../protocol/errors.ts';
import { CreateTopics } from '../../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../protocol/messages/delete-topics.ts';
import { appendRecords } from '../local/produce.ts';
import type { SeedRegistry } from './encodings.ts';
import { checkRecords, seedTopicSettings, firstExpiredRecord, partitionCount } from './check.ts';
import type { SeedTopic } from './read.ts';
import { badSeed } from './source.ts';
import { holdsOnlySeedRecords, isUnfinished, markFinished, UNFINISHED_MARK } from './unfinished.ts';

async function createTopics(node: Node, topics: readonly SeedTopic[], validateOnly: boolean): Promise<void> {
  const wanted = topics.map((topic) => ({
    name: topic.name,
    numPartitions: partitionCount(node.config, topic),
    replicationFactor: resolveReplicationFactor(topic, node.image.brokers.size),
    configs: Object.entries({
      ...seedTopicSettings(topic),
      ...(topic.records.length > 0 && UNFINISHED_MARK),
    }).map(([name, value]) => ({ name, value })),
  }));
  const response = await node.controller.forward(CreateTopics, { topics: wanted, validateOnly });
  const refused = response.topics.find(({ errorCode }) => errorCode);
  if (!refused) return;
  // A refused topic is not deleted, because a client may have just created it.
  const created = new Set(response.topics.filter(({ errorCode }) => !errorCode).map(({ name }) => name));
  if (!validateOnly)
    await deleteTopics(
      node,
      topics.filter(({ name }) => created.has(name)),
    );
  const { place } = topics.find(({ name }) => name === refused.name)!;
  throw badSeed(
    place,
    `Cannot create ${refused.name}: ${refused.errorMessage ?? errorNameOf(refused.errorCode)}`,
  );
}

/**
 * Checks the total number of partitions of all the topics. One CreateTopics request creates them all, so the limit on
 * the partitions in one request applies to the total.
 */
function checkTotal({ config }: Node, topics: readonly SeedTopic[]): void {
  let total = 0;
  const last = topics.find((topic) => (total += partitionCount(config, topic)) > MAX_PARTITIONS_PER_REQUEST);
  if (last)
    throw badSeed(
      last.place,
      `A seed may create ${MAX_PARTITIONS_PER_REQUEST} partitions in all; use fewer.`,
    );
}

async function deleteTopics(node: Node, topics: readonly SeedTopic[]): Promise<void> {
  const existing = topics.filter(({ name }) => node.image.topic(name)).map(({ name }) => ({ name }));
  if (existing.length > 0) await node.controller.forward(DeleteTopics, { topics: existing });
}

/**
 * Creates the seed's missing topics and writes their records. The records are validated here, and not when the file is
 * read, because the broker's dynamic settings affect which records are valid. The schemas are registered after
 * the last check.
 */
export async function applySeed(
  view: View,
  seed: readonly SeedTopic[],
  logger: Logger,
  registry?: SeedRegistry,
): Promise<void> {
  const node = view.forwardingNode;
  const nowMs = node.clock.nowMs();
  const needsSeeding = ({ name }: SeedTopic): boolean => {
    const topic = node.image.topic(name);
    return !topic || (isUnfinished(node, name) && holdsOnlySeedRecords(view, topic));
  };
  const pending = seed.filter(needsSeeding);
  checkTotal(node, pending);
  await registry?.encode(pending);
  for (const topic of pending) checkRecords(node.config, topic, nowMs);
  // If a topic in `pending` already exists, its seeding was interrupted. The topic is deleted and created again,
  // because the seed file may have changed.
  await deleteTopics(node, pending);

  const topics = pending.filter(({ name }) => !node.image.topic(name));
  const kept = seed.map(({ name }) => name).filter((name) => node.image.topic(name));
  const unfinished = kept.filter((name) => isUnfinished(node, name));
  if (kept.length > 0) logger.info({ topics: kept }, 'Not seeding topics that exist');
  if (unfinished.length > 0)
    logger.warn(
      { topics: unfinished },
      'The seeding of these topics was interrupted, and they may hold other records by now; delete them to seed them again',
    );

  if (topics.length > 0) await createTopics(node, topics, true);
  await registry?.register();
  if (topics.length === 0) return;
  await createTopics(node, topics, false);
  try {
    await view.settled();
    const filled = topics.filter(({ records }) => records.length > 0);
    for (const { name, records } of filled) await appendRecords(view, name, records);
    await markFinished(view, filled);
  } catch (error) {
    await deleteTopics(node, topics);
    throw error;
  }

  const records = topics.reduce((sum, topic) => sum + topic.records.length, 0);
  logger.info({ topics: topics.map(({ name }) => name), records }, 'Seeded');
  for (const topic of topics) {
    const expired = firstExpiredRecord(node.config, topic, nowMs);
    if (!expired) continue;
    logger.warn(
      { topic: topic.name, line: expired.place.line },
      'A seeded record is older than the retention.ms that the seed sets, so it will be deleted; remove that setting to keep it',
    );
  }
}
