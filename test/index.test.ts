import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { once } from 'node:events';
import path from 'node:path';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type BrokerOptions, startBroker } from '../src/index.ts';
import { partitionCounts, temporaryDirectory, withAdmin } from './cli/support.ts';

async function start(options?: BrokerOptions) {
  const broker = await startBroker(options);
  onTestFinished(() => broker.close());
  return { broker, address: broker.brokers[0]! };
}

test('with no options, kafkajs produces and consumes', async () => {
  const { broker } = await start();
  expect(broker.brokers).toEqual([expect.stringMatching(/^127\.0\.0\.1:\d+$/)]);
  const kafka = new Kafka({ brokers: broker.brokers, logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer.send({ topic: 'orders', messages: [{ value: 'first' }] });
  await producer.disconnect();

  const consumer = kafka.consumer({ groupId: 'billing' });
  await consumer.subscribe({ topic: 'orders', fromBeginning: true });
  const value = await new Promise((resolve, reject) => {
    consumer.run({ eachMessage: async ({ message }) => resolve(message.value?.toString()) }).catch(reject);
  });
  await consumer.disconnect();
  expect(value).toBe('first');
});

test('brokers in memory share nothing', async () => {
  const [one, other] = await Promise.all([start({ topics: { orders: 1 } }), start()]);
  expect(await partitionCounts(one.address)).toEqual({ orders: 1 });
  expect(await partitionCounts(other.address)).toEqual({});
});

test('topics exist at once, with their partitions and settings', async () => {
  const { address } = await start({
    config: { 'num.partitions': 2, 'broker.rack': undefined },
    topics: { orders: 3, users: { config: { 'cleanup.policy': 'compact', 'retention.ms': 5 } } },
  });
  expect(await partitionCounts(address)).toEqual({ orders: 3, users: 2 });
  const resources = [{ type: 2, name: 'users', configNames: ['retention.ms'] }];
  const described = await withAdmin(address, (admin) =>
    admin.describeConfigs({ resources, includeSynonyms: false }),
  );
  expect(described.resources[0]?.configEntries).toMatchObject([{ configValue: '5' }]);
});

test.each([
  ['dataDir', (dataDir: string) => ({ dataDir })],
  ['log.dirs', (directory: string) => ({ config: { 'log.dirs': directory } })],
])('%s keeps the data for the next broker', async (_, options) => {
  const directory = temporaryDirectory();
  const first = await start({ ...options(directory), topics: { orders: 3 } });
  await first.broker.close();
  expect(existsSync(path.join(directory, 'orders-2'))).toBe(true);
  expect(await partitionCounts((await start(options(directory))).address)).toEqual({ orders: 3 });
});

test('disposal drops clients and frees the port, and a second close is harmless', async () => {
  const { broker, address } = await start();
  const port = Number(address.split(':')[1]);
  await expect(startBroker({ port })).rejects.toMatchObject({ code: 'OTTLA_PORT_IN_USE' });
  const client = connect(port, '127.0.0.1').on('error', () => {});
  await once(client, 'connect');
  const dropped = new Promise((resolve) => client.resume().on('close', resolve));
  await broker[Symbol.asyncDispose]();
  await broker.close();
  await dropped;
  expect((await start({ port })).address).toBe(address);
});

test('the environment is not read', async () => {
  vi.stubEnv('KAFKA_CREATE_TOPICS', 'orders:1:1');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await partitionCounts((await start()).address)).toEqual({});
});

test('a pino logger gets the warnings', async () => {
  const lines: string[] = [];
  const logger = pino({ level: 'warn' }, { write: (line) => void lines.push(line) });
  await start({ logger, config: { 'num.io.threads': 8, listeners: 'PLAINTEXT://:0' } });
  expect(lines).toEqual([expect.stringContaining('num.io.threads')]);
});

test.each<[unknown, RegExp]>([
  [9092, /argument is a number/],
  [null, /argument is null/],
  [{ datadir: 'x' }, /did you mean dataDir\?/],
  [{ memory: true }, /its options are dataDir, from, port/],
  [{ port: '9092' }, /port option is a string; pass a number/],
  [{ port: Number.NaN }, /0 to 65535/],
  [{ dataDir: '' }, /name a directory/],
  [{ strict: 'true' }, /pass a boolean/],
  [{ logger: true }, /pino logger/],
  [{ config: new Map() }, /config option is a map/],
  [{ config: { 'log.cleanup.policy': ['compact'] } }, /string with commas/],
  [{ config: { 'num.partition': 3 } }, /did you mean num\.partitions\?/],
  [{ topics: ['orders'] }, /is an array; pass an object such as \{ orders: 3 \}/],
  [{ topics: { orders: '3' } }, /number of partitions/],
  [{ topics: { orders: { partition: 3 } } }, /did you mean partitions\?/],
  [{ topics: { orders: { config: { retention: 1 } } } }, /No topic setting/],
])('%j is refused', async (options, message) => {
  await expect(startBroker(options as BrokerOptions)).rejects.toMatchObject({
    code: expect.stringMatching(/^OTTLA_BAD_/),
    message: expect.stringMatching(message),
  });
});
