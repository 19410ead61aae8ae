import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { systemError } from '../../src/host/errors.ts';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { metadataRecord } from '../../src/metadata/records.ts';
import { AlterConfigs } from '../../src/protocol/messages/alter-configs.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { IncrementalAlterConfigs } from '../../src/protocol/messages/incremental-alter-configs.ts';
import { batchesIn } from '../../src/protocol/records/batch.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { brokerOn } from '../support/broker.ts';
import { clusterOf, level, topicRecords } from '../support/directories.ts';
import { batchOf, copyOf, elapse, namesIn, watchedDisk } from '../support/fixtures.ts';

const TOPIC = { resourceType: 2, resourceName: 't' };
const BROKER = { resourceType: 4, resourceName: '1' };
const CLUSTER = { resourceType: 4, resourceName: '' };
const GROUP = { resourceType: 32, resourceName: 'g' };
const NEVER_IDLE = { 'connections.max.idle.ms': -1 };

/** Sends IncrementalAlterConfigs. A null value deletes the config. */
async function alter(client, resource, settings) {
  const configs = Object.entries(settings).map(([name, value]) => ({
    name,
    value,
    configOperation: value === null ? 1 : 0,
  }));
  return (await client.call(IncrementalAlterConfigs, 1, { resources: [{ ...resource, configs }] }))
    .responses[0];
}

/** Returns the resource's dynamic configs. */
async function stored(client, resource) {
  const { results } = await client.call(DescribeConfigs, 4, {
    resources: [{ ...resource, configurationKeys: null }],
  });
  const own = results[0].configs.filter(({ configSource }) => [1, 2, 8].includes(configSource));
  return Object.fromEntries(own.map(({ name, value }) => [name, value]));
}

const codeOf = async (client, batch) => (await client.produce('t', batch)).errorCode;

describe('a change takes effect with its reply', () => {
  const LARGE = batchOf(['x'.repeat(500)]);

  test.each([
    ['topic', TOPIC, 'max.message.bytes'],
    ['broker', BROKER, 'message.max.bytes'],
    ['broker, however its id is spelled', { ...BROKER, resourceName: '+01' }, 'message.max.bytes'],
    ['cluster', CLUSTER, 'message.max.bytes'],
  ])('on a log, when it is set for the %s, and outlasts a kill', async (_, resource, name) => {
    const { client, disk, root } = await brokerOn({ topics: { t: {} } });
    await alter(client, resource, { [name]: '400' });
    expect(await codeOf(client, LARGE)).toBe(10);

    const { client: later } = await brokerOn({ disk: copyOf(disk, root) });
    expect(await codeOf(later, LARGE)).toBe(10);
    await alter(later, resource, { [name]: null });
    expect(await codeOf(later, LARGE)).toBe(0);
  });

  test('on the syncs and the segments of a log that has records', async () => {
    const synced = [];
    const disk = watchedDisk(new MemoryDisk(new ManualClock()), (operation, path) => {
      if (operation === 'sync' && /t-0.\d+\.log$/.test(path)) synced.push(path);
    });
    const { client, root } = await brokerOn({ disk, topics: { t: {} } });
    const big = batchOf(['x'.repeat(600_000)]);
    await client.produce('t', big);
    expect(synced).toEqual([]);
    await alter(client, TOPIC, { 'flush.messages': '1', 'segment.bytes': '1048576' });
    await client.produce('t', batchOf(['small']));
    expect(synced).toHaveLength(1);
    await client.produce('t', big);
    expect(namesIn(disk, join(root, 't-0')).filter((name) => name.endsWith('.log'))).toHaveLength(2);
  });

  test.each([
    [{ 'max.connections': '2' }],
    [{ 'max.connections.per.ip': '2' }],
    [{ 'max.connections.per.ip.overrides': '127.0.0.1:2' }],
  ])('on new connections: %j', async (settings) => {
    const { client, dial, lines } = await brokerOn();
    await alter(client, BROKER, settings);
    expect(await stored(await dial(), BROKER)).toEqual(settings);
    await (
      await dial()
    ).closed;
    const [name] = Object.keys(settings);
    expect(lines).toMatchObject([{ problem: expect.stringContaining(`raise ${name}`) }]);
    await alter(client, BROKER, { [name]: null });
    expect(await stored(await dial(), BROKER)).toEqual({});
  });

  test('on the expiry of producers', async () => {
    const clock = new ManualClock();
    const { client } = await brokerOn({ clock, overrides: NEVER_IDLE, topics: { t: {} } });
    const batch = batchOf(['a'], {
      producerId: 7n,
      producerEpoch: 0,
      baseSequence: 0,
      timestamp: clock.nowMs(),
    });
    const offsetAfterCheck = async () => {
      await elapse(clock, 600_000);
      return (await client.produce('t', batch)).baseOffset;
    };
    await client.produce('t', batch);
    expect(await offsetAfterCheck()).toBe(0n);
    await alter(client, CLUSTER, { 'producer.id.expiration.ms': '1000' });
    expect(await offsetAfterCheck()).toBe(1n);
  });
});

