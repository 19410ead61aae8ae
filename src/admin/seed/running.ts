/**
 * Applies a seed to a broker that already serves clients. There, a topic often exists before it is seeded: the test
 * has named it in `topics`, a client has auto-created it, or it has been purged. So empty topics are filled too.
 */
import { isDeepStrictEqual } from 'node:util';
import { throwOnOutage, type View } from '../../cluster/view.ts';
import { resolveTopicConfig } from '../../config/topic-config.ts';
import type { Logger } from '../../host/logger.ts';
import { count } from '../../host/wording.ts';
import { ResourceType, type Topic } from '../../metadata/image.ts';
import { appendRecords } from '../local/produce.ts';
import { applySeed } from './apply.ts';
import { checkDefinition, checkRecords, firstExpiredRecord } from './check.ts';
import type { SeedRegistry } from './encodings.ts';
import type { SeedTopic } from './read.ts';
import { badSeed } from './source.ts';

/** Throws unless the existing topic is as the seed describes it, and would take and keep the seed's records. */
function checkFits(view: View, wanted: SeedTopic, topic: Topic): void {
  const { config, clock } = view.forwardingNode;
  const { name, partitions } = topic;
  const fix = 'seed it before anything else creates it, or make the two agree';
  if ((wanted.partitions ?? partitions.length) !== partitions.length)
    throw badSeed(
      wanted.place,
      `${name} exists with ${count(partitions.length, 'partition')}, and not ${wanted.partitions}; ${fix}.`,
    );
  const settings = view.image.configs(ResourceType.TOPIC, name);
  const rules = resolveTopicConfig(config, settings);
  for (const [setting, value] of Object.entries(wanted.config)) {
    const changed = resolveTopicConfig(config, new Map(settings).set(setting, value));
    if (!isDeepStrictEqual(changed, rules))
      throw badSeed(
        wanted.settingPlaces.get(setting) ?? wanted.place,
        `${name} exists with another ${setting}; ${fix}.`,
      );
  }
  const actual = {
    ...wanted,
    partitions: partitions.length,
    config: { 'retention.ms': String(rules.retentionMs), ...Object.fromEntries(settings) },
  };
  checkRecords(config, actual, clock.nowMs());
  const expired = firstExpiredRecord(config, actual, clock.nowMs());
  if (expired)
    throw badSeed(
      expired.place,
      `This record is older than the retention.ms of ${name}, so it would be deleted; create the topic with retention.ms -1.`,
    );
  throwOnOutage(partitions.map((_, index) => view.writeOutage(topic, index)));
}

/** Creates the seed's missing topics, and fills those and the empty ones. Every check comes before the first change. */
export async function seedRunningBroker(
  view: View,
  seed: readonly SeedTopic[],
  isEmpty: (topic: Topic) => boolean,
  logger: Logger,
  registry?: SeedRegistry,
): Promise<{ seeded: string[]; skipped: string[] }> {
  const [missing, empty, skipped]: [SeedTopic[], SeedTopic[], string[]] = [[], [], []];
  for (const wanted of seed) {
    checkDefinition(view.forwardingNode.config, wanted);
    const topic = view.image.topic(wanted.name);
    if (topic) throwOnOutage(view.outages(topic));
    if (!topic) missing.push(wanted);
    else if (!isEmpty(topic)) skipped.push(wanted.name);
    else {
      await registry?.encode([wanted]);
      checkFits(view, wanted, topic);
      empty.push(wanted);
    }
  }
  await applySeed(view, missing, logger, registry);
  for (const { name, records } of empty) await appendRecords(view, name, records);
  const skippedNames = new Set(skipped);
  return { seeded: seed.map(({ name }) => name).filter((name) => !skippedNames.has(name)), skipped };
}
