import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { clusterOn, dialNode } from '../cluster/kit-support.ts';
import { tempDir } from '../support/fixtures.ts';
import { failure, kitOn, NOW, PATIENT, valued } from './support.ts';

const CAUGHT_UP = { until: 'caught-up', ...PATIENT };
const COMPACTED = { config: { 'cleanup.policy': 'compact' } };

function seedFile(name, text) {
  const path = join(tempDir(), name);
  writeFileSync(path, text);
  return path;
}

test('createTopic makes a topic as asked, on every node, and refuses one that exists', async () => {
  const { cluster, admin } = await clusterOn({ size: 2 });
  await cluster.createTopic('users', { partitions: 3, replicas: 1, ...COMPACTED });
  await cluster.createTopic('orders', 2);
  await cluster.createTopic('audit');
  const { topics } = await (await admin()).fetchTopicMetadata({ topics: ['users', 'orders', 'audit'] });
  expect(
    Object.fromEntries(topics.map(({ name, partitions }) => [name, partitions.map(({ isr }) => isr.length)])),
  ).toEqual({
    users: [1, 1, 1],
    orders: [2, 2],
    audit: [2],
  });
  expect(await failure(cluster.produce('users', valued('no key')))).toContain('compacted topic needs a key');
  await expect(cluster.createTopic('users')).rejects.toMatchObject({ code: 'OTTLA_TOPIC_EXISTS' });
});

test('createTopic, purge and seed name the fix for a bad argument', async () => {
  const { broker } = await kitOn({ topics: { 'a.b': 1 } });
  const circular = {};
  circular.self = circular;
  const seeding = (record) => broker.seed({ topics: { orders: { records: ['fine', record] } } });
  for (const [call, message] of [
    [() => broker.createTopic('a b'), 'a b'],
    [() => broker.createTopic('a_b'), 'differs from the topic'],
    [() => broker.createTopic('x', { partitons: 1 }), 'did you mean partitions?'],
    [
      () => broker.createTopic('x', { partitions: 0 }),
      'The partitions option is 0; pass a whole number from 1',
    ],
    [() => broker.createTopic('x', { partitions: NaN }), 'The partitions option is NaN'],
    [() => broker.createTopic('x', { replicas: 2 }), '2 replicas on one broker'],
    [() => broker.createTopic('x', { config: { 'retention.sm': 1 } }), 'did you mean retention.ms?'],
    [() => broker.createTopic('__consumer_offsets'), 'The broker creates __consumer_offsets itself'],
    [() => broker.purge('a.c'), 'topic a.c does not exist; topics seen: a.b'],
    [() => broker.purge('..'), 'does not exist; topics seen: a.b'],
    [() => broker.purge('__consumer_offsets'), 'only the broker writes there'],
    [() => broker.purge(), 'The topic is missing'],
    [() => broker.seed(), 'The seed is missing; pass the path'],
    [() => broker.seed('missing.yaml'), 'The seed file "missing.yaml" does not exist'],
    [() => broker.seed({ orders: 1 }), 'seed.orders: A seed has no field "orders"'],
    [() => broker.seed(seedFile('s.yaml', 'topics:\n  a: many')), 's.yaml, line 2: The partitions of "a"'],
    [() => seeding({ vaule: 1 }), 'seed.topics.orders.records[1].vaule: A record has no field'],
    [() => seeding({ partition: 1 }), 'seed.topics.orders.records[1]: orders has no partition 1'],
    [() => seeding({ value: 2 ** 60 }), 'cannot be stored exactly; give it as a string'],
    [() => seeding({ value: new Map() }), 'A seed cannot hold this Map'],
    [() => seeding({ value: circular }), 'This contains itself'],
  ])
    expect(await failure(call())).toContain(message);
  expect(await failure(broker.records('orders'))).toContain('topics seen: a.b.');
});

test.each([
  ['a plain', 1],
  ['a compacted', COMPACTED],
])('purge empties %s topic for good, and running clients carry on', async (_, orders) => {
  const { broker, producer, consumer, dial, values } = await kitOn({ topics: { orders } });
  const client = await producer({ idempotent: true });
  const send = (value) => client.send({ topic: 'orders', messages: [{ key: value, value }] });
  const running = await consumer('running', { fromBeginning: true });
  await send('old');
  await broker.waitForGroup('running', CAUGHT_UP);
  const waiting = broker.waitForRecords('orders', { count: 2, ...PATIENT });
  await broker.purge('orders');
  expect(await values()).toEqual([]);

  const late = await consumer('late', { fromBeginning: true });
  for (const value of ['new', 'newer']) await send(value);
  for (const group of ['running', 'late']) await broker.waitForGroup(group, CAUGHT_UP);
  expect([running.seen, late.seen]).toEqual([
    ['old', 'new', 'newer'],
    ['new', 'newer'],
  ]);
  expect(await waiting).toMatchObject(valued('new', 'newer'));
  await Promise.all([running.disconnect(), late.disconnect()]);
  await broker.restart({ crash: true });
  expect(await (await dial()).fetch('orders')).toMatchObject({ errorCode: 1 });
  expect(await values()).toEqual(['new', 'newer']);
});

test('after a purge, a group that was behind has no lag, and misses no later record', async () => {
  const { broker, consumer, dial } = await kitOn({ topics: { orders: 1 } });
  await broker.produce('orders', valued('a', 'b', 'c'));
  const client = await dial();
  await client.call(FindCoordinator, 3, { key: 'billing' });
  const topics = [{ name: 'orders', partitions: [{ committedOffset: 1 }] }];
  await client.call(OffsetCommit, 8, { groupId: 'billing', topics });
  await broker.purge('orders');
  expect(await broker.offsets('billing')).toMatchObject([{ committed: 3, end: 3, lag: 0 }]);
  await broker.produce('orders', valued('d'));
  const { seen } = await consumer('billing');
  await broker.waitForGroup('billing', CAUGHT_UP);
  expect(seen).toEqual(['d']);
});

