import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { after, afterEach, beforeEach, test } from 'node:test';
import { startBroker } from 'ottla';

const broker = await startBroker({ topics: { orders: 3, shipments: 1 } });
beforeEach(() => broker.clear());
// A finding is a mistake of a client that the broker has seen. A healthy app has none.
afterEach(async () => assert.deepEqual(await broker.findings(), []));
after(() => broker.close());

/** Runs the app until the test ends, or until the function that this returns has killed it. */
function startApp(t) {
  const app = fork(new URL('../src/shipping.js', import.meta.url), {
    env: { ...process.env, KAFKA_BROKERS: broker.brokers.join(',') },
  });
  const exited = once(app, 'exit');
  async function kill() {
    app.kill('SIGKILL');
    await exited;
  }
  t.after(kill);
  return kill;
}

async function shipped() {
  // The wait includes the app's start, which a busy machine makes slow.
  await broker.waitForGroup('shipping', { until: 'caught-up', timeoutMs: 20_000 });
  return (await broker.records('shipments')).map(({ key }) => key);
}

void test('only paid orders are shipped', async (t) => {
  await broker.produce('orders', [
    { key: 'o-1', value: 'cancelled' },
    { key: 'o-2', value: 'paid' },
  ]);
  startApp(t);

  assert.deepEqual(await shipped(), ['o-2']);
});

void test('after a kill, the app goes on from its last commit', async (t) => {
  const kill = startApp(t);
  await broker.produce('orders', [{ key: 'o-3', value: 'paid' }]);
  assert.deepEqual(await shipped(), ['o-3']);

  await kill();
  await broker.produce('orders', [{ key: 'o-4', value: 'paid' }]);
  startApp(t);

  assert.deepEqual(await shipped(), ['o-3', 'o-4']);
});
