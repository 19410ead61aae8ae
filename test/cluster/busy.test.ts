import { expect, onTestFinished, test, vi } from 'vitest';
import { Switchboard } from '../../src/network/switchboard.ts';
import { batchOf } from '../support/fixtures.ts';
import { clusterOn, dialNode } from './kit-support.ts';

test('writes that come together are copied together, not by a fetch each', async () => {
  const { cluster } = await clusterOn({ topics: { orders: 1 } });
  const leaderId = cluster.leaderOf('orders', 0);
  const clients = await Promise.all(
    Array.from({ length: 40 }, () => dialNode(cluster.brokers[leaderId - 1])),
  );
  const writeAll = () => Promise.all(clients.map((client) => client.produce('orders', batchOf(['one']))));
  await writeAll();

  const transit = vi.spyOn(Switchboard.prototype, 'transit');
  onTestFinished(() => transit.mockRestore());
  for (const { errorCode } of await writeAll()) expect(errorCode).toBe(0);
  const fetches = transit.mock.calls.filter(([, to]) => to === leaderId);
  expect(fetches.length).toBeLessThan(clients.length);
});
