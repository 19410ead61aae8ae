// A program of its own. The test sees it only through Kafka, so it could be written in any language.
import kafkajs from 'kafkajs';

const { Kafka, logLevel, Partitioners } = kafkajs;
const kafka = new Kafka({ brokers: process.env.KAFKA_BROKERS.split(','), logLevel: logLevel.WARN });
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
const consumer = kafka.consumer({ groupId: 'shipping' });

await Promise.all([producer.connect(), consumer.connect()]);
await consumer.subscribe({ topic: 'orders', fromBeginning: true });
await consumer.run({
  async eachMessage({ message: { key, value } }) {
    if (String(value) !== 'paid') return;
    await producer.send({ topic: 'shipments', messages: [{ key, value: 'packed' }] });
  },
});
