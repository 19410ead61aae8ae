import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker, startCluster } from '../../src/index.ts';
import { failure, NOW, PATIENT, valued } from '../testing/support.ts';
import { clusterOn, metadataFrom, portOf } from './kit-support.ts';

const dialing = (address) =>
  new Promise((resolve) => {
    const socket = connect(portOf(address), '127.0.0.1', () => (socket.destroy(), resolve('connected')));
    socket.on('error', ({ code }) => resolve(code));
  });

test.each([
  ['kill', 'start', 'ECONNREFUSED'],
  ['stop', 'start', 'ECONNREFUSED'],
  ['isolate', 'rejoin', 'connected'],
])('after %s every other node shows the failover, and after %s the full ISR', async (leave, come, dialed) => {
  const { cluster, values } = await clusterOn({ topics: { orders: 1 } });
  const id = await cluster.leaderOf('orders', 0);
  const others = [1, 2, 3].filter((each) => each !== id);
  await cluster.produce('orders', valued('before'));

  await cluster.node(id)[leave]();
  const leader = await cluster.leaderOf('orders', 0);
  expect(others).toContain(leader);
  for (const each of others)
    expect(await metadataFrom(cluster.brokers[each - 1])).toMatchObject({ ids: others, leader, isr: others });
  expect(await dialing(cluster.brokers[id - 1])).toBe(dialed);
  await cluster.produce('orders', valued('meanwhile'));

  await cluster.node(id)[come]();
  for (const address of cluster.brokers)
    expect(await metadataFrom(address)).toMatchObject({ addresses: cluster.brokers, leader, isr: [1, 2, 3] });
  for (const each of others) await cluster.node(each).kill();
  expect(await values()).toEqual(['before', 'meanwhile']);
});

test('calls that are repeated, out of order or not awaited take effect in turn', async () => {
  const { cluster, local } = await clusterOn({ topics: { orders: 1 } });
  const { kill, stop, start, isolate, rejoin } = cluster.node(2);
  await Promise.all([start(), rejoin(), isolate(), isolate(), kill(), kill(), stop(), rejoin()]);
  await expect(isolate()).rejects.toMatchObject({ code: 'OTTLA_NODE_DOWN' });
  await Promise.all([start(), start()]);
  expect(await metadataFrom(cluster.brokers[1])).toMatchObject({ isr: [1, 2, 3] });

  expect(() => cluster.node(4)).toThrow('The cluster has no node 4; use an id from 1 to 3.');
  expect(() => cluster.node('1')).toThrow('The node id is a string');
  const leaderOf = async (topic, partition) => cluster.leaderOf(topic, partition);
  expect(await failure(leaderOf('order', 0))).toContain('topic order does not exist; topics seen: orders');
  expect(await failure(leaderOf('orders', 1))).toContain('topic orders has only partition 0');
  await Promise.all([isolate(), cluster.node(1).kill(), cluster.close()]);
  await expect(start()).rejects.toMatchObject({ code: 'OTTLA_CLOSED' });
  await local.close();
  for (const address of cluster.brokers) expect(await dialing(address)).toBe('ECONNREFUSED');
});

test('with every node down the kit says why, and the last to go brings the records back', async () => {
  const { cluster, values } = await clusterOn({ topics: { orders: 1 } });
  await cluster.produce('orders', valued('kept'));
  for (const id of [1, 2, 3]) await cluster.node(id).kill();

  expect(await cluster.leaderOf('orders', 0)).toBe(-1);
  expect(() => cluster.node(-1)).toThrow('a partition without a leader');
  await expect(values()).rejects.toMatchObject({ code: 'OTTLA_NO_LEADER' });
  expect(await failure(cluster.produce('other', valued('x')))).toContain('Every node is down or isolated');
  await cluster.advanceTime(1);
  await cluster.node(1).start();
  const why = /orders-0 has no leader \((?=.*node 1 is out of sync)(?=.*node 3 is down)/;
  expect(await failure(cluster.waitForRecords('orders', NOW))).toMatch(why);
  expect(await failure(cluster.produce('orders', valued('x')))).toMatch(why);

  const awaited = cluster.waitForRecords('orders', PATIENT);
  await cluster.node(3).start();
  expect(await awaited).toMatchObject([{ value: 'kept' }]);
});

test('a node whose port was taken meanwhile stays down, and can start once it is free', async () => {
  const { cluster } = await clusterOn({ size: 2, topics: { orders: 1 } });
  await cluster.node(2).kill();
  const rival = createServer().listen(portOf(cluster.brokers[1]), '127.0.0.1');
  onTestFinished(() => void rival.close());
  await once(rival, 'listening');
  await expect(cluster.node(2).start()).rejects.toMatchObject({ code: 'OTTLA_PORT_IN_USE' });
  await once(rival.close(), 'close');
  await cluster.node(2).start();
  expect(await metadataFrom(cluster.brokers[1])).toMatchObject({ isr: [1, 2] });
});

test('in strict mode the failover waits for the session, and so does the kit', async () => {
  const config = { 'broker.session.timeout.ms': 400, 'broker.heartbeat.interval.ms': 50 };
  const { cluster, values } = await clusterOn({ strict: true, config, topics: { orders: 1 } });
  const id = await cluster.leaderOf('orders', 0);
  await cluster.node(id).kill();
  expect(await cluster.leaderOf('orders', 0)).toBe(id);
  expect(await failure(cluster.waitForRecords('orders', NOW))).toContain(
    `waits for node ${id}, which is down`,
  );
  await cluster.produce('orders', valued('after'));
  expect(await cluster.leaderOf('orders', 0)).not.toBe(id);
  expect(await values()).toEqual(['after']);
});

test('topics get up to three replicas, or as many as they ask for', async () => {
  const topics = { orders: 1, wide: { replicas: 4 }, single: { replicas: 1 } };
  const { cluster } = await clusterOn({ size: 4, topics });
  const counts = Object.keys(topics).map(
    async (name) => (await metadataFrom(cluster.brokers[3], name)).isr.length,
  );
  expect(await Promise.all(counts)).toEqual([3, 4, 1]);
});

const twoListeners = {
  listeners: 'A://:19092,B://:19094',
  'listener.security.protocol.map': 'A:PLAINTEXT,B:PLAINTEXT',
};

test.each([
  [{ size: 0 }, 'The size option is 0; pass a whole number from 1 to 32.'],
  [{ size: '3' }, 'The size option is a string'],
  [{ brokers: 3 }, 'startCluster has no option "brokers"'],
  [{ size: 2, topics: { orders: { replicas: 3 } } }, 'cannot have 3 replicas in a cluster of 2'],
  [{ topics: { orders: { replicas: 0 } } }, 'cannot have 0 replicas'],
  [{ config: { 'node.id': 1 } }, 'node.id is set, but a local cluster numbers its nodes from 1'],
  [{ config: { 'metadata.log.dir': '/x' } }, 'metadata.log.dir is set'],
  [{ port: 65_534 }, '3 brokers need consecutive ports from 65534'],
  [{ config: twoListeners }, 'put them at least 3 apart'],
])('startCluster refuses %j', async (options, message) => {
  await expect(startCluster(options)).rejects.toThrow(message);
});

test('startBroker refuses a size, and a second replica', async () => {
  await expect(startBroker({ size: 3 })).rejects.toThrow('startBroker has no option "size"');
  await expect(startBroker({ topics: { orders: { replicas: 2 } } })).rejects.toThrow(
    '2 replicas on one broker',
  );
});
