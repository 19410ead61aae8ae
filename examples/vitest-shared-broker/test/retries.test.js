import { expect } from 'vitest';
import { broker, test } from './fixtures.js';

test('a shipment that Kafka refuses is sent again', async ({ app }) => {
  // The fault names this test's topic, so the other workers do not get it.
  const fault = await broker.inject({
    api: 'Produce',
    topic: app.shipments,
    error: 'NOT_ENOUGH_REPLICAS',
    times: 1,
  });
  await broker.produce(app.orders, [{ key: 'o-1', value: 'paid' }]);

  await broker.waitForGroup(app.groupId, { until: 'caught-up' });
  expect(await broker.records(app.shipments)).toMatchObject([{ key: 'o-1' }]);
  expect(fault.hits).toBe(1);
});
