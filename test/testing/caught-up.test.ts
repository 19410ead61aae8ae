import { expect, test } from 'vitest';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { failure, kitOn, NOW, PATIENT, valued } from './support.ts';
import { eventually } from '../support/eventually.ts';

const CAUGHT_UP = { until: 'caught-up', ...PATIENT };
const CAUGHT_UP_NOW = { until: 'caught-up', ...NOW };

async function reading(topics, groups) {
  const kit = await kitOn({ topics, config: { 'offsets.topic.num.partitions': 1 } });
  for (const [groupId, topic] of Object.entries(groups)) {
    await kit.consumer(groupId, { topic, maxWaitTimeInMs: 10 });
    await kit.broker.waitForGroup(groupId, PATIENT);
  }
  return kit;
}

test("a group that reads a misspelt topic is not 'caught-up', even if another reads the right one", async () => {
  const { broker, producer } = await reading({ orders: 1 }, { shipping: 'order', audit: 'orders' });
  await (await producer()).send({ topic: 'orders', messages: valued('paid') });
  const reason = 'group shipping reads order, where nothing was written, and not orders, where records were';
  expect(await failure(broker.waitForGroup('shipping', CAUGHT_UP_NOW))).toContain(reason);
  expect(await failure(broker.waitForRecords('shipments', NOW))).toContain(reason);
  await broker.waitForGroup('audit', CAUGHT_UP);
});

test('a topic that is created while a fault delays a Metadata request does not count as auto-created', async () => {
  const { broker, admin, consumer, dial } = await reading({ orders: 1 }, { audit: 'orders' });
  const fault = await broker.inject({ api: 'Metadata', topic: 'order', delayMs: 60_000, times: 1 });
  const request = { topics: [{ name: 'order' }], allowAutoTopicCreation: true };
  const answered = (await dial()).call(Metadata, 9, request);
  await eventually(() => expect(fault.hits).toBe(1));
  await (await admin()).createTopics({ topics: [{ topic: 'order' }] });
  await broker.clear();
  await answered;
  await consumer('shipping', { topic: 'order', maxWaitTimeInMs: 10 });
  await broker.waitForGroup('shipping', PATIENT);
  await broker.produce('orders', valued('paid'));
  await expect(broker.waitForGroup('shipping', CAUGHT_UP_NOW)).resolves.toBeUndefined();
});

test("a group with nothing to read is not 'caught-up' while the test's records go to no group", async () => {
  const { broker } = await reading({ orders: 1, payments: 1 }, { shipping: 'payments' });
  await broker.waitForGroup('shipping', CAUGHT_UP_NOW);
  await broker.produce('orders', valued('paid'));
  expect(await failure(broker.waitForGroup('shipping', CAUGHT_UP_NOW))).toMatch(/reads payments.*not orders/);
  await broker.clear();
  await broker.waitForGroup('shipping', CAUGHT_UP_NOW);

  // A record for the group shows that the other one is only data for the app to look up.
  for (const topic of ['orders', 'payments']) await broker.produce(topic, valued('x'));
  await broker.waitForGroup('shipping', CAUGHT_UP);
});

test("the second stage of a pipeline is 'caught-up' when the first passes nothing on", async () => {
  const { broker } = await reading({ 'stage-1': 1, 'stage-2': 1 }, { first: 'stage-1', second: 'stage-2' });
  await broker.produce('stage-1', valued('dropped'));
  await broker.waitForGroup('first', CAUGHT_UP);
  await expect(broker.waitForGroup('second', CAUGHT_UP_NOW)).resolves.toBeUndefined();
});

test.each([
  ['one topic declared', { order: 1 }],
  ['both topics declared', { order: 1, orders: 1 }],
])(
  "a group is not 'caught-up' while a client writes to nearly its topic's name, with %s",
  async (_, topics) => {
    const { broker, producer } = await reading(topics, { shipping: 'order' });
    await (await producer()).send({ topic: 'orders', messages: valued('paid') });
    expect(await failure(broker.waitForGroup('shipping', CAUGHT_UP_NOW))).toMatch(/reads order,.*not orders/);
  },
);

test("a group is not 'caught-up' after the test misspells its topic, even if other records were read", async () => {
  const { broker } = await reading({ orders: 1, payments: 1 }, { shipping: /^(orders|payments)$/ });
  for (const topic of ['order', 'payments']) await broker.produce(topic, valued('x'));
  await eventually(async () =>
    expect(await failure(broker.waitForGroup('shipping', CAUGHT_UP_NOW))).toMatch(
      /reads orders,.*not order,/,
    ),
  );
});

test.each([
  ['orders', 'orders.dlq'],
  ['orders-eu', 'orders-us'],
  ['stage1', 'stage2'],
  ['payment-requested', 'payment-rejected'],
])("while one group turns %s into output, an idle group on %s is 'caught-up'", async (busy, idle) => {
  const { broker, producer } = await reading({}, { busy, idle });
  await broker.produce(busy, valued('paid'));
  await (await producer()).send({ topic: 'shipments', messages: valued('sent') });
  await broker.waitForGroup('busy', CAUGHT_UP);
  await expect(broker.waitForGroup('idle', CAUGHT_UP_NOW)).resolves.toBeUndefined();
});

test("a group that assigns its own partitions is 'caught-up' by its commits", async () => {
  const { broker, dial } = await reading({ orders: 2 }, {});
  await broker.produce(
    'orders',
    [0, 0, 1].map((partition) => ({ partition, value: 'x' })),
  );
  const client = await dial();
  await client.call(FindCoordinator, 3, { key: 'billing' });
  const commit = (partitionIndex, committedOffset) => {
    const topics = [{ name: 'orders', partitions: [{ partitionIndex, committedOffset }] }];
    return client.call(OffsetCommit, 8, { groupId: 'billing', topics });
  };
  await commit(0, 2);
  expect(await failure(broker.waitForGroup('billing', CAUGHT_UP_NOW))).toContain(
    'billing has committed nothing in orders-1',
  );
  await Promise.all([broker.waitForGroup('billing', CAUGHT_UP), commit(1, 1)]);
  expect(await failure(broker.waitForGroup('billing', NOW))).toContain('never joined');
});
