import library, { type Kafka } from 'kafkajs';
import type { Client } from '../client.ts';

const RECORDS_PER_SEND = 2000;

function kafkaAt(server: string): Kafka {
  return new library.Kafka({ brokers: [server], logLevel: library.logLevel.NOTHING });
}

export const kafkajs: Client = {
  name: 'kafkajs',
  // Its other codecs are plug-ins from other authors.
  codecs: ['none', 'gzip'],

  async produce(server, topic, codec, lines) {
    const producer = kafkaAt(server).producer({ createPartitioner: library.Partitioners.DefaultPartitioner });
    const compression = codec === 'gzip' ? library.CompressionTypes.GZIP : library.CompressionTypes.None;
    await producer.connect();
    try {
      for (let start = 0; start < lines.length; start += RECORDS_PER_SEND) {
        const pairs = lines.slice(start, start + RECORDS_PER_SEND).map((line) => line.split(':'));
        await producer.send({
          topic,
          compression,
          messages: pairs.map(([key, value = '']) => ({ key, value })),
        });
      }
    } finally {
      await producer.disconnect();
    }
  },

  async consume(server, topic, group, count) {
    const consumer = kafkaAt(server).consumer({ groupId: group });
    const lines: string[] = [];
    await consumer.connect();
    try {
      await consumer.subscribe({ topic, fromBeginning: true });
      await new Promise<void>((resolve, reject) => {
        consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
        consumer.on(consumer.events.END_BATCH_PROCESS, () => lines.length >= count && resolve());
        consumer
          .run({
            eachMessage: async ({ message }) =>
              void lines.push(`${String(message.key)}:${String(message.value)}`),
          })
          .catch(reject);
      });
    } finally {
      await consumer.disconnect();
    }
    return lines;
  },
};
