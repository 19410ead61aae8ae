/** `npm run measure -- quota`: the rates of clients under a quota of 1 MB/s, and of their neighbours without one. */
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type Admin, type Kafka } from 'kafkajs';
import { withContext } from '../compat/harness/by-hand.ts';
import { until } from '../compat/harness/wait.ts';
import { kafkaFromJars } from '../compat/kafka/from-jars.ts';
import { BENCHMARK_JVM_FLAGS } from '../compat/kafka/node-files.ts';
import { ottlaFromDist } from '../compat/ottla/launch.ts';
import { setQuota } from '../compat/scenarios/support/quotas.ts';
import { type Contender, serverOf, start } from './brokers.ts';
import { startTool } from './load-tools.ts';
import type { Scope } from './scope.ts';
import { Workspace } from './workspace.ts';

const MB = 1_000_000;
const TOLERANCE = 0.2;
const RECORD_BYTES = 1000;
const ENDLESS = 2_000_000_000;
/** The measurement starts after the first burst, in which a client may use ten seconds of its quota. */
const WARM_UP_MS = 15_000;
/** This is ten times the broker's quota window of 11 s, because throttled clients send in bursts. */
const MEASURED_MS = 110_000;
const ALONE_MS = 10_000;
/** The topic holds more records than a consumer with a quota can read in one run. */
const BACKLOG_RECORDS = 200_000;

/** Each name is a client id, and also names that producer's topic or that consumer's group. */
const LIMITED = ['java-producer', 'kafkajs-producer', 'java-consumer', 'kafkajs-consumer'];
const NEIGHBOURS = ['free-producer', 'free-consumer'];

/** The producer without a quota writes gigabytes, so its topic retains little. */
const BRIEF = {
  'segment.bytes': `${128 * MB}`,
  'retention.bytes': `${512 * MB}`,
  'file.delete.delay.ms': '1000',
};
const settings = {
  'group.initial.rebalance.delay.ms': '0',
  'offsets.topic.num.partitions': '1',
  'log.initial.task.delay.ms': '0',
  'log.retention.check.interval.ms': '1000',
};
const CONTENDERS: Contender[] = [
  { name: 'Ottla', prepare: () => ottlaFromDist({ settings }) },
  { name: 'Kafka', prepare: () => kafkaFromJars({ settings, jvmFlags: BENCHMARK_JVM_FLAGS }) },
];

function clientOf(server: string, clientId: string): Kafka {
  return new kafkajs.Kafka({ brokers: [server], clientId, logLevel: kafkajs.logLevel.NOTHING });
}

async function javaProducer(scope: Scope, server: string, name: string): Promise<void> {
  await startTool(scope, 'ProducerPerformance', {
    'bootstrap-server': server,
    topic: name,
    'num-records': ENDLESS,
    'record-size': RECORD_BYTES,
    throughput: -1,
    'command-property': [`client.id=${name}`],
  });
}

async function javaConsumer(scope: Scope, server: string, name: string, topic: string): Promise<void> {
  await startTool(scope, 'ConsumerPerformance', {
    'bootstrap-server': server,
    topic,
    group: name,
    'num-records': ENDLESS,
    timeout: MEASURED_MS,
    'command-property': [`client.id=${name}`, 'auto.commit.interval.ms=100'],
  });
}

