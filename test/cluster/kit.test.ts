import { Kafka, logLevel } from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { batchOf } from '../support/fixtures.ts';
import { failure, NOW, PATIENT, valued } from '../testing/support.ts';
import { clusterOn, dialNode, metadataFrom, portOf } from './kit-support.ts';

const spread = (round) => [0, 1, 2].map((partition) => ({ partition, value: `${round}${partition}` }));

test('groups, offsets and waits follow their leaders through each node being cut off', async () => {
  const { cluster, consumer } = await clusterOn({ topics: { orders: 3 } });
  const member = await consumer('billing', { fromBeginning: true, maxWaitTimeInMs: 20 });
  await cluster.waitForGroup('billing', { members: 1, ...PATIENT });
  const awaited = cluster.waitForRecords('orders', { count: 9, ...PATIENT });

  for (const id of [1, 2, 3]) {
    if (id > 1) await cluster.node(id - 1).rejoin();
    await cluster.node(id).isolate();
    if (id > 1)
      expect(await cluster.offsets('billing')).toMatchObject(spread(id).map(() => ({ committed: id - 1 })));
    // This also runs after the last change, because kafkajs loops forever if it is disconnected while it handles a
    // change of brokers.
    await cluster.produce('orders', spread(id));
    await cluster.waitForGroup('billing', { until: 'caught-up', ...PATIENT });
  }
  expect(await awaited).toHaveLength(9);
  expect(new Set(member.seen).size).toBe(9);
  await member.disconnect();

  for (const id of [1, 2, 3]) await cluster.node(id).stop();
  expect(await failure(cluster.waitForGroup('billing', NOW))).toContain(
    'group billing waits for its coordinator',
  );
  await expect(cluster.offsets('billing')).rejects.toMatchObject({ code: 'OTTLA_NO_LEADER' });
});

test('a wait on a group that is behind names a node that is down, since kafkajs keeps to a dead coordinator', async () => {
  const { cluster, consumer } = await clusterOn({ topics: { orders: 1 } });
  await cluster.node(3).kill();
  await cluster.produce('orders', valued('unread'));
  await consumer('billing', { fromBeginning: true, maxWaitTimeInMs: 20, autoCommit: false });
  await cluster.waitForGroup('billing', PATIENT);
  expect(await failure(cluster.waitForGroup('billing', { until: 'caught-up', ...NOW }))).toContain(
    'if node 3 was its coordinator, kafkajs commits nothing',
  );
});

test('what an isolated leader took with acks=1 is lost, and clear() hides nothing that takes its place', async () => {
  const { cluster, values } = await clusterOn({ topics: { orders: 1 } });
  const id = await cluster.leaderOf('orders', 0);
  await cluster.produce('orders', valued('early'));
  await cluster.node(id).isolate();
  const client = await dialNode(cluster.brokers[id - 1]);
  expect(await client.produce('orders', batchOf(['doomed']), 1)).toMatchObject({
    errorCode: 0,
    baseOffset: 1n,
  });
  expect(await values()).toEqual(['early']);

  await cluster.clear();
  await cluster.produce('orders', valued('later'));
  await cluster.node(id).rejoin();
  for (const other of [1, 2, 3]) if (other !== id) await cluster.node(other).kill();
  expect(await cluster.records('orders')).toMatchObject([{ offset: 1, value: 'later' }]);
});

test('clear() also hides the records of a partition whose only node is down', async () => {
  const { cluster, values } = await clusterOn({ topics: { orders: { replicas: 1 } } });
  const node = cluster.node(cluster.leaderOf('orders', 0));
  await cluster.produce('orders', valued('early'));
  await node.kill();
  await cluster.clear();
  await node.start();
  await cluster.produce('orders', valued('later'));
  expect(await values()).toEqual(['later']);
});

test('below min.insync.replicas produce stores nothing, and what was acknowledged stays in sight', async () => {
  const { cluster, values } = await clusterOn({
    topics: { orders: { config: { 'min.insync.replicas': 2 } } },
  });
  await cluster.produce('orders', valued('kept'));
  for (let round = 0; round < 2; round++) await cluster.node(cluster.leaderOf('orders', 0)).kill();
  expect(await failure(cluster.produce('orders', valued('refused')))).toContain('NOT_ENOUGH_REPLICAS');
  expect(await values()).toEqual(['kept']);
  expect(await failure(cluster.waitForRecords('orders', { count: 2, ...NOW }))).toContain(
    'min.insync.replicas',
  );
  await cluster.restart();
  expect(await values()).toEqual(['kept']);
});

test("a fault strikes clients on every node, and never a follower's fetch", async () => {
  const { cluster } = await clusterOn({ topics: { orders: 1 } });
  const fault = await cluster.inject({ api: 'Fetch', error: 'KAFKA_STORAGE_ERROR' });
  await cluster.node(3).kill();
  await cluster.produce('orders', valued('copied'));
  await cluster.node(3).start();
  expect(fault.hits).toBe(0);
  for (const address of cluster.brokers)
    expect(await (await dialNode(address)).fetch('orders')).toMatchObject({ errorCode: 56 });
  expect(fault.hits).toBe(3);
});

test('a delayed request is lost with its node', async () => {
  const { cluster, values } = await clusterOn({ topics: { orders: 1 } });
  const id = await cluster.leaderOf('orders', 0);
  const fault = await cluster.inject({ api: 'Produce', delayMs: 60_000 });
  const client = await dialNode(cluster.brokers[id - 1]);
  void client.produce('orders', batchOf(['late']));
  await expect.poll(() => fault.hits).toBe(1);
  await cluster.node(id).stop();
  await cluster.node(id).start();
  expect(await values()).toEqual([]);
});

test('compact and advanceTime reach every replica, and a transaction on any node', async () => {
  const users = { config: { 'cleanup.policy': 'compact' } };
  const { cluster, values, producer } = await clusterOn({ topics: { clicks: 1, users } });
  await cluster.produce('clicks', valued('/home'));
  await cluster.produce(
    'users',
    ['Prague', 'Berlin'].map((value) => ({ key: 'u-1', value })),
  );
  await cluster.compact('users');
  const open = await (await producer({ transactionalId: 'move', maxInFlightRequests: 1 })).transaction();
  await open.send({ topic: 'users', messages: [{ key: 'u-1', value: 'Oslo' }] });
  await cluster.produce('users', [{ key: 'u-2', value: 'Rome' }]);
  await cluster.advanceTime(8 * 24 * 3_600_000);

  for (let round = 0; round < 3; round++) {
    expect([await values('clicks'), await values('users')]).toEqual([[], ['Berlin', 'Rome']]);
    await cluster.node(cluster.leaderOf('users', 0)).kill();
  }
});

test('every node is advertised at the address that the client came by, and asks for the same login', async () => {
  const { cluster: open } = await clusterOn({ host: '0.0.0.0', topics: { orders: 1 } });
  expect((await metadataFrom(open.brokers[0])).addresses).toEqual(
    open.brokers.map((address) => `127.0.0.1:${portOf(address)}`),
  );

  const { cluster } = await clusterOn({ tls: true, users: { alice: 'secret' }, topics: { orders: 3 } });
  const sasl = { mechanism: 'plain', username: 'alice', password: 'secret' };
  const { brokers, ca } = cluster;
  const admin = new Kafka({ brokers, ssl: { ca }, sasl, logLevel: logLevel.NOTHING }).admin();
  onTestFinished(() => admin.disconnect());
  await cluster.produce('orders', spread(0));
  expect(await admin.fetchTopicOffsets('orders')).toMatchObject(spread(0).map(() => ({ high: '1' })));
});
