/** Creates the topics of a seed that do not exist, with their records: all of them, or none. */
import type { Node } from '../../api/handler.ts';
import type { View } from '../../cluster/view.ts';
import { MAX_PARTITIONS_PER_REQUEST, replicaCountOf } from '../../config/topic-specs.ts';
import type { Logger } from '../../host/logger.ts';
import { errorNameOf } from '../../protocol/errors.ts';
import { CreateTopics } from '../../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../protocol/messages/delete-topics.ts';
import { appendRecords } from '../produce.ts';
import { checkRecords, configOf, firstExpired, partitionCountOf } from './check.ts';
import type { SeedTopic } from './read.ts';
import { badSeed } from './source.ts';
import { holdsOnlySeedRecords, isUnfinished, markFinished, UNFINISHED_MARK } from './unfinished.ts';

async function create(node: Node, topics: readonly SeedTopic[], validateOnly: boolean): Promise<void> {
  const wanted = topics.map((topic) => ({
    name: topic.name,
    numPartitions: partitionCountOf(node.config, topic),
    replicationFactor: replicaCountOf(topic, node.image.brokers.size),
    configs: Object.entries({ ...configOf(topic), ...(topic.records.length > 0 && UNFINISHED_MARK) }).map(
      ([name, value]) => ({ name, value }),
    ),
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

async function deleteTopics(node: Node, topics: readonly SeedTopic[]): Promise<void> {
  const existing = topics.filter(({ name }) => node.image.topic(name)).map(({ name }) => ({ name }));
  if (existing.length > 0) await node.controller.forward(DeleteTopics, { topics: existing });
}

/** Records are judged only here, since a directory's stored settings bear on them. */
export async function applySeed(view: View, seed: readonly SeedTopic[], logger: Logger): Promise<void> {
  const node = view.entry;
  const nowMs = node.clock.nowMs();
  const isDue = ({ name }: SeedTopic): boolean => {
    const topic = node.image.topic(name);
    return !topic || (isUnfinished(node, name) && holdsOnlySeedRecords(view, topic));
  };
  const due = seed.filter(isDue);
  checkTotal(node, due);
  for (const topic of due) checkRecords(node.config, topic, nowMs);
  // Those that exist are unfinished. They are made anew, since the seed may have changed meanwhile.
  await deleteTopics(node, due);

  const topics = due.filter(({ name }) => !node.image.topic(name));
  const kept = seed.map(({ name }) => name).filter((name) => node.image.topic(name));
  const unfinished = kept.filter((name) => isUnfinished(node, name));
  if (kept.length > 0) logger.info({ topics: kept }, 'Not seeding topics that exist');
  if (unfinished.length > 0)
    logger.warn(
      { topics: unfinished },
      'The seeding of these topics was cut off, and they may hold other records by now; delete them to seed them again',
    );
  if (topics.length === 0) return;

  await create(node, topics, true);
  try {
    await create(node, topics, false);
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
    const expired = firstExpired(node.config, topic, nowMs);
    if (!expired) continue;
    logger.warn(
      { topic: topic.name, line: expired.place.line },
      'A seeded record is older than the retention.ms that the seed sets, so it will be deleted; remove that setting to keep it',
    );
  }
}
