import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startBroker, startCluster } from '../../src/index.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { temporaryDirectory } from '../cli/support.ts';
import { FORKS_IN_PROCESS, IS_REMOTE, PATIENT, valued } from '../testing/support.ts';
import { clusterOn, dialNode, metadataFrom } from './kit-support.ts';

const contentOf = (path) =>
  readdirSync(path, { recursive: true, withFileTypes: true }).map((entry) => {
    const name = join(entry.parentPath, entry.name);
    return [name, entry.isFile() && readFileSync(name, 'latin1')];
  });

test.each([false, true])(
  'a restart with crash %s brings back every node, leader and record',
  async (crash) => {
    // Node 1 starts first, and an unclean election would make it the leader of records that it has missed. The long
    // fetch wait checks that no follower needs a second fetch to join the ISR.
    const config = { 'unclean.leader.election.enable': true, 'replica.fetch.wait.max.ms': 600_000 };
    const { cluster, values } = await clusterOn({ config, topics: { orders: 3 } });
    const leaders = () =>
      Promise.all([0, 1, 2].map(async (partition) => cluster.leaderOf('orders', partition)));
    const before = await leaders();
    await cluster.node(1).kill();
    await cluster.node(2).isolate();
    await cluster.produce(
      'orders',
      [0, 1, 2].map((partition) => ({ partition, value: 'paid' })),
    );

    await cluster.restart({ crash });
    expect(await leaders()).toEqual(before);
    expect(await values()).toEqual(['paid', 'paid', 'paid']);
    expect(await metadataFrom(cluster.brokers[0])).toMatchObject({
      addresses: cluster.brokers,
      isr: [1, 2, 3],
    });
  },
);

test('a snapshot with a node down forks, restores and saves as a whole cluster', async () => {
  const { cluster, values, consumer } = await clusterOn({ size: 2, topics: { orders: 1 } });
  await cluster.produce('orders', valued('a'));
  const member = await consumer('billing', { fromBeginning: true, maxWaitTimeInMs: 20 });
  await cluster.waitForGroup('billing', { until: 'caught-up', ...PATIENT });
  await member.disconnect();
  await cluster.node(1).kill();
  await cluster.produce('orders', valued('b'));
  const snapshot = await cluster.snapshot();
  const saved = temporaryDirectory();
  await snapshot.save(saved);
  expect(readdirSync(saved).sort()).toEqual(['controller', 'node-1', 'node-2']);
  const content = contentOf(saved);

  await cluster.produce('orders', valued('undone'));
  await cluster.restore(snapshot);
  expect(await values()).toEqual(['a', 'b']);
  for (const options of [{ from: saved, size: 2 }, ...(IS_REMOTE ? [] : [{ from: snapshot }])]) {
    await using fork = await startCluster(options);
    await fork.node(2).kill();
    await fork.produce('orders', valued('own'));
    expect(await fork.offsets('billing')).toMatchObject([{ committed: 1, end: 3 }]);
  }
  expect(contentOf(saved)).toEqual(content);
});

test('no producer id is given out again after a restore', async () => {
  const { cluster } = await clusterOn();
  const snapshot = await cluster.snapshot();
  const ids = [];
  for (let round = 0; round < 2; round++) {
    for (const address of cluster.brokers) {
      const request = { transactionalId: null, transactionTimeoutMs: 1000 };
      ids.push((await (await dialNode(address)).call(InitProducerId, 4, request)).producerId);
    }
    await cluster.restore(snapshot);
  }
  expect(new Set(ids).size).toBe(6);
});

test('a snapshot fits only its own form and size', async ({ skip }) => {
  skip(IS_REMOTE, FORKS_IN_PROCESS);
  const { cluster, values } = await clusterOn({ size: 2 });
  await using broker = await startBroker();
  const [ofCluster, ofBroker] = [await cluster.snapshot(), await broker.snapshot()];
  await cluster.produce('orders', valued('kept'));
  await expect(startBroker({ from: ofCluster })).rejects.toThrow('is of a cluster of 2');
  await expect(broker.restore(ofCluster)).rejects.toThrow('is of a cluster of 2');
  await expect(startCluster({ from: ofCluster, size: 3 })).rejects.toThrow('is of a cluster of 2');
  await expect(startCluster({ from: ofBroker })).rejects.toThrow('is of a lone broker');
  await expect(cluster.restore(ofBroker)).rejects.toThrow('is of a lone broker');
  expect(await values()).toEqual(['kept']);
});

test('a directory opens only in its own form and size, and is otherwise left alone', async () => {
  const root = temporaryDirectory();
  const [lone, dataDir] = [join(root, 'lone'), join(root, 'cluster')];
  await (await startBroker({ dataDir: lone })).close();
  const first = await startCluster({ dataDir, size: 2, topics: { orders: 1 } });
  await first.produce('orders', valued('kept'));
  await expect(startCluster({ dataDir, size: 2 })).rejects.toMatchObject({ code: 'OTTLA_DIRECTORY_LOCKED' });
  await first.close();
  const content = contentOf(root);

  for (const key of ['dataDir', 'from']) {
    await expect(startCluster({ [key]: lone })).rejects.toThrow("holds one broker's data");
    await expect(startBroker({ [key]: dataDir })).rejects.toThrow('startCluster({ size: 2 })');
    for (const size of [1, 3])
      await expect(startCluster({ [key]: dataDir, size })).rejects.toThrow(
        `a cluster of 2, and not of ${size}`,
      );
  }
  await expect(startBroker({ dataDir: join(dataDir, 'node-1') })).rejects.toThrow(
    'part of the local cluster',
  );
  await expect(startCluster({ from: root })).rejects.toThrow('holds no local cluster');
  expect(contentOf(root)).toEqual(content);

  await using part = await startBroker({ from: join(dataDir, 'node-2') });
  expect(await part.records('orders')).toMatchObject([{ value: 'kept' }]);
  rmSync(join(dataDir, 'controller'), { recursive: true });
  await expect(startCluster({ dataDir, size: 2 })).rejects.toThrow("but not the cluster's metadata");
});

test("a node's directory with another's node id or cluster id stops the start before anything is written", async () => {
  const dataDir = temporaryDirectory();
  await (await startCluster({ dataDir, size: 2, topics: { orders: 1 } })).close();
  const path = join(dataDir, 'node-2', 'meta.properties');
  const own = readFileSync(path, 'utf8');

  for (const [line, wrong, reason] of [
    ['node.id=2', 'node.id=1', 'node-2 has node.id 1, and not 2'],
    [/cluster\.id=.*/, 'cluster.id=other', /node-2 has cluster id other, but .*controller has/],
  ]) {
    writeFileSync(path, own.replace(line, wrong));
    const content = contentOf(dataDir);
    await expect(startCluster({ dataDir, size: 2 })).rejects.toThrow(reason);
    expect(contentOf(dataDir)).toEqual(content);
  }
});

test.each([1, 2])(
  'node %i copies all again if its directory is lost while the cluster is stopped',
  async (id) => {
    const options = { dataDir: temporaryDirectory(), size: 2, topics: { orders: 1 } };
    const first = await startCluster(options);
    await first.produce('orders', valued('kept'));
    await first.close();
    rmSync(join(options.dataDir, `node-${id}`), { recursive: true });
    await using cluster = await startCluster(options);
    await cluster.node(3 - id).kill();
    expect(await cluster.records('orders')).toMatchObject([{ value: 'kept' }]);
  },
);
