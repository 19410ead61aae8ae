// A kafkajs consumer with default settings. It prints each value of "orders", and "committed" after each commit.
import kafkajs from 'kafkajs';

const kafka = new kafkajs.Kafka({ brokers: [process.argv[2]], logLevel: kafkajs.logLevel.NOTHING });
const consumer = kafka.consumer({ groupId: 'billing' });
consumer.on(consumer.events.COMMIT_OFFSETS, () => console.log('committed'));
await consumer.connect();
await consumer.subscribe({ topic: 'orders', fromBeginning: true });
await consumer.run({ eachMessage: async ({ message }) => console.log(message.value.toString()) });
