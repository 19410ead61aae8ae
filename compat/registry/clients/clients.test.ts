/**
 * Four registry clients write each sample through Ottla's broker and registry, and read each other's records.
 * on-confluent.txt says who reads whose records when the registry is Confluent's, and Ottla's must do as well.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startBroker } from '../../../src/index.ts';
import type { Installed } from '../../clients/install.ts';
import { Program } from '../../clients/program.ts';
import type { RegistryOperations, Topic } from '../../clients/registry/operations.ts';
import { LOOPBACK } from '../../harness/broker.ts';
import { CLIENTS, WITH_GO } from './programs.ts';
import { SAMPLES } from './samples.ts';

const RECORDING = new URL('on-confluent.txt', import.meta.url);
/** A line has the descriptors of one Protobuf part of the samples, so that the other clients can run without Go. */
const DESCRIPTORS = new URL('descriptors.txt', import.meta.url);
const { OTTLA_CONFLUENT_URL: CONFLUENT_URL, OTTLA_RECORD: RECORD } = process.env;

type Broker = Awaited<ReturnType<typeof startBroker>>;
type Programs = Map<string, Program<RegistryOperations>>;

let installs: Promise<Installed[]> | undefined;
const cleanUps: (() => Promise<unknown>)[] = [];
afterAll(async () => {
  for (const cleanUp of cleanUps.toReversed()) await cleanUp();
});

const dataOf = ({ key, value }: Topic) => ({ key: key.data, value: value.data });

/** Returns the samples with their descriptors. If the Go program runs, the recorded ones must be those that it compiles. */
async function withDescriptors(compiler: Program<RegistryOperations> | undefined): Promise<Topic[]> {
  const samples = structuredClone([...SAMPLES]);
  const parts = samples.flatMap(({ type, key, value }) => (type === 'PROTOBUF' ? [key, value] : []));
  const compiled: string[] = [];
  if (compiler) for (const part of parts) compiled.push(await compiler.call('compile', { part }));
  if (compiler && RECORD) writeFileSync(DESCRIPTORS, `${compiled.join('\n')}\n`);
  const recorded = readFileSync(DESCRIPTORS, 'utf8').trimEnd().split(/\r?\n/);
  if (compiler) expect(recorded).toEqual(compiled);
  for (const [at, part] of parts.entries()) Object.assign(part, { descriptors: recorded[at] });
  return samples;
}

/** Starts a broker and the programs, and lets each client write each sample to a topic named `SAMPLE.CLIENT`. */
async function writeAll(registryUrl?: string) {
  const broker = await startBroker({ http: true });
  cleanUps.push(() => broker.close());
  const registry = registryUrl ?? broker.registryUrl;
  const address = { host: LOOPBACK, port: Number(broker.brokers[0]!.split(':')[1]) };
  const programs: Programs = new Map();
  installs ??= Promise.all(CLIENTS.map((client) => client.install()));
  for (const [at, installed] of (await installs).entries()) {
    const program = new Program<RegistryOperations>(installed, address);
    cleanUps.push(() => program.end());
    programs.set(CLIENTS[at]!.name, program);
  }

  const samples = await withDescriptors(programs.get('franz-go'));
  const topics: Topic[] = [];
  for (const sample of samples) {
    for (const { name } of CLIENTS.filter(({ lacks }) => !lacks?.test(sample.name))) {
      const topic = { ...sample, name: `${sample.name}.${name}` };
      await broker.createTopic(topic.name);
      await programs.get(name)!.call('write', { registry, topic });
      topics.push(topic);
    }
  }
  return { broker, registry, programs, samples, topics };
}

/** Returns what each client makes of the record of each topic. */
async function readAll(programs: Programs, registry: string, topics: readonly Topic[]) {
  const withoutData = topics.map((topic) => ({
    ...topic,
    key: { ...topic.key, data: undefined },
    value: { ...topic.value, data: undefined },
  }));
  const byReader = [...programs].map(async ([reader, program]) => {
    const readings = await program.call('read', { registry, topics: withoutData });
    return topics.map((topic) => ({ reader, topic, reading: readings[topic.name] }));
  });
  return (await Promise.all(byReader)).flat();
}

