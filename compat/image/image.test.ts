import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../harness/broker.ts';
import { docker, imageUnderTest, runToEnd, whyNoCompose } from './docker.ts';

const skipReason = await whyNoCompose();
let image: string;

beforeAll(async () => {
  if (!skipReason) image = await imageUnderTest();
});
beforeEach(({ skip }) => skip(skipReason !== undefined, skipReason));

/** Runs a shell command in a container of its own, as root, with the directory at /mounted. */
const inDirectory = (directory: string, command: string) =>
  runToEnd(['-v', `${directory}:/mounted`, '-w', '/mounted', image, 'sh', '-ec', command]);

/** A container empties the directory, because its files belong to the container's users. */
function scratchDirectory(): string {
  const directory = mkdtempSync(path.join(tmpdir(), 'ottla-image-'));
  onTestFinished(async () => {
    await inDirectory(directory, 'find . -mindepth 1 -delete');
    rmSync(directory, { recursive: true });
  });
  return directory;
}

function client(port: number, mechanism?: string) {
  const sasl = mechanism && { mechanism, username: 'bob', password: 'two' };
  return new Kafka({ brokers: [`127.0.0.1:${port}`], sasl, logLevel: logLevel.NOTHING });
}

async function send(kafka: Kafka, value: string): Promise<void> {
  const producer = kafka.producer({
    allowAutoTopicCreation: false,
    createPartitioner: Partitioners.DefaultPartitioner,
  });
  await producer.connect();
  await producer
    .send({ topic: 'orders', messages: [{ value, partition: 0 }] })
    .finally(() => producer.disconnect());
}

/** Returns the number of records in each partition of the topic. */
async function recordCounts(kafka: Kafka): Promise<number[]> {
  const admin = kafka.admin();
  await admin.connect();
  const offsets = await admin.fetchTopicOffsets('orders').finally(() => admin.disconnect());
  return offsets.sort((one, other) => one.partition - other.partition).map(({ high }) => Number(high));
}

test.for([
  { style: 'apache', innerPort: 19092, mechanisms: [] },
  { style: 'confluent', innerPort: 29092, mechanisms: ['plain', 'scram-sha-512'] },
  { style: 'bitnami', innerPort: 9092, mechanisms: ['plain', 'scram-sha-256'] },
  { style: 'wurstmeister', innerPort: 9092, mechanisms: [] },
  { style: 'debezium', innerPort: undefined, mechanisms: [] },
])(
  'a compose file in the $style style serves the host and other containers, and keeps its data',
  async ({ style, innerPort, mechanisms }) => {
    const [port] = await freePorts(1);
    const variables = { IMAGE: image, PORT: String(port), SCRATCH: scratchDirectory() };
    const file = fileURLToPath(new URL(`styles/${style}.yaml`, import.meta.url));
    const project = `ottla-${randomUUID().slice(0, 8)}`;
    const compose = (...args: string[]) => docker(['compose', '-f', file, '-p', project, ...args], variables);
    const inOtherContainer = (command: string) =>
      runToEnd([
        '--network',
        `${project}_default`,
        image,
        'sh',
        '-c',
        `${command} -b kafka:${innerPort ?? port}`,
      ]);
    const up = async () => {
      await compose('up', '--detach');
      const exitCode = await docker(['wait', await compose('ps', '--all', '--quiet', 'init')]);
      expect(exitCode, await compose('logs')).toBe('0');
      return compose('ps', '--quiet', 'kafka');
    };
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail') console.log(await compose('logs'));
      await compose('down', '--volumes');
    });

    const first = await up();
    await send(client(port, mechanisms[0]), 'from the host');
    await inOtherContainer('echo from a container | ottla produce orders -p 0');
    expect(await compose('logs', 'kafka')).not.toContain('runs as root');

    // With --volumes, rm also deletes the anonymous volume, so only the compose file's own volume is left.
    await compose('rm', '--stop', '--force', '--volumes');
    expect(await up()).not.toBe(first);
    expect(await recordCounts(client(port, mechanisms[1]))).toEqual([2, 0, 0]);
    expect(await inOtherContainer('ottla consume orders')).toBe('from the host\nfrom a container');
  },
);

/** Starts a broker without Compose, and resolves once it is ready. */
async function run(flags: string[], command: string[] = []) {
  const name = await docker(['run', '--detach', ...flags, image, ...command]);
  onTestFinished(() => docker(['rm', '--force', '--volumes', name]).then(() => {}));
  await expect.poll(() => docker(['logs', name]), { timeout: 60_000, interval: 250 }).toContain('is ready');
  const beside = (...args: string[]) =>
    runToEnd(['--network', `container:${name}`, '--volumes-from', name, image, ...args]);
  return { name, beside };
}

test('with no settings, the image sends the host to the published port, and runs commands', async () => {
  const [port] = await freePorts(1);
  const { beside } = await run(
    ['-p', `127.0.0.1:${port}:${port}`],
    ['--port', String(port), '--topic', 'orders'],
  );
  const admin = client(port).admin();
  await admin.connect();
  const { brokers } = await admin.describeCluster().finally(() => admin.disconnect());
  expect(brokers).toMatchObject([{ host: 'localhost', port }]);
  expect(await beside('topics', '-b', `localhost:${port}`)).toContain('orders');
  expect(await beside('stat', '-c', '%u', '/var/lib/kafka/data/meta.properties')).toBe('1000');
});

test.for(['1001', '1000', '0'])(
  'data that user %s left in a bind mount opens, and keeps its owner',
  async (owner) => {
    const directory = scratchDirectory();
    const mount = ['-v', `${directory}:/bitnami/kafka`];
    await inDirectory(directory, 'chmod 755 .');
    await docker(['stop', '-t', '30', (await run(mount, ['--topic', 'orders'])).name]);
    await inDirectory(directory, `chown -R ${owner}:0 data && chmod -R go= data`);

    const { name, beside } = await run(mount);
    await beside('sh', '-c', 'echo paid | ottla produce orders');
    expect(await beside('topics')).toContain('orders');
    // A clean stop writes new files, which show who the broker ran as.
    await docker(['stop', '-t', '30', name]);
    expect(await inDirectory(directory, 'stat -c %u data/.kafka_cleanshutdown')).toBe(owner);
    expect(await inDirectory(directory, 'find data -printf "%U\\n" | sort -u')).toBe(owner);
  },
);

test('the image runs with a read-only file system and no capabilities', async () => {
  const { beside } = await run(['--read-only', '--cap-drop', 'ALL'], ['--topic', 'orders']);
  expect(await beside('topics')).toContain('orders');
});
