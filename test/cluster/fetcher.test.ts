import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { ReplicaFetcher } from '../../src/replica/replica-fetcher.ts';

test('a follower lets the event loop turn between fetches, so that writes from many connections share one', async () => {
  const due = new Set();
  const clock = {
    monotonicMs: () => 0,
    after(_delayMs, task) {
      due.add(task);
      return { cancel: () => due.delete(task) };
    },
  };
  // The leader responds at once to the first five fetches.
  const call = vi.fn(() =>
    call.mock.calls.length > 5
      ? new Promise(() => {})
      : Promise.resolve({ errorCode: 0, sessionId: 0, responses: [] }),
  );
  const fetcher = new ReplicaFetcher(
    1,
    {
      nodeId: 2,
      config: resolveConfig({ brokers: 3, port: 0, dataDir: '/data' }),
      clock,
      logger: silentLogger,
      fail: (error) => expect.unreachable(String(error)),
      brokerEpoch: () => 1n,
      channelTo: () => ({ call }),
    },
    { holdsBack: () => false },
  );
  onTestFinished(() => fetcher.close());
  fetcher.follow({ index: 0, log: { startOffset: 0, endOffset: 0 } }, 'orders', 'id', 0);

  for (const turn of [1, 2, 3]) {
    for (const task of Array.from(due)) task();
    await setImmediate();
    expect(call).toHaveBeenCalledTimes(turn);
  }
});
