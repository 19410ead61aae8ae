/** Settings under which sessions end, followers lag, and segments roll and are deleted, all within a second or so. */
import type { BrokerConfig, TopicSpec } from '../../../src/config/broker-config.ts';
import { resolveConfig } from '../../../src/config/resolve.ts';
import { OFFSETS_TOPIC, SHARE_STATE_TOPIC, TRANSACTIONS_TOPIC } from '../../../src/protocol/topic-name.ts';
import type { Dice } from '../../../compat/harness/dice.ts';
import {
  DEAD_LETTER_TOPIC_SETTINGS,
  DEAD_LETTERS,
  MIN_OFFSETS_SEGMENT_BYTES,
  QUEUE,
} from '../groups/settings.ts';

/**
 * The kinds of crashes that a seed injects. Under the first three, Kafka's protocol promises to keep every committed
 * record.
 *
 * `kills`: any number of killed processes at once, because the OS keeps what they wrote.
 *
 * `one power cut`: with min.insync.replicas=2, no other broker may crash until that one is back in every ISR. Even a
 * kill would remove the other broker from the eligible leader replicas (KIP-966), and the last known leader would be
 * elected, whatever it has lost.
 *
 * `any power cuts`: any number of power cuts, with flush.messages=1.
 *
 * `anything`: any power cuts and unclean elections, under which committed records may be lost.
 */
export type Hazard = 'kills' | 'one power cut' | 'any power cuts' | 'anything';

export function hazardOf(seed: number): Hazard {
  return seed % 11 === 0 ? 'anything' : (['kills', 'one power cut', 'any power cuts'] as const)[seed % 3]!;
}

/** Half of the seeds that promise to keep every committed record also run a share group and a Streams group. */
export const hasGroups = (seed: number): boolean => seed % 4 >= 2 && hazardOf(seed) !== 'anything';

export const TRIMMED = 'trimmed';

export function clusterConfig(
  size: number,
  strict: boolean,
  settings: Record<string, string | number>,
): BrokerConfig {
  const overrides = {
    'broker.heartbeat.interval.ms': 250,
    'broker.session.timeout.ms': 800,
    'replica.fetch.backoff.ms': 150,
    'replica.fetch.wait.max.ms': 300,
    'replica.lag.time.max.ms': 700,
    'transaction.abort.timed.out.transaction.cleanup.interval.ms': 500,
    ...settings,
  };
  return resolveConfig({ brokers: size, strict, dataDir: '/data', overrides });
}

export function brokerSettings(hazard: Hazard, dice: Dice): Record<string, number> {
  return {
    'log.cleaner.backoff.ms': 1500,
    'log.cleaner.min.cleanable.ratio': 0.3,
    'log.index.interval.bytes': dice.pick([1, 150, 4096]),
    'log.initial.task.delay.ms': 500,
    'log.retention.check.interval.ms': 700,
    'log.segment.delete.delay.ms': dice.pick([0, 700]),
    'metadata.log.max.record.bytes.between.snapshots': dice.pick([3000, 1_000_000]),
    'replica.fetch.max.bytes': dice.pick([200, 1 << 20]),
    'replica.high.watermark.checkpoint.interval.ms': dice.pick([700, 5000]),
    ...(hazard === 'any power cuts' && { 'log.flush.interval.messages': 1 }),
  };
}

export function topicSpecs(hazard: Hazard, dice: Dice, withGroups: boolean): TopicSpec[] {
  const minimum = hazard === 'one power cut' ? 2 : dice.pick([1, 2, 2]);
  const spec = (name: string, config: Record<string, string>, sizes = [400, 1000]): TopicSpec => ({
    name,
    partitions: 1,
    replicas: 3,
    config: {
      'internal.segment.bytes': String(dice.pick(sizes)),
      'min.insync.replicas': String(minimum),
      'unclean.leader.election.enable': String(hazard === 'anything'),
      ...config,
    },
  });
  const compacted = { 'cleanup.policy': 'compact' };
  return [
    spec('plain', {}),
    dice.oneIn(3)
      ? spec('compacted', compacted)
      : spec(TRIMMED, dice.oneIn(2) ? { 'retention.bytes': '500' } : {}),
    spec(OFFSETS_TOPIC, compacted, [withGroups ? MIN_OFFSETS_SEGMENT_BYTES : 1000, 100_000]),
    spec(TRANSACTIONS_TOPIC, compacted, [2000, 100_000]),
    ...(withGroups
      ? [
          spec(QUEUE, {}),
          spec(DEAD_LETTERS, DEAD_LETTER_TOPIC_SETTINGS, [100_000]),
          spec(SHARE_STATE_TOPIC, {}, [2000, 100_000]),
        ]
      : []),
  ];
}
