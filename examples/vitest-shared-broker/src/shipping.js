import { Kafka, logLevel, Partitioners } from 'kafkajs';

/** Ships the orders that are paid. Returns the function that stops the app. */
export async function startShipping({ brokers, groupId, orders, shipments }) {
  const kafka = new Kafka({ clientId: 'shipping', brokers, logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  const consumer = kafka.consumer({ groupId });
  await Promise.all([producer.connect(), consumer.connect()]);
  await consumer.subscribe({ topic: orders, fromBeginning: true });
  await consumer.run({
    async eachMessage({ message: { key, value } }) {
      if (String(value) !== 'paid') return;
      await producer.send({ topic: shipments, messages: [{ key, value: 'packed' }] });
    },
  });
  return async () => {
    await consumer.disconnect();
    await producer.disconnect();
  };
}
