import { expect, test } from 'vitest';
import { broker } from './setup.js';

const value = JSON.stringify({ items: [{ quantity: 1, unitCents: 450 }] });

async function handle(...orders) {
  await broker.produce('orders', orders);
  await broker.waitForGroup('billing', { until: 'caught-up' });
  return { invoices: await broker.records('invoices'), dead: await broker.records('orders.dead') };
}

test('an invoice that Kafka refuses twice is sent again', async () => {
  const fault = broker.inject({ api: 'Produce', topic: 'invoices', error: 'NOT_ENOUGH_REPLICAS', times: 2 });

  expect(await handle({ key: 'o-1', value })).toMatchObject({ invoices: [{ key: 'o-1' }], dead: [] });
  expect(fault.hits).toBe(2);
});

test('after three refusals the order is a dead letter, and the next one is billed', async () => {
  const fault = broker.inject({ api: 'Produce', topic: 'invoices', error: 'NOT_ENOUGH_REPLICAS', times: 3 });

  expect(
    await handle({ key: 'o-2', value, partition: 0 }, { key: 'o-3', value, partition: 0 }),
  ).toMatchObject({
    invoices: [{ key: 'o-3' }],
    dead: [{ key: 'o-2', value, headers: { error: 'KafkaJSNumberOfRetriesExceeded' } }],
  });
  expect(fault.hits).toBe(3);
});

test('an order that is not JSON is a dead letter', async () => {
  expect(await handle({ key: 'o-4', value: '<order/>' })).toMatchObject({
    invoices: [],
    dead: [{ key: 'o-4', value: '<order/>', headers: { error: 'SyntaxError' } }],
  });
});
