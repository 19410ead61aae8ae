/** Runs Schemathesis against the HTTP API. FUZZ_SEED and FUZZ_CASES choose another or a longer run. */
import { fileURLToPath } from 'node:url';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker, startCluster } from '../../src/index.ts';
import { pipInstall } from '../clients/install.ts';
import { runCommand } from '../harness/command.ts';
import { onlyInFullRun } from '../harness/full.ts';

const { FUZZ_SEED = '1', FUZZ_CASES = '16' } = process.env;
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Writes plain, binary, aborted and committed records. */
async function fill(kafka) {
  const admin = kafka.admin();
  const producer = kafka.producer({
    transactionalId: 'checkout',
    createPartitioner: Partitioners.DefaultPartitioner,
  });
  await Promise.all([admin.connect(), producer.connect()]);
  const compact = [{ name: 'cleanup.policy', value: 'compact' }];
  const topics = [
    { topic: 'orders', numPartitions: 2 },
    { topic: 'prices', configEntries: compact },
    { topic: 'empty' },
  ];
  await admin.createTopics({ topics });
  const messages = [
    { key: 'a', value: '{"total":24}', headers: { trace: 't-1' }, partition: 0 },
    { key: Buffer.from([0, 255]), value: Buffer.from([254]), partition: 0 },
    { key: 'a', value: null, partition: 0 },
  ];
  for (const ending of ['commit', 'abort', 'commit']) {
    const transaction = await producer.transaction();
    for (const topic of ['orders', 'prices']) await transaction.send({ topic, messages });
    await transaction[ending]();
  }
  await Promise.all([admin.disconnect(), producer.disconnect()]);
}

/** Registers a schema in each language, and writes records by them, and one that does not decode. */
async function addSchemas(broker) {
  const schemas = {
    'orders-value': [['null', 'long', 'string', { type: 'map', values: 'bytes' }], 7],
    proto: ['syntax = "proto3"; message Order { int64 id = 1; }', { id: 7 }],
    anything: [{}, { id: 7 }],
  };
  for (const [subject, [schema, value]] of Object.entries(schemas)) {
    await broker.registerSchema(subject, schema);
    await broker.produce('orders', [{ key: value, value }], { subject, keySubject: subject });
  }
  await broker.produce('orders', [{ value: Buffer.from([0, 0, 0, 0, 1, 99]) }]);
}

/** Makes one group with a live member, and one that has only commits and an awkward name. */
async function addGroups(kafka, broker) {
  const consumer = kafka.consumer({ groupId: 'billing', maxWaitTimeInMs: 500 });
  onTestFinished(() => consumer.disconnect());
  await consumer.subscribe({ topic: 'orders', fromBeginning: true });
  await consumer.run({ eachMessage: async () => {} });
  await broker.waitForGroup('billing', { timeoutMs: 60_000 });
  const body = JSON.stringify({ group: 'a/../b %', topics: ['orders'], to: 'earliest' });
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`${broker.url}/api/groups/reset`, { method: 'POST', headers, body });
  expect(response.status, await response.text()).toBe(200);
}

test.for([
  ['a broker', startBroker, '.'],
  ['a cluster', startCluster, 'nodes|leader|broker'],
] as const)(
  'no generated request gets a 500 from %s, breaks its schema or stops it',
  async ([, start, paths], context) => {
    if (start === startBroker) onlyInFullRun(context);
    const broker = await start({ http: true });
    // `close` rejects if a failure has stopped the broker.
    onTestFinished(() => broker.close());
    const kafka = new Kafka({ brokers: broker.brokers, logLevel: logLevel.NOTHING });
    await fill(kafka);
    await addSchemas(broker);
    await addGroups(kafka, broker);

    const python = [
      `PYTHONPATH=${await pipInstall('../http/requirements.txt')}`,
      `HYPOTHESIS_STORAGE_DIRECTORY=${beside('../../node_modules/.cache/hypothesis')}`,
      'python3',
    ];
    const args = [beside('fuzz.py'), broker.url, FUZZ_CASES, FUZZ_SEED, paths];
    const { exitCode, stdout, stderr } = await runCommand('env', [...python, ...args]);
    const results = stdout.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
    expect(results.flatMap(({ failures }) => failures)).toEqual([]);
    expect(exitCode, stderr).toBe(0);

    // The run proves little unless most operations have also succeeded.
    const succeeded = results.filter(({ statuses }) => statuses[200] > 0);
    expect(succeeded.length, stdout).toBeGreaterThan(results.length * 0.7);
    await broker.produce('afterwards', [{ value: 'alive' }]);
    expect(await broker.records('afterwards')).toMatchObject([{ value: 'alive' }]);
  },
);
