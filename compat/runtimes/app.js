/**
 * A user's program, which runs Ottla and kafkajs together in Bun or Deno. Its argument is the broker's options as JSON.
 * After its own checks it prints the broker's address, and serves until its input ends.
 */
import assert from 'node:assert';
import { once } from 'node:events';
import process from 'node:process';
import kafkajs from 'kafkajs';
import { startBroker, startCluster } from 'ottla';

const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'];
// The value is large enough for sendfile, and for a socket to fill up.
const VALUE = Array.from({ length: 120_000 }, (_, index) => index).join();

const options = JSON.parse(process.argv[2]);
const topics = { large: 1 };
for (const codec of CODECS) topics[codec] = { config: { 'compression.type': codec } };
const broker = await (options.size ? startCluster : startBroker)({ ...options, topics });

const ssl = options.tls && { ca: broker.ca };
const kafka = new kafkajs.Kafka({ brokers: broker.brokers, ssl, logLevel: kafkajs.logLevel.NOTHING });
const producer = kafka.producer({ idempotent: true });
const consumer = kafka.consumer({ groupId: 'large', maxWaitTimeInMs: 50 });
await producer.connect();
for (const topic of Object.keys(topics))
  await producer.send({
    topic,
    messages: Array.from({ length: 8 }, () => ({ value: VALUE.slice(0, 1000) })),
  });
for (let count = 0; count < 8; count++) await producer.send({ topic: 'large', messages: [{ value: VALUE }] });

const seen = [];
await consumer.subscribe({ topic: 'large', fromBeginning: true });
await consumer.run({ eachMessage: async ({ message }) => void seen.push(String(message.value)) });
await broker.waitForGroup('large', { until: 'caught-up', timeoutMs: 60_000 });
await Promise.all([producer.disconnect(), consumer.disconnect()]);
assert.strictEqual(seen.filter((value) => value === VALUE).length, 8);
// The broker has compressed these topics' records itself.
for (const codec of CODECS) assert.strictEqual((await broker.records(codec))[7].value, VALUE.slice(0, 1000));

console.log(JSON.stringify({ address: broker.brokers[0], ca: broker.ca }));
await once(process.stdin.resume(), 'end');
await broker.close();
