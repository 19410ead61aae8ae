import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../src/cluster/cluster.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { eventually } from '../support/eventually.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

test('a node that was killed and started again leaves nothing of its earlier lives in memory', async () => {
  const topics = [{ name: 'orders', partitions: 3, config: {} }];
  const cluster = await Cluster.start({
    config: resolveConfig({ port: 0, dataDir: '/data', brokers: 3, topics }),
    host: { clock: realClock, disk: new MemoryDisk(realClock), random: realRandom },
    logger: silentLogger,
  });
  onTestFinished(() => cluster.close());

  const lives = [];
  for (const id of [1, 2, 3, 1, 2, 3]) {
    lives.push(new WeakRef(cluster.broker(id).node.replicas));
    await cluster.killNode(id);
    await cluster.settled();
    await cluster.startNode(id);
    await cluster.settled();
  }
  await eventually(() => {
    collectGarbage();
    expect(lives.map((life) => life.deref() !== undefined)).toEqual(lives.map(() => false));
  }, 200);
});
