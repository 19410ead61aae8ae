/** The findings that need librdkafka to provoke them, each beside its healthy look-alike. */
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker } from '../../src/index.ts';
import { LOOPBACK } from '../harness/broker.ts';
import { pipeLines, runCommand } from '../harness/command.ts';

async function start(options: Parameters<typeof startBroker>[0]) {
  const broker = await startBroker(options);
  onTestFinished(() => broker.close());
  const connection = ['-b', broker.brokers[0]!];
  return {
    broker,
    connection,
    kcat: (args: string[], lines?: string[]) => pipeLines('kcat', [...connection, ...args], lines),
  };
}

test.each([3, 30])(
  'kafkajs and librdkafka split %i keys, unless librdkafka uses murmur2',
  async (keyCount) => {
    const { broker, kcat } = await start({ topics: { agreed: 6, split: 6 } });
    const keys = Array.from({ length: keyCount }, (_, at) => `customer-${at}`);
    const kafka = new Kafka({ clientId: 'shop', brokers: broker.brokers, logLevel: logLevel.NOTHING });
    const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
    for (const topic of ['agreed', 'split'])
      await producer.send({ topic, messages: keys.map((key) => ({ key, value: 'v' })) });
    await producer.disconnect();

    const lines = keys.map((key) => `${key}:v`);
    await kcat(['-P', '-K:', '-t', 'agreed', '-X', 'partitioner=murmur2_random'], lines);
    expect(await broker.findings()).toEqual([]);
    await kcat(['-P', '-K:', '-t', 'split'], lines);
    const findings = await broker.findings();
    expect(findings).toMatchObject([
      { code: 'key-in-two-partitions', topics: ['split'], clientId: 'rdkafka' },
    ]);
    expect(findings[0]!.message).toContain('client "shop" partitions by murmur2');
    expect(findings[0]!.message).toContain('client "rdkafka" (librdkafka) partitions by CRC32');
    expect(findings[0]!.fix).toContain('partitioner=murmur2_random');
  },
);

test("librdkafka's retry after a timeout is stored twice, and equal lines are not a retry", async () => {
  const { broker, kcat } = await start({ topics: { orders: 1 } });
  for (let run = 0; run < 2; run++) await kcat(['-P', '-t', 'orders'], ['tick', 'tick']);
  expect(await broker.findings()).toEqual([]);
  broker.inject({ api: 'Produce', delayMs: 60_000, times: 1 });
  await kcat(['-P', '-E', '-t', 'orders', '-X', 'socket.timeout.ms=1000'], ['order']);
  expect(await broker.findings()).toMatchObject([{ code: 'retry-stored-twice', clientId: 'rdkafka' }]);
});

test('a producer that never reaches the advertised address is a finding, and kcat -L is not', async () => {
  const deadEnd = createServer((socket) => socket.destroy()).listen(0, LOOPBACK);
  await once(deadEnd, 'listening');
  onTestFinished(() => void deadEnd.close());
  const config = { 'advertised.port': (deadEnd.address() as AddressInfo).port };
  const { broker, connection, kcat } = await start({ topics: { orders: 1 }, config });
  for (let run = 0; run < 4; run++) await Promise.all([kcat(['-L']), kcat(['-L', '-t', 'orders'])]);
  expect(await broker.findings()).toEqual([]);
  await runCommand(
    'kcat',
    [...connection, '-P', '-E', '-t', 'orders', '-X', 'message.timeout.ms=4000'],
    'order\n',
  );
  expect(await broker.findings()).toMatchObject([{ code: 'unreachable-address', topics: ['orders'] }]);
});
