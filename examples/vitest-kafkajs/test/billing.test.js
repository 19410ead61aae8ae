import { expect, test } from 'vitest';
import { broker } from './setup.js';

const order = (key, ...items) => ({ key, value: JSON.stringify({ items }) });

test('an order is invoiced for the sum of its items', async () => {
  await broker.produce('orders', [
    order('o-1', { quantity: 2, unitCents: 450 }, { quantity: 1, unitCents: 100 }),
  ]);

  const [invoice] = await broker.waitForRecords('invoices');
  expect(invoice.key).toBe('o-1');
  expect(JSON.parse(invoice.value)).toEqual({ totalCents: 1000 });
});

test('a free order gets no invoice', async () => {
  await broker.produce('orders', [order('o-2', { quantity: 1, unitCents: 0 })]);

  // Once the app has committed the order, whatever it was going to send has been sent.
  await broker.waitForGroup('billing', { until: 'caught-up' });
  expect(await broker.records('invoices')).toEqual([]);
  expect(await broker.records('orders.dead')).toEqual([]);
});
