/** The `seed` option and the `seed()` method. This file loads at the first use of either. */
import { readCommitted } from '../admin/local/records.ts';
import { applySeed } from '../admin/seed/apply.ts';
import { checkDefinition } from '../admin/seed/check.ts';
import type { SeedRegistry } from '../admin/seed/encodings.ts';
import { checkGroups, seedGroups } from '../admin/seed/groups.ts';
import { objectTree } from '../admin/seed/object-tree.ts';
import { type ParsedSeed, readSeed, readSeedTree } from '../admin/seed/read.ts';
import { seedRunningBroker } from '../admin/seed/running.ts';
import type { View } from '../cluster/view.ts';
import { objectEntries, wrongType } from '../config/argument-checks.ts';
import type { BrokerConfig, TopicSpec } from '../config/broker-config.ts';
import { type Logger, silentLogger } from '../host/logger.ts';
import type { Topic } from '../metadata/image.ts';
import type { Registry } from '../registry/registry.ts';
import type { OffsetBaseline } from './offset-baseline.ts';
import type { SeedResult } from './types.ts';

/** A seed that has come in an HTTP request. Unlike an object from the user's own program, it may name no file. */
export class RequestSeed {
  readonly content: object;

  constructor(content: object) {
    this.content = content;
  }
}

/** Reads a seed from a file, or from an object. `named` holds the topics of the `topics` option. */
export function readSeedArgument(seed: unknown, named: readonly TopicSpec[] = []): ParsedSeed {
  if (seed instanceof RequestSeed) return readSeedTree(objectTree(seed.content), {});
  if (typeof seed === 'string') return readSeed(seed, named, 'the topics option');
  const expected = 'the path of a seed file, or an object such as { topics: { orders: 3 } }';
  if (seed === undefined) throw wrongType('The seed', seed, expected);
  objectEntries('The seed', seed, expected);
  return readSeedTree(objectTree(seed), {
    directory: '.',
    namedElsewhere: named,
    otherSource: 'the topics option',
  });
}

/** A seed without schemas loads nothing of the registry. */
async function rehearse(
  { subjects, topics }: ParsedSeed,
  openRegistry: () => Promise<Registry>,
): Promise<SeedRegistry | undefined> {
  const encodes = topics.some(({ records }) => records.some(({ toEncode }) => toEncode.length > 0));
  if (subjects.length === 0 && !encodes) return undefined;
  return (await import('../registry/seeding.ts')).rehearseSeed(await openRegistry(), subjects);
}

/** Checks the seed's topics, and returns the step that applies the seed before any client is served. */
export function prepareSeed(
  seed: ParsedSeed,
  config: BrokerConfig,
  logger: Logger = silentLogger,
): (view: View) => Promise<void> {
  for (const topic of seed.topics) checkDefinition(config, topic);
  checkGroups(config, seed.groups);
  return async (view) => {
    const openRegistry = async (): Promise<Registry> =>
      new (await import('../registry/registry.ts')).Registry(() => view, logger, config.defaultCompatibility);
    await applySeed(view, seed.topics, logger, await rehearse(seed, openRegistry));
    await seedGroups(view, seed.groups);
  };
}

/** Seeds a running broker. A topic counts as empty if `records()` would return nothing for it. */
export async function seedNow(
  seed: ParsedSeed,
  view: View,
  openRegistry: () => Promise<Registry>,
  baseline: OffsetBaseline,
  logger: Logger = silentLogger,
): Promise<SeedResult> {
  const isEmpty = (topic: Topic): boolean =>
    view
      .leaderReplicas(topic)
      .every((each) => readCommitted(each, baseline.startOffset(topic, each)).next().done);
  checkGroups(view.forwardingNode.config, seed.groups);
  const result = await seedRunningBroker(
    view,
    seed.topics,
    isEmpty,
    logger,
    await rehearse(seed, openRegistry),
  );
  await seedGroups(view, seed.groups);
  return result;
}
