// Shipping requests a shipment for each order. Its producer fails fast, so that no order holds up the next.
import { consume, createKafka, createProducer } from './kafka.js';

async function start(brokers, onSendError) {
  const kafka = createKafka('shipping', brokers);
  const producer = createProducer(kafka, { retry: { retries: 0 } });
  await producer.connect();
  const stop = await consume(kafka, 'shipping', { topic: 'orders', fromBeginning: true }, async (key) => {
    try {
      await producer.connect(); // This does nothing unless the connection has dropped.
      await producer.send({ topic: 'shipments', messages: [{ key, value: 'requested' }] });
    } catch (error) {
      onSendError(error);
    }
  });
  return () => stop().then(() => producer.disconnect());
}

/** The handler only logs the error, so the order's offset is committed and the order is never shipped. */
export const mistaken = (brokers, log) => start(brokers, log);

/** kafkajs delivers the order again if its handler throws an error that is not marked as final. */
export const mended = (brokers, log) =>
  start(brokers, (error) => {
    log(error);
    throw new Error('The shipment could not be requested.', { cause: error });
  });