describe('the cleaner', () => {
  async function withKeys(policy, { overrides, count = 3, value = 'v' } = {}) {
    const clock = new ManualClock();
    const topic = { 'cleanup.policy': policy, 'segment.ms': '1', 'min.cleanable.dirty.ratio': '0' };
    const { client, broker } = await brokerOn({
      clock,
      overrides: { ...NEVER_IDLE, ...overrides },
      topics: { t: topic },
    });
    for (let index = 0; index < count; index++) {
      const record = { key: Buffer.from('k'), value: Buffer.from(value) };
      await client.produce('t', buildBatch([record], { timestamp: clock.nowMs() + 2 * index }));
    }
    const firstOffset = async () => [...batchesIn((await client.fetch('t')).records)][0].baseOffset;
    return { clock, client, broker, firstOffset };
  }

  test('does not sleep out its old backoff', async () => {
    const { clock, client, firstOffset } = await withKeys('compact');
    await alter(client, BROKER, { 'log.cleaner.backoff.ms': '100' });
    await elapse(clock, 99);
    expect(await firstOffset()).toBe(0);
    await elapse(clock, 1);
    expect(await firstOffset()).toBe(1);
  });

  test.each([
    ['delete', 'compact', 1],
    ['compact', 'delete', 0],
  ])('follows a policy that goes from %s to %s', async (from, to, expected) => {
    const { clock, client, firstOffset } = await withKeys(from);
    await alter(client, TOPIC, { 'cleanup.policy': to });
    await elapse(clock, 15_000);
    expect(await firstOffset()).toBe(expected);
  });

  test('keeps retention out of a log until its pass has ended', async () => {
    // The records are large enough that the cleaner yields to the event loop during its pass.
    const overrides = { 'log.retention.check.interval.ms': 15_000 + 1 };
    const { clock, client } = await withKeys('compact', { overrides, count: 6, value: 'x'.repeat(600_000) });
    clock.advance(15_000);
    await alter(client, TOPIC, { 'cleanup.policy': 'delete', 'retention.ms': '1' });
    clock.advance(1);
    expect((await client.fetch('t', 6)).logStartOffset).toBe(0n);
    await elapse(clock, 2 * 15_001);
    expect((await client.fetch('t', 6)).logStartOffset).toBe(6n);
  });
});

test("a group's settings outlast a kill", async () => {
  const { client, disk, root } = await brokerOn();
  await alter(client, GROUP, { 'consumer.session.timeout.ms': '50000' });
  const { client: later } = await brokerOn({ disk: copyOf(disk, root) });
  expect(await stored(later, GROUP)).toEqual({ 'consumer.session.timeout.ms': '50000' });
});

test.each([
  ['listeners', 'PLAINTEXT://:1', /cannot change a listener/],
  ['listener.name.plaintext.max.connections', '5', /no connection limit for one listener/],
  ['ssl.key.password', 'hunter2', /cannot change for all listeners/],
  ['principal.builder.class', 'a.B', /cannot load Java classes/],
  ['metric.reporters', 'a.B', /cannot load Java classes/],
  ['max.connections', '0', /could undo it/],
  ['log.cleaner.max.compaction.lag.ms', '5', /min.compaction.lag.ms \(10\) is above/],
])('%s is refused with its reason, and nothing is stored', async (name, value, reason) => {
  const { client } = await brokerOn();
  const reply = await alter(client, BROKER, { 'log.cleaner.min.compaction.lag.ms': '10', [name]: value });
  expect(reply).toMatchObject({ errorCode: 42, errorMessage: expect.stringMatching(reason) });
  expect(reply.errorMessage).not.toContain('hunter2');
  expect(await stored(client, BROKER)).toEqual({});
});

