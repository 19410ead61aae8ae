import { randomUUID } from 'node:crypto';
import { connectBroker } from 'ottla';
import { afterAll, test as base, expect, inject } from 'vitest';
import { startShipping } from '../src/shipping.js';

export const broker = await connectBroker(inject('brokerUrl'));
afterAll(() => broker.close());

// Test files run in parallel, and clear() would act on all of them. So each test gets its own topics and group.
export const test = base.extend({
  async app({ task }, use) {
    const id = randomUUID();
    const app = { groupId: `shipping-${id}`, orders: `orders-${id}`, shipments: `shipments-${id}` };
    await broker.createTopic(app.orders, { partitions: 3 });
    await broker.createTopic(app.shipments);
    const stop = await startShipping({ brokers: broker.brokers, ...app });
    await use(app);
    await stop();

    const findings = await broker.findings();
    expect(findings, `The broker saw mistakes by the end of "${task.name}"`).toEqual([]);
  },
});
