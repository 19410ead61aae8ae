/** Both registry clients for Node only convert values to bytes and back, so kafkajs carries their records. */
import { randomUUID } from 'node:crypto';
import library from 'kafkajs';
import { serve } from '../../protocol/serve.ts';

const { Kafka, logLevel, Partitioners } = library;

const kafka = new Kafka({
  brokers: [process.argv[2]],
  connectionTimeout: 10_000,
  logLevel: logLevel.NOTHING,
});

async function firstRecords(topics) {
  const records = new Map();
  const consumer = kafka.consumer({ groupId: randomUUID(), maxWaitTimeInMs: 100 });
  await consumer.connect();
  await consumer.subscribe({ topics, fromBeginning: true });
  await new Promise((resolve, reject) => {
    const eachMessage = async ({ topic, message }) => {
      if (records.set(topic, message).size === topics.length) resolve();
    };
    consumer.run({ eachMessage }).catch(reject);
  });
  await consumer.disconnect();
  return records;
}

/** `encode` and `decode` get the registry's URL, the topic, and 'key' or 'value'. */
export function serveWith({ encode, decode }) {
  return serve({
    async write({ registry, topic }) {
      const headers = {};
      const key = await encode(registry, topic, 'key', headers);
      const value = await encode(registry, topic, 'value', headers);
      const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
      await producer.connect();
      await producer.send({ topic: topic.name, messages: [{ key, value, headers }] });
      await producer.disconnect();
    },

    async read({ registry, topics }) {
      const records = await firstRecords(topics.map(({ name }) => name));
      const readings = {};
      for (const topic of topics) {
        const part = (field) => decode(registry, topic, field, records.get(topic.name));
        try {
          readings[topic.name] = { key: await part('key'), value: await part('value') };
        } catch (error) {
          readings[topic.name] = { error: String(error) };
        }
      }
      return readings;
    },
  });
}
