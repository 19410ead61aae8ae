import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { brokerDefinitions } from '../../src/config/broker-settings.ts';
import type { ConfigInput } from '../../src/config/input.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { fileOf, refusalOf } from './refusal.ts';

test('with nothing set, it is a quiet broker on loopback with typed defaults', () => {
  const config = resolveConfig({});
  expect(config).toMatchObject({
    strict: false,
    nodeId: undefined,
    clusterId: undefined,
    logDirs: [path.resolve('ottla-data')],
    listeners: [{ name: 'PLAINTEXT', host: 'localhost', port: 9092, advertisedHost: undefined }],
    topics: [],
    warnings: [],
  });
  expect(config.get('num.partitions')).toBe(1);
  expect(config.get('auto.create.topics.enable')).toBe(true);
  expect(config.get('broker.rack')).toBeNull();
  expect(config.get('log.cleanup.policy')).toEqual(['delete']);
  expect(config.get('log.flush.interval.messages')).toBe(2 ** 63);
});

test('each source outranks the next', () => {
  const input: ConfigInput = {
    dataDir: 'flag',
    overrides: { 'log.dirs': 'override' },
    environment: { KAFKA_CFG_LOG_DIRS: 'bitnami', KAFKA_LOG_DIRS: 'variable' },
    file: fileOf({ 'log.dirs': 'one, two', 'log.dir': 'single' }),
  };
  const winner = () =>
    resolveConfig(input)
      .logDirs.map((directory) => path.basename(directory))
      .join();
  expect(winner()).toBe('flag');
  delete input.dataDir;
  expect(winner()).toBe('override');
  delete input.overrides;
  expect(winner()).toBe('bitnami');
  delete input.environment?.KAFKA_CFG_LOG_DIRS;
  expect(winner()).toBe('variable');
  delete input.environment;
  expect(winner()).toBe('one,two');
  input.file?.delete('log.dirs');
  expect(winner()).toBe('single');
});

test('the dev profile yields to strict and to a setting', () => {
  const name = 'group.initial.rebalance.delay.ms';
  expect(resolveConfig({}).get(name)).toBe(0);
  expect(resolveConfig({ strict: true }).get(name)).toBe(3000);
  expect(resolveConfig({ file: fileOf({ [name]: '50' }) }).get(name)).toBe(50);
});

test('a default of three replicas becomes one, unless strict', () => {
  const overrides = { 'default.replication.factor': 3 };
  const [dev, strict] = [resolveConfig({ overrides }), resolveConfig({ overrides, strict: true })];
  expect(dev.get('default.replication.factor')).toBe(1);
  expect(dev.warnings).toEqual([expect.stringContaining('1 replica')]);
  expect(strict.get('default.replication.factor')).toBe(3);
  expect(strict.warnings).toEqual([expect.stringContaining('set it to 1')]);
});

test('the node id comes from the stronger of node.id and broker.id', () => {
  expect(resolveConfig({ file: fileOf({ 'broker.id': '0' }) }).nodeId).toBe(0);
  expect(resolveConfig({ file: fileOf({ 'broker.id': '-1' }) }).nodeId).toBeUndefined();
  expect(
    resolveConfig({ file: fileOf({ 'node.id': '1' }), environment: { KAFKA_BROKER_ID: '7' } }).nodeId,
  ).toBe(7);
  expect(resolveConfig({ file: fileOf({ 'broker.id': '0' }), overrides: { 'node.id': 2 } }).nodeId).toBe(2);
});

test('every default is a legal value', () => {
  const defaults = brokerDefinitions().flatMap(([name, { defaultText }]) =>
    defaultText === null ? [] : [[name, defaultText] as const],
  );
  expect(resolveConfig({ file: new Map(defaults) }).logDirs).toEqual([path.resolve('/tmp/kafka-logs')]);
});

test.each<[ConfigInput['overrides'], RegExp]>([
  [{ 'num.partitions': 0 }, /^num\.partitions cannot be "0"; use a whole number from 1/],
  [{ 'num.partitions': 1.5 }, /whole number/],
  [{ 'num.partitions': '' }, /whole number/],
  [{ 'num.partitions': 2 ** 31 }, /to 2147483647/],
  [{ 'num.partitions': '3 # three' }, /comment on a line of its own/],
  [{ 'num.partitions': '3\n\x1b[2J\x9b' }, /"3\\u000a\\u001b\[2J\\u009b"/],
  [{ 'num.partitions': '"3"' }, /without quotes/],
  [{ 'num.io.threads': 'many' }, /num\.io\.threads/],
  [{ 'delete.topic.enable': 'yes' }, /true or false/],
  [{ 'compression.type': 'none' }, /one of uncompressed/],
  [{ 'log.roll.ms': 0 }, /log\.roll\.ms cannot be "0"/],
  [{ 'log.retention.hours': 0 }, /-1 for no limit/],
  [{ 'log.cleaner.min.compaction.lag.ms': 5, 'log.cleaner.max.compaction.lag.ms': 4 }, /conflict/],
  [{ 'log.dirs': 'C:\temp' }, /backslash/],
  [{ 'node.id': 1, 'broker.id': 2 }, /remove one/],
  [{ 'broker.id': -2 }, /from 0/],
  [{ 'num.partition': 3 }, /did you mean num\.partitions\?/],
  [{ 'retention.ms': 3 }, /did you mean log\.retention\.ms\?/],
  [{ constructor: 3 }, /No broker setting is named "constructor"/],
  [{ 'authorizer.class.name': 'org.example.Authorizer' }, /ACLs/],
  [{ 'process.roles': 'controller' }, /broker,controller/],
  [{ 'controller.quorum.voters': '1@a:9093,2@b:9093,3@c:9093' }, /3 controllers/],
])('%j is refused', (overrides, message) => {
  expect(refusalOf({ overrides })).toMatch(message);
});

