import { expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import {
  describeTopicConfig,
  resolveTopicConfig,
  validateTopicConfig,
} from '../../src/config/topic-config.ts';
import { fileOf } from './refusal.ts';

const plain = resolveConfig({});

test("a topic starts with Kafka's defaults", () => {
  expect(resolveTopicConfig(plain, new Map())).toEqual({
    cleanupPolicy: ['delete'],
    compact: false,
    compressionType: 'producer',
    compressionGzipLevel: -1,
    compressionZstdLevel: 3,
    maxMessageBytes: 1_048_588,
    messageTimestampType: 'CreateTime',
    messageTimestampBeforeMaxMs: 2 ** 63,
    messageTimestampAfterMaxMs: 3_600_000,
    deleteRetentionMs: 86_400_000,
    minCleanableDirtyRatio: 0.5,
    minCompactionLagMs: 0,
    maxCompactionLagMs: 2 ** 63,
    segmentBytes: 2 ** 30,
    segmentMs: 604_800_000,
    segmentIndexBytes: 10_485_760,
    indexIntervalBytes: 4096,
    flushMessages: 2 ** 63,
    flushMs: 2 ** 63,
    fileDeleteDelayMs: 60_000,
    retentionMs: 604_800_000,
    minInSyncReplicas: 1,
    uncleanLeaderElection: false,
    retentionBytes: -1,
  });
});

test("the topic's value outranks the broker's, and a finer unit a coarser one", () => {
  const retentionMs = (broker: Record<string, number>, topic = {}) =>
    resolveTopicConfig(resolveConfig({ overrides: broker }), fileOf(topic)).retentionMs;
  expect(retentionMs({ 'log.retention.hours': 2 })).toBe(7_200_000);
  expect(retentionMs({ 'log.retention.hours': -1 })).toBe(-1);
  expect(retentionMs({ 'log.retention.hours': 2, 'log.retention.minutes': 1 })).toBe(60_000);
  expect(retentionMs({ 'log.retention.minutes': 1, 'log.retention.ms': 5 })).toBe(5);
  expect(retentionMs({ 'log.retention.ms': 5 }, { 'retention.ms': '6' })).toBe(6);
});

test('what another release stored is used if it can be, and else passed over', () => {
  const stored = fileOf({ 'message.format.version': '2.8', 'segment.ms': 'soon', 'segment.bytes': '1024' });
  expect(resolveTopicConfig(plain, stored)).toMatchObject({ segmentMs: 604_800_000, segmentBytes: 1024 });
  expect(describeTopicConfig(plain, stored).filter(({ configSource }) => configSource === 1)).toMatchObject([
    { name: 'segment.bytes' },
  ]);
});

// Kafka 4.4.0 gave these verdicts in CreateTopics.
test.each([
  ['cleanup.policy', '', ''],
  ['cleanup.policy', ' compact , delete ', 'compact,delete'],
  ['cleanup.policy', 'delete,delete', 'delete'],
  ['retention.ms', ' +5 ', '5'],
  ['retention.ms', '9223372036854775807', '9223372036854775807'],
  ['retention.bytes', '-7', '-7'],
  ['preallocate', 'TRUE', 'true'],
  ['compression.type', ' gzip ', 'gzip'],
  ['min.cleanable.dirty.ratio', '1', '1.0'],
  ['min.cleanable.dirty.ratio', '.5f', '0.5'],
  ['min.cleanable.dirty.ratio', 'NaN', 'NaN'],
  ['min.insync.replicas', '3', '3'],
  ['internal.segment.bytes', '100', '100'],
  ['leader.replication.throttled.replicas', '*', '*'],
  ['leader.replication.throttled.replicas', '0:1, 1:1', '0:1,1:1'],
])('%s=%j is accepted, and described as %j', (name, text, value) => {
  const overrides = new Map([[name, text]]);
  validateTopicConfig(plain, overrides);
  expect(describeTopicConfig(plain, overrides).find((each) => each.name === name)).toMatchObject({
    value,
    configSource: 1,
  });
});

test.each([
  ['cleanup.policy', 'delete,'],
  ['cleanup.policy', 'Compact'],
  ['retention.ms', ''],
  ['retention.ms', '1.0'],
  ['retention.ms', '9223372036854775808'],
  ['segment.bytes', '1048575'],
  ['segment.ms', null],
  ['compression.gzip.level', '0'],
  ['leader.replication.throttled.replicas', '0:1,*'],
  ['remote.storage.enable', 'true'],
  ['message.format.version', '2.8'],
  ['toString', '1'],
])('%s=%j is refused', (name, text) => {
  expect(() => validateTopicConfig(plain, new Map([[name, text]]))).toThrow(
    expect.objectContaining({ code: 40, message: expect.stringContaining(name) }),
  );
});

test("the compaction lags are compared with the broker's too", () => {
  const broker = resolveConfig({ overrides: { 'log.cleaner.max.compaction.lag.ms': 10 } });
  expect(() => validateTopicConfig(broker, fileOf({ 'min.compaction.lag.ms': '11' }))).toThrow(/above/);
});

test("a broker's name for a topic setting gets a hint", () => {
  expect(() => validateTopicConfig(plain, fileOf({ 'log.retention.hours': '1' }))).toThrow(
    /did you mean retention\.ms\?/,
  );
});

test('a description lists the synonyms that Kafka lists', () => {
  const broker = resolveConfig({ overrides: { 'log.roll.hours': 2, 'message.max.bytes': 99 } });
  const described = describeTopicConfig(broker, fileOf({ 'max.message.bytes': '7' }));
  const named = (name: string) => described.find((each) => each.name === name);
  expect(described).toHaveLength(37);
  expect(named('segment.ms')).toMatchObject({ value: '7200000', configSource: 5, synonyms: [] });
  expect(named('max.message.bytes')?.synonyms).toEqual([
    { name: 'max.message.bytes', value: '7', source: 1 },
    { name: 'message.max.bytes', value: '99', source: 4 },
    { name: 'message.max.bytes', value: '1048588', source: 5 },
  ]);
});
