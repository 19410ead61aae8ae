import { expect, test } from 'vitest';
import { ConsumerGroupHeartbeat } from '../../src/protocol/messages/consumer-group-heartbeat.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { JoinGroup } from '../../src/protocol/messages/join-group.ts';
import { failure, kitOn, NOW, PATIENT, valued } from './support.ts';

const CAUGHT_UP = { until: 'caught-up', ...PATIENT };
const JOINING = {
  groupId: 'billing',
  sessionTimeoutMs: 60_000,
  rebalanceTimeoutMs: 120_000,
  protocolType: 'consumer',
  protocols: [{ name: 'range', metadata: Buffer.alloc(0) }],
};

test("after 'consuming' no record is missed, and after 'caught-up' all are committed", async () => {
  const { broker, consumer } = await kitOn({ topics: { orders: 2 } });
  const [one, other] = await Promise.all([consumer('billing'), consumer('billing')]);
  await broker.waitForGroup('billing', { members: 2, ...PATIENT });
  await broker.produce(
    'orders',
    [0, 1, 1].map((partition, n) => ({ partition, value: `${n}` })),
  );
  await broker.waitForGroup('billing', CAUGHT_UP);
  expect([...one.seen, ...other.seen].sort((a, b) => a - b)).toEqual(['0', '1', '2']);
  expect(await broker.offsets('billing')).toEqual([
    { topic: 'orders', partition: 0, committed: 1, end: 1, lag: 0 },
    { topic: 'orders', partition: 1, committed: 2, end: 2, lag: 0 },
  ]);
  expect(await failure(broker.waitForGroup('billing', { members: 3, ...NOW }))).toContain(
    'has 2 members, and not 3',
  );
});

test("another group's fetches, under the same client id, do not pass for this one's", async () => {
  const { broker, consumer } = await kitOn({ topics: { orders: 1 } });
  const audit = await consumer('audit');
  await broker.waitForGroup('audit', PATIENT);
  const held = await broker.inject({ api: 'ListOffsets', delayMs: 60_000 });
  const billing = await consumer('billing');
  // Each of these makes the other group fetch again.
  for (const value of 'ab') {
    await broker.produce('orders', valued(value));
    await broker.waitForGroup('audit', CAUGHT_UP);
  }
  expect(await failure(broker.waitForGroup('billing', NOW))).toContain(
    'client kafkajs of group billing has not fetched orders-0 since its assignment',
  );
  await held.remove();
  await broker.waitForGroup('billing', PATIENT);
  await broker.produce('orders', valued('c'));
  await Promise.all(['audit', 'billing'].map((group) => broker.waitForGroup(group, CAUGHT_UP)));
  expect([audit.seen, billing.seen]).toEqual([['a', 'b', 'c'], ['c']]);
});

test('groups that start together under one client id all miss nothing', async () => {
  const { broker, consumer } = await kitOn({ topics: { orders: 1 } });
  const groups = ['a', 'b', 'c'];
  const clients = await Promise.all(groups.map((group) => consumer(group)));
  for (const group of groups) await broker.waitForGroup(group, PATIENT);
  await broker.produce('orders', valued('x'));
  for (const group of groups) await broker.waitForGroup(group, CAUGHT_UP);
  expect(clients.map(({ seen }) => seen)).toEqual([['x'], ['x'], ['x']]);
});

test('a group that started after a record is told so, also by a wait for its output', async () => {
  const { broker, consumer } = await kitOn({ topics: { orders: 1, shipments: 1 } });
  await broker.produce('orders', valued('0', '1', '2', '3', '4'));
  await consumer('billing');
  await broker.waitForGroup('billing', PATIENT);
  const reason =
    "billing started at offset 5 of orders-0, after the record at 4; read from the beginning or wait for 'consuming' first";
  expect(await failure(broker.waitForGroup('billing', { until: 'caught-up', ...NOW }))).toBe(
    `Timed out after 0 ms: ${reason}.`,
  );
  expect(await failure(broker.waitForRecords('shipments', NOW))).toContain(reason);
  expect(await broker.offsets('billing')).toEqual([
    { topic: 'orders', partition: 0, committed: null, end: 5, lag: 5 },
  ]);

  await broker.clear();
  await broker.waitForGroup('billing', { until: 'caught-up', ...NOW });
});

test('a group whose app has mistyped its name is not caught up by offsets that were set for it', async () => {
  const { broker, consumer, dial } = await kitOn({ topics: { orders: 1 } });
  await consumer('biling');
  const topics = [{ name: 'orders', partitions: [{ committedOffset: 0 }] }];
  await (await dial()).call(OffsetCommit, 8, { groupId: 'billing', topics });
  expect(await failure(broker.waitForGroup('billing', { until: 'caught-up', ...NOW }))).toBe(
    'Timed out after 0 ms: group billing never joined; groups seen: biling.',
  );
  expect(await broker.offsets('billing')).toMatchObject([{ committed: 0 }]);
  expect(await broker.offsets('unknown')).toEqual([]);
});

test('a group that does not commit is behind, also once it has left', async () => {
  const { broker, consumer } = await kitOn({ topics: { orders: 1 } });
  await broker.produce('orders', valued('a'));
  const client = await consumer('billing', { fromBeginning: true, autoCommit: false });
  await broker.waitForGroup('billing', PATIENT);
  expect(await failure(broker.waitForGroup('billing', { until: 'caught-up', ...NOW }))).toContain(
    'which ends at 1; a client may commit only every 5 s',
  );
  await client.disconnect();
  expect(await failure(broker.waitForGroup('billing', { until: 'caught-up', ...NOW }))).toContain(
    'billing has committed nothing in orders-0, which ends at 1',
  );
  expect(await failure(broker.waitForGroup('billing', NOW))).toContain('has no member now');
});

