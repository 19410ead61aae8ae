import { expect } from 'vitest';
import { broker, test } from './fixtures.js';

test('a paid order is shipped', async ({ app }) => {
  await broker.produce(app.orders, [{ key: 'o-1', value: 'paid' }]);

  expect(await broker.waitForRecords(app.shipments)).toMatchObject([{ key: 'o-1', value: 'packed' }]);
});

test('a cancelled order is not shipped', async ({ app }) => {
  await broker.produce(app.orders, [{ key: 'o-2', value: 'cancelled' }]);

  await broker.waitForGroup(app.groupId, { until: 'caught-up' });
  expect(await broker.records(app.shipments)).toEqual([]);
});