/** Produces until it has sent `records` records, or until its scope ends. */
async function kafkajsProducer(scope: Scope, server: string, name: string, records: number): Promise<void> {
  const producer = clientOf(server, name).producer({
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  const messages = Array.from({ length: 100 }, () => ({ value: Buffer.alloc(RECORD_BYTES) }));
  async function send(): Promise<void> {
    await producer.connect();
    for (let sent = 0; sent < records; sent += messages.length) {
      if (isEnding) break;
      await producer.send({ topic: name, messages });
    }
    await producer.disconnect();
  }
  let isEnding = false;
  const sending = send();
  await scope.own(() => ({
    async dispose() {
      isEnding = true;
      await sending;
    },
  }));
  await sending;
}

async function kafkajsConsumer(scope: Scope, server: string, name: string, topic: string): Promise<void> {
  const consumer = clientOf(server, name).consumer({ groupId: name });
  await scope.own(() => ({ dispose: () => consumer.disconnect() }));
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({ eachBatch: () => Promise.resolve() });
}

/** Asks the broker how many records a client has written or committed. */
async function progressOf(admin: Admin, name: string): Promise<number> {
  if (name.endsWith('producer')) return Number((await admin.fetchTopicOffsets(name))[0]?.high);
  return Number((await admin.fetchOffsets({ groupId: name }))[0]?.partitions[0]?.offset);
}

/** Returns each client's rate in MB of record values per second, after a warm-up. */
async function ratesOf(admin: Admin, names: string[], spanMs: number): Promise<Record<string, number>> {
  const look = (): Promise<number[]> => Promise.all(names.map((name) => progressOf(admin, name)));
  await until('every client to begin', look, (counts) => counts.every((count) => count > 0));
  await sleep(WARM_UP_MS);
  const [before, startMs] = [await look(), performance.now()];
  await sleep(spanMs);
  const [after, seconds] = [await look(), (performance.now() - startMs) / 1000];
  const rateOf = (index: number): number => ((after[index]! - before[index]!) * RECORD_BYTES) / MB / seconds;
  return Object.fromEntries(names.map((name, index) => [name, Number(rateOf(index).toFixed(2))]));
}

async function measure(scope: Scope, contender: Contender): Promise<Record<string, number>> {
  const { broker } = await start(scope, contender);
  const server = serverOf(broker);
  await withContext(broker.address, async (t) => {
    for (const name of LIMITED)
      await setQuota(t, { 'client-id': name }, { producer_byte_rate: MB, consumer_byte_rate: MB });
    for (const name of ['backlog', 'java-producer', 'kafkajs-producer']) await t.createTopic(name);
    await t.createTopic('free-producer', { configs: BRIEF });
  });
  const admin = clientOf(server, 'admin').admin();
  await scope.own(() => ({ dispose: () => admin.disconnect() }));
  await admin.connect();
  await kafkajsProducer(scope, server, 'backlog', BACKLOG_RECORDS);

  await javaProducer(scope, server, 'free-producer');
  await javaConsumer(scope, server, 'free-consumer', 'free-producer');
  const alone = await ratesOf(admin, NEIGHBOURS, ALONE_MS);

  await javaProducer(scope, server, 'java-producer');
  await javaConsumer(scope, server, 'java-consumer', 'backlog');
  kafkajsProducer(scope, server, 'kafkajs-producer', ENDLESS).catch((error: unknown) =>
    workspace.fail(error),
  );
  await kafkajsConsumer(scope, server, 'kafkajs-consumer', 'backlog');
  const rates = await ratesOf(admin, [...LIMITED, ...NEIGHBOURS], MEASURED_MS);
  for (const name of NEIGHBOURS) rates[`${name}, before the others began`] = alone[name]!;
  return rates;
}

const workspace = new Workspace();
try {
  const table: Record<string, Record<string, number>> = {};
  for (const contender of CONTENDERS) {
    const rates = await workspace.scope.nested((scope) => measure(scope, contender));
    for (const [name, rate] of Object.entries(rates)) (table[name] ??= {})[contender.name] = rate;
  }
  console.log('MB of values a second:');
  console.table(table);
  const missed = LIMITED.filter((name) => !(Math.abs(table[name]!.Ottla! - 1) <= TOLERANCE));
  if (missed.length > 0)
    console.error(`On Ottla, not within ${TOLERANCE * 100}% of the quota: ${missed.join(', ')}.`);
  await workspace.exit(missed.length > 0 ? 1 : 0);
} catch (error) {
  await workspace.fail(error);
}
