import { afterAll, afterEach, beforeEach, expect, test } from '@jest/globals';
import { startBroker } from 'ottla';

// Jest gives each test file its own modules and its own process.env.
const broker = await startBroker({ topics: { orders: 3, shipments: 3 } });
process.env.KAFKA_BROKERS = broker.brokers.join(',');
// A static import would run before the line above.
const { start } = await import('../src/app.js');
const app = await start(['error', 'warn']);

// NestJS adds "-server" to the group's id. The app reads only what is new, so orders must come after this.
const GROUP = 'shipping-server';
await broker.waitForGroup(GROUP, { until: 'consuming' });

beforeEach(() => broker.clear());
// A finding is a mistake of a client that the broker has seen. A healthy app has none.
afterEach(async () => expect(await broker.findings()).toEqual([]));

afterAll(async () => {
  await app.close();
  await broker.close();
});

test.each([
  [2000, 'post'],
  [2001, 'freight'],
])('an order of %d g goes by %s', async (weightGrams, carrier) => {
  await broker.produce('orders', [{ value: JSON.stringify({ id: 'o-1', weightGrams }) }]);

  expect(await broker.waitForRecords('shipments')).toMatchObject([
    { key: 'o-1', value: JSON.stringify({ carrier }) },
  ]);
});

test('a download is not shipped', async () => {
  await broker.produce('orders', [{ value: JSON.stringify({ id: 'o-2', weightGrams: 0 }) }]);

  await broker.waitForGroup(GROUP, { until: 'caught-up' });
  expect(await broker.records('shipments')).toEqual([]);
});
