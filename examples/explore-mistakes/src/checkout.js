// Checkout writes each order to Kafka.
import { createKafka, createProducer } from './kafka.js';

async function placeOrders(brokers, orderIds, options) {
  const producer = createProducer(createKafka('checkout', brokers), options);
  await producer.connect();
  try {
    for (const key of orderIds)
      await producer.send({ topic: 'orders', messages: [{ key, value: 'placed' }] });
  } finally {
    await producer.disconnect();
  }
}

/** The default producer repeats a send whose reply is lost, and the broker stores the order again. */
export const mistaken = (brokers, orderIds) => placeOrders(brokers, orderIds, {});

export const mended = (brokers, orderIds) => placeOrders(brokers, orderIds, { idempotent: true });
