/** Resolves, validates and describes the settings of a topic. This is the counterpart of Kafka's `LogConfig`. */
import { KafkaError } from '../protocol/errors.ts';
import type { BrokerConfig } from './broker-config.ts';
import { type Definition, lookUp } from './definition.ts';
import { ConfigSource, type DescribedSetting } from './described-setting.ts';
import { whereSettingBelongs } from './misplaced.ts';
import { BROKER_SYNONYMS, TOPIC_SETTINGS } from './tables/topic.ts';
import { parseValue, renderValue, unmetExpectation } from './values.ts';
import { closestName, quote } from '../host/wording.ts';

export interface TopicConfig {
  cleanupPolicy: string[];
  compact: boolean;
  compressionType: 'producer' | 'uncompressed' | 'gzip' | 'snappy' | 'lz4' | 'zstd';
  compressionGzipLevel: number;
  compressionZstdLevel: number;
  maxMessageBytes: number;
  messageTimestampType: 'CreateTime' | 'LogAppendTime';
  messageTimestampBeforeMaxMs: number;
  messageTimestampAfterMaxMs: number;
  segmentBytes: number;
  segmentMs: number;
  segmentIndexBytes: number;
  indexIntervalBytes: number;
  flushMessages: number;
  flushMs: number;
  fileDeleteDelayMs: number;
  retentionMs: number;
  retentionBytes: number;
  deleteRetentionMs: number;
  minCleanableDirtyRatio: number;
  minCompactionLagMs: number;
  maxCompactionLagMs: number;
  minInSyncReplicas: number;
  uncleanLeaderElection: boolean;
}

type TopicSettingName = keyof typeof TOPIC_SETTINGS;
type TopicValue<Name extends TopicSettingName> = Required<(typeof TOPIC_SETTINGS)[Name]>['parsed'];
type Overrides = ReadonlyMap<string, string>;

/** The minimum of `segment.bytes` before Kafka 4. A directory that Kafka 3 wrote can still hold values this low. */
const OLD_MIN_SEGMENT_BYTES = 14;

/**
 * Returns the default that a topic setting inherits from the broker, and the name of the broker setting that gives it.
 */
function inheritedSetting(broker: BrokerConfig, name: string): { from: string; text: string } | undefined {
  for (const from of lookUp(BROKER_SYNONYMS, name) ?? []) {
    let text = broker.text(from);
    if (text === null) continue;
    if (from.endsWith('.hours')) text = String(Number(text) * 3_600_000);
    if (from.endsWith('.minutes')) text = String(Number(text) * 60_000);
    return { from, text: name === 'retention.ms' && Number(text) < 0 ? '-1' : text };
  }
  return undefined;
}

/**
 * Finds the first broker setting that is valid by its own definition, but would give every topic an invalid default.
 */
export function illegalTopicDefault(broker: BrokerConfig): { name: string; expected: string } | undefined {
  for (const [name, definition] of Object.entries(TOPIC_SETTINGS)) {
    const inherited = inheritedSetting(broker, name);
    if (!inherited) continue;
    const keepsNothing = name === 'retention.ms' && inherited.text === '0';
    const expected = keepsNothing
      ? 'a time above 0, or -1 for no limit'
      : unmetExpectation(definition, inherited.text);
    if (expected !== undefined) return { name: inherited.from, expected };
  }
  return undefined;
}

/** Returns the topic's override of a setting. Returns undefined if there is none, or if the stored value is invalid. */
function overrideText(overrides: Overrides, name: string, definition: Definition): string | undefined {
  const text = overrides.get(name);
  if (text === undefined) return undefined;
  const rule = name === 'segment.bytes' ? { ...definition, min: OLD_MIN_SEGMENT_BYTES } : definition;
  return unmetExpectation(rule, text) === undefined ? renderValue(definition, text) : undefined;
}

function effectiveText(broker: BrokerConfig, overrides: Overrides, name: TopicSettingName): string | null {
  const definition = TOPIC_SETTINGS[name];
  return (
    overrideText(overrides, name, definition) ??
    inheritedSetting(broker, name)?.text ??
    definition.defaultText
  );
}