test('a wait for no members ends when the last has left, and never for a group that did not join', async () => {
  const { broker, consumer } = await kitOn({ topics: { orders: 1 } });
  await broker.produce('orders', valued('unread'));
  const client = await consumer('billing', { maxWaitTimeInMs: 10 });
  await broker.waitForGroup('billing', PATIENT);
  expect(await failure(broker.waitForGroup('billing', { members: 0, ...NOW }))).toContain(
    'group billing still has 1 member, with the client id kafkajs',
  );
  const waits = [{ members: 0 }, { until: 'empty' }].map((each) =>
    broker.waitForGroup('billing', { ...each, ...PATIENT }),
  );
  await Promise.all([...waits, client.disconnect()]);
  expect(await failure(broker.waitForGroup('biling', { until: 'empty', ...NOW }))).toContain('never joined');
  expect(await failure(broker.waitForGroup('billing', { until: 'empty', members: 1 }))).toContain(
    'leave out one',
  );
});

test("a marker after the last commit does not keep a group from being 'caught-up'", async () => {
  const { broker, consumer, producer } = await kitOn({ topics: { orders: 1 } });
  const client = await consumer('billing', { fromBeginning: true, autoCommit: false });
  const transaction = await (await producer({ transactionalId: 'tx' })).transaction();
  await transaction.send({ topic: 'orders', messages: valued('a') });
  await transaction.commit();
  await broker.waitForRecords('orders', PATIENT);
  await client.commitOffsets([{ topic: 'orders', partition: 0, offset: '1' }]);
  await broker.waitForGroup('billing', { until: 'caught-up', ...NOW });
  expect(await broker.offsets('billing')).toMatchObject([{ committed: 1, end: 2, lag: 1 }]);
});

test('a member on the consumer protocol is consuming once it has fetched, within a session too', async () => {
  const { broker, dial } = await kitOn({ topics: { orders: 2 } });
  const client = await dial();
  await client.call(FindCoordinator, 3, { key: 'billing' });
  const fetching = (partition) => [{ topic: 'orders', partitions: [{ partition, partitionMaxBytes: 1 }] }];
  const { sessionId } = await client.call(Fetch, 12, { sessionEpoch: 0, topics: fetching(0) });
  const joining = {
    groupId: 'billing',
    memberId: 'm',
    rebalanceTimeoutMs: 9000,
    subscribedTopicNames: ['orders'],
    topicPartitions: [],
  };
  await client.call(ConsumerGroupHeartbeat, 1, joining);
  expect(await failure(broker.waitForGroup('billing', NOW))).toContain('has not fetched orders-0, orders-1');

  const waiting = broker.waitForGroup('billing', PATIENT);
  await client.call(Fetch, 12, { sessionId, sessionEpoch: 1, topics: fetching(1) });
  await waiting;
  const snapshot = await broker.snapshot();
  const fork = await kitOn({ from: snapshot });
  expect(await failure(fork.broker.waitForGroup('billing', NOW))).toContain('has no member now');
});

test("a group is not 'caught-up' while a topic that was made after its join waits to be assigned", async () => {
  const { broker, dial } = await kitOn({ topics: { orders: 1 } });
  const client = await dial();
  await client.call(FindCoordinator, 3, { key: 'billing' });
  await client.call(ConsumerGroupHeartbeat, 1, {
    groupId: 'billing',
    memberId: 'm',
    rebalanceTimeoutMs: 9000,
    subscribedTopicNames: ['orders', 'refunds'],
    topicPartitions: [],
  });
  await broker.waitForGroup('billing', CAUGHT_UP);
  await broker.produce('refunds', valued('a'));
  expect(await failure(broker.waitForGroup('billing', { until: 'caught-up', ...NOW }))).toContain(
    'billing has assigned refunds-0 to no member',
  );
  expect(await broker.offsets('billing')).toMatchObject([{ lag: 0 }, { topic: 'refunds', lag: 1 }]);
});

test('a wait ends when a session runs out, which no request tells', async () => {
  const { broker, dial } = await kitOn({
    topics: { orders: 1 },
    config: { 'group.min.session.timeout.ms': 1 },
  });
  const client = await dial();
  await client.call(FindCoordinator, 3, { key: 'billing' });
  const topics = [{ name: 'orders', partitions: [{ committedOffset: 0 }] }];
  await client.call(OffsetCommit, 8, { groupId: 'billing', topics });
  await client.call(JoinGroup, 3, { ...JOINING, sessionTimeoutMs: 50 });
  await broker.waitForGroup('billing', { until: 'caught-up', members: 0, timeoutMs: Infinity });
});

test("a timeout names a first rebalance's delay, and a fork's group that has left no trace", async () => {
  const { broker, dial } = await kitOn({ config: { 'group.initial.rebalance.delay.ms': 60_000 } });
  const client = await dial();
  await client.call(FindCoordinator, 3, { key: 'billing' });
  client.call(JoinGroup, 3, JOINING).catch(() => {});
  await expect
    .poll(() => failure(broker.waitForGroup('billing', NOW)))
    .toContain('is waiting out group.initial.rebalance.delay.ms');

  const origin = await kitOn({ topics: { orders: 1 } });
  await origin.consumer('billing');
  const fork = await kitOn({ from: await origin.broker.snapshot() });
  expect(await failure(fork.broker.waitForGroup('billing', { until: 'caught-up', ...NOW }))).toContain(
    'has no member now, and no commit that shows what it reads',
  );
});
