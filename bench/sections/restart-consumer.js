// An app with a default kafkajs consumer. It is JavaScript, so that no compiler's start is timed with it.
import library from 'kafkajs';

const [server, name] = process.argv.slice(2);
const kafka = new library.Kafka({ brokers: [server] });
const consumer = kafka.consumer({ groupId: name });

// Its channel closes when the benchmark ends, by whatever means.
process.on('disconnect', () => process.exit());
process.on('message', () => {
  const startMs = performance.now();
  void consumer.disconnect().then(() => process.send({ disconnectMs: performance.now() - startMs }));
});

await consumer.connect();
await consumer.subscribe({ topic: name, fromBeginning: true });
await consumer.run({
  eachMessage: async ({ message }) => void process.send({ value: String(message.value) }),
});