export function resolveTopicConfig(broker: BrokerConfig, overrides: Overrides): TopicConfig {
  function get<Name extends TopicSettingName>(name: Name): TopicValue<Name> {
    const text = effectiveText(broker, overrides, name);
    return (text === null ? null : parseValue(TOPIC_SETTINGS[name], text)) as TopicValue<Name>;
  }
  const cleanupPolicy = get('cleanup.policy');
  return {
    cleanupPolicy,
    compact: cleanupPolicy.includes('compact'),
    compressionType: get('compression.type') as TopicConfig['compressionType'],
    compressionGzipLevel: get('compression.gzip.level'),
    compressionZstdLevel: get('compression.zstd.level'),
    maxMessageBytes: get('max.message.bytes'),
    messageTimestampType: get('message.timestamp.type') as TopicConfig['messageTimestampType'],
    messageTimestampBeforeMaxMs: get('message.timestamp.before.max.ms'),
    messageTimestampAfterMaxMs: get('message.timestamp.after.max.ms'),
    // Kafka's tests use internal.segment.bytes to get segments smaller than 1 MiB.
    segmentBytes: get('internal.segment.bytes') ?? get('segment.bytes'),
    segmentMs: get('segment.ms'),
    segmentIndexBytes: get('segment.index.bytes'),
    indexIntervalBytes: get('index.interval.bytes'),
    flushMessages: get('flush.messages'),
    flushMs: get('flush.ms'),
    fileDeleteDelayMs: get('file.delete.delay.ms'),
    retentionMs: get('retention.ms'),
    retentionBytes: get('retention.bytes'),
    deleteRetentionMs: get('delete.retention.ms'),
    minCleanableDirtyRatio: get('min.cleanable.dirty.ratio'),
    minInSyncReplicas: get('min.insync.replicas'),
    uncleanLeaderElection: get('unclean.leader.election.enable'),
    minCompactionLagMs: get('min.compaction.lag.ms'),
    maxCompactionLagMs: get('max.compaction.lag.ms'),
  };
}

function unknownTopicSetting(name: string): string {
  const suggestion =
    Object.keys(BROKER_SYNONYMS).find((each) => BROKER_SYNONYMS[each]?.includes(name)) ??
    closestName(name, Object.keys(TOPIC_SETTINGS));
  const fix = suggestion ? `did you mean ${suggestion}?` : whereSettingBelongs(name);
  return `No topic setting is named ${quote(name)}; ${fix ?? 'remove it.'}`;
}

/** Returns a message with the cause and the fix if a topic cannot have these settings, and undefined if it can. */
export function topicConfigProblem(
  broker: BrokerConfig,
  overrides: ReadonlyMap<string, string | null>,
): string | undefined {
  const legal = new Map<string, string>();
  for (const [name, text] of overrides) {
    const definition = lookUp<Definition>(TOPIC_SETTINGS, name);
    if (!definition) return unknownTopicSetting(name);
    if (text === null) return `${name} is null; give it a value, or leave it out.`;
    const expected = unmetExpectation(definition, text);
    if (expected !== undefined) return `${name} cannot be ${quote(text)}; use ${expected}.`;
    legal.set(name, text);
  }
  const text = (name: TopicSettingName): string => effectiveText(broker, legal, name) ?? '';
  const [minLagMs, maxLagMs] = [text('min.compaction.lag.ms'), text('max.compaction.lag.ms')];
  if (BigInt(minLagMs) > BigInt(maxLagMs)) {
    return `min.compaction.lag.ms (${minLagMs}) is above max.compaction.lag.ms (${maxLagMs}); lower the first or raise the second.`;
  }
  if (text('remote.storage.enable') === 'true') {
    return 'This broker has no tiered storage; leave remote.storage.enable false.';
  }
  return undefined;
}

export function validateTopicConfig(
  broker: BrokerConfig,
  overrides: ReadonlyMap<string, string | null>,
): void {
  const problem = topicConfigProblem(broker, overrides);
  if (problem !== undefined) throw new KafkaError('INVALID_CONFIG', problem);
}

export function describeTopicConfig(broker: BrokerConfig, overrides: Overrides): DescribedSetting[] {
  return Object.entries(TOPIC_SETTINGS).flatMap(([name, definition]) => {
    const override = overrideText(overrides, name, definition);
    if (definition.internal && override === undefined) return [];
    const brokerName = BROKER_SYNONYMS[name]?.[0];
    const synonyms = brokerName === undefined ? [] : broker.synonyms(brokerName);
    if (override !== undefined) synonyms.unshift({ name, value: override, source: ConfigSource.TOPIC });
    return {
      name,
      value: effectiveText(broker, overrides, name as TopicSettingName),
      readOnly: false,
      configSource: synonyms[0]?.source ?? ConfigSource.DEFAULT,
      isSensitive: false,
      configType: definition.type,
      synonyms,
    };
  });
}

/**
 * Describes a topic's settings for the CreateTopics response. Unlike DescribeConfigs, that response repeats each value
 * exactly as it was given, and reports a broker setting as the source even if it was set in another unit.
 */
export function describeNewTopicConfig(broker: BrokerConfig, overrides: Overrides): DescribedSetting[] {
  return describeTopicConfig(broker, overrides)
    .map((setting) => {
      const given = overrides.get(setting.name);
      if (given !== undefined) return { ...setting, value: given };
      const inherited = inheritedSetting(broker, setting.name);
      const source = inherited && broker.synonyms(inherited.from)[0]?.source;
      return { ...setting, configSource: source ?? setting.configSource };
    })
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}
