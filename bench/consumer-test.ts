import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import kafkajs from 'kafkajs';
import type * as Library from '../src/index.ts';

/**
 * Runs a typical test of a kafkajs consumer on the built library, and returns how long it took. kafkajs has its default
 * settings, except for logging.
 */
export async function timeConsumerTest({ strict = false } = {}): Promise<number> {
  const { startBroker } = createRequire(import.meta.url)('../dist/index.cjs') as typeof Library;
  // Under `strict`, the first rebalance alone takes 3 s of the kit's default timeout of 4 s.
  const patience = strict ? { timeoutMs: 30_000 } : {};
  const seen: string[] = [];

  const begunMs = performance.now();
  const broker = await startBroker({ strict, topics: { orders: 3 } });
  const kafka = new kafkajs.Kafka({ brokers: broker.brokers, logLevel: kafkajs.logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId: 'billing' });
  try {
    await consumer.connect();
    await consumer.subscribe({ topic: 'orders' });
    await consumer.run({ eachMessage: async ({ message }) => void seen.push(String(message.value)) });
    await broker.waitForGroup('billing', { until: 'consuming', ...patience });
    await broker.produce('orders', [{ key: 'o-1', value: 'paid' }]);
    await broker.waitForGroup('billing', { until: 'caught-up', ...patience });
    assert.deepEqual(seen, ['paid']);
  } finally {
    await consumer.disconnect();
    await broker.close();
  }
  return performance.now() - begunMs;
}
