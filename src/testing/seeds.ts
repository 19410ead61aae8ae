/** The `seed` option and the `seed()` method. This file loads at the first use of either. */
import { readCommitted } from '../admin/local/records.ts';
import { applySeed } from '../admin/seed/apply.ts';
import { checkDefinition } from '../admin/seed/check.ts';
import { objectTree } from '../admin/seed/object-tree.ts';
import { readSeed, readSeedTree, type SeedTopic } from '../admin/seed/read.ts';
import { seedRunningBroker } from '../admin/seed/running.ts';
import type { View } from '../cluster/view.ts';
import { objectEntries, wrongType } from '../config/argument-checks.ts';
import type { BrokerConfig, TopicSpec } from '../config/broker-config.ts';
import { type Logger, silentLogger } from '../host/logger.ts';
import type { Topic } from '../metadata/image.ts';
import type { OffsetBaseline } from './offset-baseline.ts';
import type { SeedResult } from './types.ts';

/** Reads a seed from a file, or from an object. `named` holds the topics of the `topics` option. */
export function readSeedArgument(seed: unknown, named: readonly TopicSpec[] = []): SeedTopic[] {
  if (typeof seed === 'string') return readSeed(seed, named, 'the topics option');
  const expected = 'the path of a seed file, or an object such as { topics: { orders: 3 } }';
  if (seed === undefined) throw wrongType('The seed', seed, expected);
  objectEntries('The seed', seed, expected);
  return readSeedTree(objectTree(seed), named, 'the topics option');
}

/** Checks the seed's topics, and returns the step that applies the seed before any client is served. */
export function prepareSeed(
  seed: readonly SeedTopic[],
  config: BrokerConfig,
  logger: Logger = silentLogger,
): (view: View) => Promise<void> {
  for (const topic of seed) checkDefinition(config, topic);
  return (view) => applySeed(view, seed, logger);
}

/** Seeds a running broker. A topic counts as empty if `records()` would return nothing for it. */
export function seedNow(
  seed: readonly SeedTopic[],
  view: View,
  baseline: OffsetBaseline,
  logger: Logger = silentLogger,
): Promise<SeedResult> {
  const isEmpty = (topic: Topic): boolean =>
    view
      .leaderReplicas(topic)
      .every((each) => readCommitted(each, baseline.startOffset(topic, each)).next().done);
  return seedRunningBroker(view, seed, isEmpty, logger);
}
