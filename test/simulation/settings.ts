/** Settings under which segments roll, expire and are compacted within a few requests. */
import type { BrokerConfig } from '../../src/config/broker-config.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { OFFSETS_TOPIC } from '../../src/protocol/topic-name.ts';
import type { Dice } from '../../compat/harness/dice.ts';
import { GROUP_BROKER_SETTINGS, MIN_OFFSETS_SEGMENT_BYTES } from './groups/settings.ts';
import type { Model } from './model.ts';
import type { Settings } from './partition-model.ts';

export const FLUSH_MS = 300;

export function brokerConfig(dice: Dice, isSynced: boolean, hasGroups = false): BrokerConfig {
  const overrides = {
    'log.cleaner.backoff.ms': 400,
    'log.cleaner.min.cleanable.ratio': 0.1,
    'log.flush.offset.checkpoint.interval.ms': dice.pick([300, 2000, 60_000]),
    'log.index.interval.bytes': dice.pick([1, 150, 4096]),
    'log.retention.check.interval.ms': 500,
    'log.segment.delete.delay.ms': dice.pick([0, 700]),
    'metadata.log.max.record.bytes.between.snapshots': dice.pick([500, 1500, 4000]),
    'transaction.abort.timed.out.transaction.cleanup.interval.ms': 300,
    ...(isSynced && { 'log.flush.interval.messages': 1 }),
    ...(hasGroups && GROUP_BROKER_SETTINGS),
  };
  return resolveConfig({ dataDir: '/data', overrides });
}

const FLUSHING: Settings[] = [
  {},
  {},
  { 'flush.messages': '1' },
  { 'flush.messages': '1' },
  { 'flush.messages': '5' },
  { 'flush.ms': String(FLUSH_MS) },
];

const COMPACTED = { 'cleanup.policy': 'compact', 'delete.retention.ms': '1000' };

const CLEANING: Settings[] = [
  {},
  { 'retention.ms': '2000' },
  { 'retention.bytes': '700' },
  COMPACTED,
  COMPACTED,
  { ...COMPACTED, 'cleanup.policy': 'compact,delete', 'retention.ms': '4000' },
];

export function transactionalTopicSettings(isCompacted: boolean, dice: Dice): Settings {
  return {
    'internal.segment.bytes': String(dice.pick([400, 700, 1500])),
    ...(isCompacted
      ? COMPACTED
      : dice.pick<Settings>([{}, { 'retention.ms': '2000' }, { 'retention.bytes': '1500' }])),
  };
}

export function topicSettings(
  name: string,
  dice: Dice,
  { isSynced, hasGroups }: Pick<Model, 'isSynced' | 'hasGroups'>,
): Settings {
  return {
    'internal.segment.bytes': String(dice.pick([400, 700, 1500])),
    ...(hasGroups &&
      name === OFFSETS_TOPIC && { 'internal.segment.bytes': String(MIN_OFFSETS_SEGMENT_BYTES) }),
    ...(dice.oneIn(3) && { 'segment.ms': '800' }),
    ...(isSynced ? { 'flush.messages': '1' } : dice.pick(FLUSHING)),
    ...(name === OFFSETS_TOPIC ? COMPACTED : dice.pick(CLEANING)),
  };
}