test('a mistyped name in a file is only a warning', () => {
  const { warnings } = resolveConfig({ file: fileOf({ 'num.partitons': '3' }) });
  expect(warnings).toEqual([expect.stringMatching(/"num\.partitons"; did you mean num\.partitions\?/)]);
});

test('settings without effect are named in one line', () => {
  const overrides = {
    'zookeeper.connect': 'zk:2181',
    'num.io.threads': 8,
    'confluent.balancer.enable': true,
  };
  expect(resolveConfig({ overrides }).warnings).toEqual([
    'These settings have no effect in Ottla: confluent.balancer.enable, num.io.threads, zookeeper.connect.',
  ]);
});

test('secrets are neither logged nor described', () => {
  const config = resolveConfig({
    file: fileOf({ 'ssl.key.password': 'hunter2', 'my.plugin.token': 'hunter2', hunter2: '' }),
    environment: { KAFKA_LISTENER_NAME_X_PLAIN_SASL_JAAS_CONFIG: 'hunter2', KAFKA_CFG_TOKEN: 'hunter2' },
  });
  expect(config.warnings).toHaveLength(4);
  expect(JSON.stringify([config.warnings, config.describe({})])).not.toContain('hunter2');
});

describe('topics', () => {
  const topic = (name: string, partitions?: number, config = {}) => ({ name, partitions, config });

  test('a given topic outranks the variable', () => {
    const config = resolveConfig({
      topics: [topic('a', 5)],
      environment: { KAFKA_CREATE_TOPICS: 'a:1:1,b' },
    });
    expect(config.topics).toEqual([topic('a', 5), topic('b')]);
  });

  test.each([
    [topic('a b'), /illegal/],
    [topic('a\x9b'), /illegal/],
    [topic('__consumer_offsets'), /creates __consumer_offsets itself/],
    [topic('a', 0), /0 partitions/],
    [topic('a', 1.5), /1\.5 partitions/],
    [topic('a', 1, { 'cleanup.policy': 'compacted' }), /^Topic a: cleanup\.policy/],
  ])('%j is refused', (spec, message) => {
    expect(refusalOf({ topics: [spec] })).toMatch(message);
  });
});

describe('describe gives what Kafka 4.4.0 gives', () => {
  const file = fileOf({
    'num.partitions': '+03',
    'log.retention.hours': '24',
    'log.cleaner.min.cleanable.ratio': '1e-4',
    'ssl.key.password': 'x',
  });
  const described = new Map(
    resolveConfig({ file })
      .describe({ 'node.id': '4' })
      .map((each) => [each.name, each]),
  );

  test('all 350 public settings', () => {
    expect(described.size).toBe(350);
    expect(described.has('log.initial.task.delay.ms')).toBe(false);
  });

  test('a value in its plain spelling, and its synonyms as typed', () => {
    expect(described.get('num.partitions')).toEqual({
      name: 'num.partitions',
      value: '3',
      readOnly: true,
      configSource: 4,
      isSensitive: false,
      configType: 3,
      synonyms: [
        { name: 'num.partitions', value: '+03', source: 4 },
        { name: 'num.partitions', value: '1', source: 5 },
      ],
    });
  });

  test.each([
    ['log.cleaner.min.cleanable.ratio', { value: '1.0E-4', readOnly: false }],
    ['log.flush.interval.messages', { value: '9223372036854775807', configSource: 5 }],
    ['log.retention.ms', { value: null, configSource: 5, synonyms: [] }],
    ['min.insync.replicas', { value: '1', configSource: 3 }],
    ['broker.id', { value: '4', configSource: 4 }],
    ['ssl.key.password', { value: null, isSensitive: true, configType: 9, synonyms: [{ value: null }] }],
  ])('%s', (name, expected) => {
    expect(described.get(name)).toMatchObject(expected);
  });
});
