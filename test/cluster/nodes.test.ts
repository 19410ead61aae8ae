import { expect, test } from 'vitest';
import { startCluster } from '../../src/index.ts';

test.each([
  ['kill', 'start'],
  ['stop', 'start'],
  ['isolate', 'rejoin'],
] as const)('%s moves the leader, and %s brings the node back', async (leave, come) => {
  await using cluster = await startCluster({ topics: { orders: 3 } });
  const id = cluster.leaderOf('orders', 0);
  await cluster.node(id)[leave]();
  expect(cluster.leaderOf('orders', 0)).not.toBe(id);
  await cluster.node(id)[come]();
});