test.each([
  ['commit', ['after', 'plain']],
  ['abort', ['plain']],
])('a transaction that is open during a purge can still %s', async (end, expected) => {
  const { broker, producer, consumer, values } = await kitOn({ topics: { orders: 1 } });
  const transaction = await (await producer({ transactionalId: 'tx' })).transaction();
  await transaction.send({ topic: 'orders', messages: valued('before') });
  await broker.produce('orders', valued('behind'));
  await broker.purge('orders');
  await transaction.send({ topic: 'orders', messages: valued('after') });
  await broker.produce('orders', valued('plain'));
  await transaction[end]();
  await broker.waitForRecords('orders', PATIENT);
  const { seen } = await consumer('billing', { fromBeginning: true });
  await broker.waitForGroup('billing', CAUGHT_UP);
  expect([await values(), seen]).toEqual([expected, expected]);
});

test('a purge reaches every replica, also one whose node was down', async () => {
  const { cluster, values } = await clusterOn({ topics: { orders: { partitions: 3, ...COMPACTED } } });
  await cluster.produce(
    'orders',
    [0, 1, 2].map((partition) => ({ partition, key: 'k', value: 'old' })),
  );
  await cluster.node(3).kill();
  await cluster.purge('orders');
  await cluster.node(3).start();
  for (const id of [1, 2]) {
    await cluster.node(id).kill();
    expect(await values()).toEqual([]);
  }
  expect(await (await dialNode(cluster.brokers[2])).fetch('orders')).toMatchObject({ errorCode: 1 });
  await cluster.node(3).kill();
  await expect(cluster.purge('orders')).rejects.toMatchObject({ code: 'OTTLA_NO_LEADER' });
});

test('a node that was down during a purge does not bring the records back after a restart', async () => {
  const config = { 'replica.fetch.wait.max.ms': 600_000 };
  const { cluster, values } = await clusterOn({ size: 2, config, topics: { orders: 1 } });
  const id = await cluster.leaderOf('orders', 0);
  await cluster.produce('orders', valued('old'));
  await cluster.node(id).stop();
  await cluster.purge('orders');
  await cluster.restart();
  expect([await cluster.leaderOf('orders', 0), await values()]).toEqual([id, []]);
});

test('a purge frees the memory of the records', async () => {
  const { broker, values } = await kitOn({ maxMemoryBytes: 3_000_000 });
  for (let round = 0; round < 4; round++) {
    await broker.produce('orders', valued('x'.repeat(900_000), 'y'.repeat(900_000)));
    await broker.purge('orders');
  }
  expect(await values()).toEqual([]);
});

const SEED = {
  topics: {
    shipments: 2,
    orders: {
      config: { 'max.message.bytes': 5000 },
      records: [
        { key: 7, value: { total: 24.5, at: new Date(0), id: 2n ** 60n }, headers: { tag: ['a', null] } },
        { key: Buffer.of(0xff), value: { base64: 'AA==' }, timestamp: new Date(5) },
        'value:plain',
      ],
    },
  },
};
const SEED_YAML = `
topics:
  shipments: 2
  orders:
    records:
      - { key: 7, value: { total: 24.5, at: 1970-01-01T00:00:00.000Z, id: ${2n ** 60n} }, headers: { tag: [a, null] } }
      - { key: !!binary /w==, value: { base64: AA== }, timestamp: 5 }
      - { value: 'value:plain' }`;
const SEEDED = [
  {
    key: '7',
    value: '{"total":24.5,"at":"1970-01-01T00:00:00.000Z","id":1152921504606846976}',
    headers: { tag: ['a', null] },
  },
  { key: Buffer.of(0xff), value: '{"base64":"AA=="}', timestamp: 5 },
  { key: null, value: 'value:plain' },
];

test.each([
  ['an object', () => SEED],
  ['a file', () => seedFile('seed.yaml', SEED_YAML)],
])('a seed in %s gives the same records at the start and later, and adds nothing twice', async (_, seed) => {
  const { cluster } = await clusterOn({ size: 2, seed: seed(), topics: { orders: 1 } });
  expect(await cluster.records('orders')).toMatchObject(SEEDED);

  const { broker } = await kitOn();
  expect(await broker.seed(seed())).toEqual({ seeded: ['shipments', 'orders'], skipped: [] });
  expect(await broker.seed(seed())).toEqual({ seeded: ['shipments'], skipped: ['orders'] });
  expect(await broker.records('orders')).toMatchObject(SEEDED);
  for (const empty of [() => broker.purge('orders'), broker.clear]) {
    await empty();
    const waiting = broker.waitForRecords('orders', PATIENT);
    await broker.seed(seed());
    expect(await waiting).not.toEqual([]);
    expect(await broker.records('orders')).toMatchObject(SEEDED);
  }
});

test('a seed that does not fit an existing topic changes nothing', async () => {
  const { broker } = await kitOn({ topics: { orders: 2 } });
  const seeding = (orders) => failure(broker.seed({ topics: { other: 1, orders } }));
  expect(await seeding(3)).toContain('orders exists with 2 partitions, and not 3');
  expect(await seeding(COMPACTED)).toContain('orders exists with another cleanup.policy');
  expect(await seeding({ records: [{ timestamp: 5 }] })).toContain('older than the retention.ms of orders');
  expect(await failure(broker.waitForRecords('other', NOW))).toContain('topic other does not exist');
  expect(await failure(kitOn({ topics: { orders: 2 }, seed: { topics: { orders: 3 } } }))).toContain(
    'has 3 partitions here, but 2 in the topics option',
  );
});
