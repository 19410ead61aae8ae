/** Share consumers of real clients work through one partition (KIP-932). */
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { DescribeShareGroupOffsets } from '../../../src/protocol/messages/describe-share-group-offsets.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { pipInstall } from '../../clients/install.ts';
import type { Broker } from '../../harness/broker.ts';
import { withWire } from '../../harness/wire.ts';
import { kafkaJars } from '../../kafka/jars.ts';
import { bootstrap, createTopics, produce } from '../support/clients.ts';
import type { Program } from '../support/program.ts';
import type { Application, Stage } from '../support/stage.ts';

const GROUP_ID = 'workers';
const GROUP_RESOURCE = 32;
const LOCK = 'share.record.lock.duration.ms';

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

async function configure(broker: Broker, name: string, value: string): Promise<void> {
  const resources = [{ resourceType: GROUP_RESOURCE, resourceName: GROUP_ID, configs: [{ name, value }] }];
  const { responses } = await withWire(broker.address, (wire) =>
    wire.call(IncrementalAlterConfigs, 1, { resources }),
  );
  assert.equal(responses[0]?.errorCode, 0);
}

async function prepare(stage: Stage): Promise<Broker> {
  const broker = await stage.broker();
  await createTopics(broker, [{ topic: 'jobs', numPartitions: 1 }]);
  await configure(broker, 'share.auto.offset.reset', 'earliest');
  return broker;
}

/** Every seventh job is released once, and the job at `index` gets an order of its own. */
function produceJobs(broker: Broker, count: number, index = -1, order = ''): Promise<void> {
  const valueAt = (at: number): string => (at === index ? order : at % 7 === 3 ? 'release' : 'accept');
  return produce(
    broker,
    'jobs',
    Array.from({ length: count }, (_, at) => ({ value: valueAt(at) })),
  );
}

async function lag(broker: Broker): Promise<bigint | undefined> {
  const groups = [{ groupId: GROUP_ID, topics: [{ topicName: 'jobs', partitions: [0] }] }];
  const response = await withWire(broker.address, (wire) =>
    wire.call(DescribeShareGroupOffsets, 1, { groups }),
  );
  const partition = response.groups[0]?.topics[0]?.partitions[0];
  return partition?.errorCode === 0 ? partition.lag : undefined;
}

/** Returns the fields after the first word, for each line that starts with that word. */
function reported({ lines }: Program, word: string): string[][] {
  return lines.filter((line) => line.startsWith(`${word} `)).map((line) => line.split(' ').slice(1));
}

function offsets(program: Program, word: string): number[] {
  return reported(program, word)
    .map(([offset]) => Number(offset))
    .sort((a, b) => a - b);
}

const upTo = (count: number): number[] => Array.from({ length: count }, (_, offset) => offset);

export const javaShareConsumers: Application = {
  promise: 'three Java share consumers accept each record once, through releases, expired locks and a kill',
  install: () => void kafkaJars(),

  async run(stage) {
    const [broker] = await Promise.all([
      prepare(stage),
      stage.compile(kafkaJars(), [here('ShareWorkers.java')]),
    ]);
    const acceptedCount = (): number => offsets(workers, 'accepted').length;

    // Only the stalled poll gets a short lock, so that a busy machine cannot expire any other.
    await configure(broker, LOCK, stage.kind === 'dev' ? '1000' : '15000');
    await produceJobs(broker, 200, 0, 'stall');
    const workers = stage.java(kafkaJars(), 'ShareWorkers', [bootstrap(broker)]);
    await workers.printed('waiting at stall');
    await configure(broker, LOCK, '60000');
    workers.tell('more');
    await workers.until('the records of the expired lock', acceptedCount, (count) => count >= 200);
    assert.match(await workers.printed('delivered 0 2 '), /two|three/);
    workers.tell('go');

    // The broker is killed while one consumer holds locks, and the other two are at work.
    await produceJobs(broker, 3000, 500, 'hold');
    await workers.printed('waiting at hold');
    await broker.kill();
    await broker.start();
    workers.tell('go');
    await produceJobs(broker, 300);
    await workers.until(
      'a lag of 0',
      () => lag(broker),
      (count) => count === 0n,
    );

    // An acceptance that got no answer may have been stored, and then its record rightly never comes back.
    const settled = (): number[] =>
      [...new Set([...offsets(workers, 'accepted'), ...offsets(workers, 'unconfirmed')])].sort(
        (a, b) => a - b,
      );
    assert.deepEqual(
      await workers.until('every report', settled, ({ length }) => length >= 3500),
      upTo(3500),
    );
    await workers.until('the held record', () => offsets(workers, 'accepted').includes(700), Boolean);
    const accepted = offsets(workers, 'accepted');
    assert.deepEqual(accepted, [...new Set(accepted)], 'No record may be accepted twice');
    assert.ok(
      accepted.length >= 3500 - 2 * 20,
      'Only the polls that the kill interrupted may stay unconfirmed',
    );
    const deliveries = reported(workers, 'delivered');
    assert.ok(
      deliveries.filter(([offset]) => offset === '700').length >= 2,
      'The held record must come back',
    );
    assert.ok(
      deliveries.filter(([, count]) => count === '2').length >= 450,
      'Released records must come back',
    );
  },
};

export const pythonShareConsumer: Application = {
  promise: "confluent-kafka's share consumer accepts, releases and rejects",
  install: () => {},

  async run(stage) {
    const [broker, packages] = await Promise.all([
      prepare(stage),
      pipInstall('confluent-kafka/requirements.txt'),
    ]);
    await produceJobs(broker, 50, 5, 'reject');
    const script = here('../../clients/confluent-kafka/share_worker.py');
    const worker = stage.start('env', [`PYTHONPATH=${packages}`, 'python3', script, bootstrap(broker)]);
    await worker.until(
      'a lag of 0',
      () => lag(broker),
      (count) => count === 0n,
    );
    const expected = upTo(50).flatMap((offset) =>
      offset % 7 === 3 ? [`${offset} 1`, `${offset} 2`] : `${offset} 1`,
    );
    const deliveries = (): string[] => reported(worker, 'delivered').map((fields) => fields.join(' '));
    await worker.until('every report', deliveries, ({ length }) => length >= expected.length);
    assert.deepEqual(deliveries().sort(), expected.sort());
  },
};
