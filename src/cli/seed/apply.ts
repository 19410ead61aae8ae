/** Creates the topics of a seed that do not exist, with their records: all of them, or none. */
import type { Node } from '../../api/handler.ts';
import type { View } from '../../broker/view.ts';
import { MAX_PARTITIONS_PER_REQUEST, replicaCountOf } from '../../config/topic-specs.ts';
import type { Logger } from '../../host/logger.ts';
import { errorNameOf } from '../../protocol/errors.ts';
import { CreateTopics } from '../../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../protocol/messages/delete-topics.ts';
import { appendRecords } from '../../testing/produce.ts';
import { checkRecords, firstExpired, partitionCountOf } from './check.ts';
import type { SeedTopic } from './read.ts';
import { badSeed } from './source.ts';

async function create(node: Node, topics: readonly SeedTopic[], validateOnly: boolean): Promise<void> {
  const wanted = topics.map((topic) => ({
    name: topic.name,
    numPartitions: partitionCountOf(node.config, topic),
    replicationFactor: replicaCountOf(topic, node.image.brokers.size),
    configs: Object.entries(topic.config).map(([name, value]) => ({ name, value })),
  }));
  const reply = await node.controller.forward(CreateTopics, { topics: wanted, validateOnly });
  const refused = reply.topics.find(({ errorCode }) => errorCode);
  if (!refused) return;
  const { place } = topics.find(({ name }) => name === refused.name)!;
  throw badSeed(
    place,
    `Cannot create ${refused.name}: ${refused.errorMessage ?? errorNameOf(refused.errorCode)}`,
  );
}

/** One request makes them all, so that the controller judges them together. */
function checkTotal({ config }: Node, topics: readonly SeedTopic[]): void {
  let total = 0;
  const last = topics.find(
    (topic) => (total += partitionCountOf(config, topic)) > MAX_PARTITIONS_PER_REQUEST,
  );
  if (last)
    throw badSeed(
      last.place,
      `A seed may create ${MAX_PARTITIONS_PER_REQUEST} partitions in all; ask for fewer.`,
    );
}

/** After a failed write. The next start would take a half-filled topic for one that is to be left alone. */
async function undo(node: Node, topics: readonly SeedTopic[], logger: Logger): Promise<void> {
  const existing = (): string[] => topics.map(({ name }) => name).filter((name) => node.image.topic(name));
  await node.controller.forward(DeleteTopics, { topics: existing().map((name) => ({ name })) });
  if (existing().length > 0)
    logger.error(
      { topics: existing() },
      'These topics lack records of the seed; delete them to seed them again',
    );
}

/** Records are judged only here, since a directory's stored settings bear on them. */
export async function applySeed(view: View, seed: readonly SeedTopic[], logger: Logger): Promise<void> {
  const node = view.entry;
  const topics = seed.filter(({ name }) => !node.image.topic(name));
  const kept = seed.map(({ name }) => name).filter((name) => node.image.topic(name));
  const nowMs = node.clock.nowMs();
  checkTotal(node, topics);
  for (const topic of topics) checkRecords(node.config, topic, nowMs);
  if (kept.length > 0) logger.info({ topics: kept }, 'Not seeding topics that exist');
  if (topics.length === 0) return;

  await create(node, topics, true);
  try {
    await create(node, topics, false);
    await view.settled();
    for (const { name, records } of topics) if (records.length > 0) await appendRecords(view, name, records);
  } catch (error) {
    await undo(node, topics, logger);
    throw error;
  }

  const records = topics.reduce((sum, topic) => sum + topic.records.length, 0);
  logger.info({ topics: topics.map(({ name }) => name), records }, 'Seeded');
  for (const topic of topics) {
    const expired = firstExpired(node.config, topic, nowMs);
    if (!expired) continue;
    logger.warn(
      { topic: topic.name, line: expired.place.line },
      'A seeded record is older than retention.ms, so it may soon be deleted; set retention.ms to -1 to keep it',
    );
  }
}