test.each([
  ['sasl.jaas.config', 'hunter2', 42],
  ['listener.name.sasl_plaintext.plain.sasl.jaas.config', 'hunter2', 42],
  ['sasl.enabled.mechanisms', 'OAUTHBEARER', 42],
  ['super.users', 'User:hunter2', 42],
  ['listener.name.other.plain.sasl.jaas.config', 'hunter2', 0],
  ['ssl.client.auth', 'required', 0],
  ['sasl.kerberos.min.time.before.relogin', '5', 0],
  ['listener.name.sasl_plaintext.sasl.server.max.receive.size', '524288', 0],
])('beside a SASL listener and an authorizer, %s=%s gives %i', async (name, value, errorCode) => {
  const overrides = {
    listeners: 'PLAINTEXT://127.0.0.1:0,SASL_PLAINTEXT://127.0.0.1:0',
    'sasl.enabled.mechanisms': 'SCRAM-SHA-256',
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
  };
  const { client, lines } = await brokerOn({ overrides });
  const reply = await alter(client, BROKER, { [name]: value });
  expect(reply.errorCode).toBe(errorCode);
  if (errorCode) expect(reply.errorMessage).toMatch(/security settings only once/);
  else expect(lines.at(-1)).toMatchObject({ settings: [name] });
  expect(JSON.stringify([reply, lines, await stored(client, BROKER)])).not.toContain('hunter2');
});

test("settings without effect are named in the log, and a plugin's value is never shown", async () => {
  const { client, lines } = await brokerOn();
  await alter(client, BROKER, { 'num.io.threads': '4', 'plugin.token': 'hunter2', 'log.retention.ms': '5' });
  expect(lines).toEqual([
    {
      level: 'warn',
      message: expect.stringContaining('no effect'),
      settings: ['num.io.threads', 'plugin.token'],
    },
  ]);
  expect(await stored(client, BROKER)).toEqual({
    'num.io.threads': '4',
    'plugin.token': null,
    'log.retention.ms': '5',
  });
});

test('what an older Kafka stored, or what Ottla lacks, does not stand in the way of a change', async () => {
  const config = (resource, name, value) => metadataRecord('ConfigRecord', { ...resource, name, value });
  const disk = clusterOf([
    level(21),
    ...topicRecords('t'),
    config(TOPIC, 'segment.bytes', '1000'),
    config(TOPIC, 'message.format.version', '2.8'),
    config(BROKER, 'listeners', 'PLAINTEXT://:1'),
  ]);
  const { client } = await brokerOn({ disk });
  await alter(client, TOPIC, { 'retention.ms': '5' });
  await alter(client, BROKER, { 'log.retention.ms': '6' });
  expect(await stored(client, TOPIC)).toEqual({ 'segment.bytes': '1000', 'retention.ms': '5' });
  expect(await stored(client, BROKER)).toEqual({ 'log.retention.ms': '6' });
});

test('a repeated resource and an unknown operation, which Kafka fails on, give 42', async () => {
  const { client } = await brokerOn({ topics: { t: {} } });
  const twice = await client.call(AlterConfigs, 2, {
    resources: [TOPIC, TOPIC, BROKER, { ...BROKER, resourceName: '01' }],
  });
  const configs = [{ name: 'segment.ms', value: '5', configOperation: 4 }];
  const unknown = await client.call(IncrementalAlterConfigs, 1, { resources: [{ ...TOPIC, configs }] });
  expect([...twice.responses, ...unknown.responses].map(({ errorCode }) => errorCode)).toEqual(
    Array(5).fill(42),
  );
});

test('too many settings or resources give 44', async () => {
  const { client } = await brokerOn();
  const names = (count) => Array.from({ length: count }, (_, index) => `n${index}`);
  const many = Object.fromEntries(names(1001).map((name) => [name, '']));
  const resources = names(10_001).map((resourceName) => ({ ...GROUP, resourceName }));
  expect((await alter(client, BROKER, many)).errorCode).toBe(44);
  expect((await client.call(AlterConfigs, 2, { resources })).responses[0].errorCode).toBe(44);
});

test('a change that the disk refuses has no effect', async () => {
  let isFull = false;
  const disk = watchedDisk(new MemoryDisk(new ManualClock()), (operation, path) => {
    if (isFull && operation === 'write') throw systemError('ENOSPC', operation, path);
  });
  const { client } = await brokerOn({ disk, topics: { t: {} } });
  isFull = true;
  expect((await alter(client, CLUSTER, { 'message.max.bytes': '1' })).errorCode).toBe(56);
  isFull = false;
  expect(await codeOf(client, batchOf(['a']))).toBe(0);
});
