import { startBroker } from 'ottla';
import { afterAll, afterEach, beforeEach, expect } from 'vitest';

// vitest isolates test files, so each one that imports this gets a broker and an app of its own.
export const broker = await startBroker({ topics: { orders: 3, invoices: 3, 'orders.dead': 1 } });

process.env.KAFKA_BROKERS = broker.brokers.join(',');
process.env.KAFKA_LOG_LEVEL = 'NOTHING';
// A static import would run before the lines above.
const app = await import('../src/billing.js');
await app.start();
// The app reads only what is new, so it would miss an order that came before this.
await broker.waitForGroup('billing', { until: 'consuming' });

beforeEach(() => broker.clear());
// A finding is a mistake of a client that the broker has seen. A healthy app has none.
afterEach(async () => expect(await broker.findings()).toEqual([]));

afterAll(async () => {
  await app.stop();
  await broker.close();
});
