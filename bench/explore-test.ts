import assert from 'node:assert/strict';
import kafkajs from 'kafkajs';
import type { RunningBroker } from '../src/index.ts';

const ORDERS = ['o-1', 'o-2', 'o-3'];

/**
 * A test of a consume-transform-produce app on kafkajs, with kafkajs's default settings. The app delivers at least once,
 * and the test allows duplicates, so it should pass under every fault.
 */
export async function consumeTransformProduce(broker: RunningBroker): Promise<void> {
  const kafka = new kafkajs.Kafka({
    clientId: 'billing',
    brokers: broker.brokers,
    logLevel: kafkajs.logLevel.NOTHING,
  });
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  const consumer = kafka.consumer({ groupId: 'billing' });
  try {
    await broker.produce(
      'orders',
      ORDERS.map((key) => ({ key, value: 'placed' })),
    );
    await Promise.all([producer.connect(), consumer.connect()]);
    await consumer.subscribe({ topic: 'orders', fromBeginning: true });
    await consumer.run({
      eachMessage: async ({ message: { key } }) =>
        void (await producer.send({ topic: 'invoices', messages: [{ key, value: 'due' }] })),
    });
    await broker.waitForGroup('billing', { until: 'caught-up' });
    const keys = (await broker.records('invoices')).map(({ key }) => key);
    assert.deepEqual(new Set(keys), new Set(ORDERS));
  } finally {
    await Promise.all([consumer.disconnect(), producer.disconnect()]);
  }
}