type Readings = Awaited<ReturnType<typeof readAll>>;
const isRight = ({ topic, reading }: Readings[number]): boolean => isDeepStrictEqual(reading, dataOf(topic));

/** Each line of the recording is a topic, and then the clients that read its record. */
function readsOnConfluent(reader: string, topic: string): boolean {
  const lines = readFileSync(RECORDING, 'utf8').split(/\r?\n/);
  const readers = lines.map((line) => line.split(/ +/)).find(([name]) => name === topic);
  if (!readers) throw new Error(`The recording lacks ${topic}. Record it again.`);
  return readers.includes(reader);
}

const describeFailures = (readings: Readings): string[] =>
  readings
    .filter((each) => !isRight(each))
    .map(({ reader, topic, reading }) => `${reader} reads ${topic.name} as ${JSON.stringify(reading)}`);

test.skipIf(!CONFLUENT_URL)(
  'the recording says who reads what on Confluent (needs OTTLA_CONFLUENT_URL)',
  async () => {
    const { programs, registry, topics } = await writeAll(CONFLUENT_URL);
    const readings = await readAll(programs, registry, topics);
    const lines = topics.map((topic) => {
      const readers = readings.filter((each) => each.topic === topic && isRight(each));
      return `${[topic.name.padEnd(39), ...readers.map(({ reader }) => reader)].join(' ').trimEnd()}\n`;
    });
    if (RECORD) {
      writeFileSync(RECORDING, lines.join(''));
      console.log(describeFailures(readings).join('\n'));
    }
    expect(lines.join('')).toBe(readFileSync(RECORDING, 'utf8'));
  },
);

describe("with Ottla's registry", () => {
  let stage: Awaited<ReturnType<typeof writeAll>>;
  beforeAll(async () => {
    stage = await writeAll();
  });

  test('each client reads every record that it reads on Confluent', async () => {
    const readings = await readAll(stage.programs, stage.registry, stage.topics);
    const due = readings.filter(({ reader, topic }) => readsOnConfluent(reader, topic.name));
    expect(due.length).toBeGreaterThan(readings.length / 2);
    expect(describeFailures(due)).toEqual([]);
  });

  test.skipIf(!WITH_GO)('franz-go is among them (needs OTTLA_WITH_GO, because its build is slow)', () => {
    expect(stage.topics.filter(({ name }) => name.endsWith('.franz-go'))).toHaveLength(SAMPLES.length);
  });

  test("the kit decodes every client's records", async () => {
    for (const topic of stage.topics) {
      const [record] = await stage.broker.records(topic.name, { encoding: 'decoded' });
      expect.soft({ key: record!.key, value: record!.value }, topic.name).toEqual(dataOf(topic));
    }
  });

  test('each client reads what the kit encodes', async () => {
    const { broker, programs, registry, samples } = stage;
    const topics = samples.map((sample) => ({ ...sample, name: `${sample.name}.kit` }));
    for (const topic of topics) await produceWithKit(broker, topic);
    const readings = await readAll(programs, registry, topics);
    // The kit registers text, as franz-go does. Its paths skip a map's entry, as those of Confluent's Java and JS do.
    const modelOf = ({ name }: Topic): string =>
      name.replace(/kit$/, name.includes('after-map') ? 'confluent-js' : 'franz-go');
    const due = readings.filter(({ reader, topic }) => readsOnConfluent(reader, modelOf(topic)));
    expect(due.length).toBeGreaterThan(readings.length / 2);
    expect(describeFailures(due)).toEqual([]);
  });

  test('these applications give no finding', async () => {
    expect(await stage.broker.findings()).toEqual([]);
  });
});

async function produceWithKit(broker: Broker, topic: Topic): Promise<void> {
  const { name, type, framing } = topic;
  for (const field of ['key', 'value'] as const) {
    const references = [];
    for (const { name: subject, schema } of topic[field].references) {
      const { version } = await broker.registerSchema(subject, schema, { type });
      references.push({ name: subject, subject, version });
    }
    await broker.registerSchema(`${name}-${field}`, topic[field].schema, { type, references });
  }
  await broker.createTopic(name);
  await broker.produce(name, [dataOf(topic)], {
    keySubject: `${name}-key`,
    subject: `${name}-value`,
    message: topic.value.message,
    framing,
  });
}
