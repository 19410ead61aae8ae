import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { freePorts, LOOPBACK } from '../../harness/broker.ts';
import { kafkaJars } from '../../kafka/jars.ts';
import { writeProperties } from '../../kafka/node-files.ts';
import { bootstrap, readTopic } from '../support/clients.ts';
import type { Program } from '../support/program.ts';
import type { Application } from '../support/stage.ts';

const LINES = Array.from({ length: 2000 }, (_, index) => `line ${index}`);
const FIRST_LINES = 1200;

const SETTINGS = {
  'group.id': 'workers',
  'key.converter': 'org.apache.kafka.connect.storage.StringConverter',
  'value.converter': 'org.apache.kafka.connect.storage.StringConverter',
  'config.storage.topic': 'connect-configs',
  'offset.storage.topic': 'connect-offsets',
  'status.storage.topic': 'connect-status',
  'config.storage.replication.factor': '1',
  'offset.storage.replication.factor': '1',
  'status.storage.replication.factor': '1',
  'exactly.once.source.support': 'enabled',
  'consumer.isolation.level': 'read_committed',
  'offset.flush.interval.ms': '200',
  // A sink task that is given less time to stop may be cut off before its last commit.
  'task.shutdown.graceful.timeout.ms': '60000',
  // Scanning the class path for connectors would take most of the start.
  'plugin.discovery': 'service_load',
};

/** Calls Connect's REST API, and returns the status and the body. The status is 0 while nothing is listening. */
async function rest(url: string, init?: RequestInit): Promise<{ status: number; body: unknown }> {
  const reply = await fetch(url, init).catch(() => undefined);
  if (!reply) return { status: 0, body: undefined };
  return { status: reply.status, body: reply.ok ? await reply.json() : await reply.text() };
}

export const connect: Application = {
  promise: 'a distributed Connect worker keeps its connectors and their offsets over a restart',
  install: () => kafkaJars(),

  async run(stage) {
    const sources = ['LineSource.java', 'LineSink.java'].map((name) => join(import.meta.dirname, name));
    const [broker] = await Promise.all([stage.broker(), stage.compile(kafkaJars(), sources)]);
    cpSync(join(import.meta.dirname, 'META-INF'), join(stage.directory, 'META-INF'), { recursive: true });
    const [input, output] = [join(stage.directory, 'input.txt'), join(stage.directory, 'output.txt')];
    writeFileSync(output, '');
    const url = `http://${LOOPBACK}:${(await freePorts(1))[0]}`;
    const settings = writeProperties(join(stage.directory, 'worker.properties'), {
      ...SETTINGS,
      'bootstrap.servers': bootstrap(broker),
      listeners: url,
    });
    const connectors = {
      reader: {
        'connector.class': 'LineSource',
        'exactly.once.support': 'required',
        'topic.creation.default.partitions': '1',
        'topic.creation.default.replication.factor': '1',
        file: input,
        topic: 'lines',
      },
      writer: { 'connector.class': 'LineSink', file: output, topics: 'lines' },
    };

    async function startWorker(lineCount: number): Promise<Program> {
      writeFileSync(input, LINES.slice(0, lineCount).join('\n'));
      const worker = stage.java(kafkaJars(), 'org.apache.kafka.connect.cli.ConnectDistributed', [settings]);
      await worker.until(
        'a healthy worker',
        () => rest(`${url}/health`),
        ({ status }) => status === 200,
      );
      return worker;
    }

    async function create(worker: Program, name: keyof typeof connectors): Promise<void> {
      const headers = { 'content-type': 'application/json' };
      const request = { method: 'PUT', headers, body: JSON.stringify(connectors[name]) };
      // 409 means that the worker is rebalancing.
      const put = (): ReturnType<typeof rest> => rest(`${url}/connectors/${name}/config`, request);
      const { status, body } = await worker.until(`the ${name}`, put, (reply) => reply.status !== 409);
      assert.equal(status, 201, JSON.stringify(body));
    }

    const written = (): string[] => readFileSync(output, 'utf8').split(/\r?\n/).slice(0, -1);

    async function awaitSourceOffset(worker: Program, lines: number): Promise<void> {
      const offsets = [{ partition: { source: 'file' }, offset: { lines } }];
      await worker.until(
        `the source's offset of ${lines}`,
        () => rest(`${url}/connectors/reader/offsets`),
        ({ body }) => isDeepStrictEqual(body, { offsets }),
      );
    }

    const first = await startWorker(FIRST_LINES);
    await create(first, 'reader');
    await awaitSourceOffset(first, FIRST_LINES);
    await create(first, 'writer');
    await first.until('the first lines', written, ({ length }) => length >= FIRST_LINES);
    await first.stop();
    assert.deepEqual(written(), LINES.slice(0, FIRST_LINES));

    const second = await startWorker(LINES.length);
    await awaitSourceOffset(second, LINES.length);
    await second.until('the last line', written, (lines) => lines.at(-1) === LINES.at(-1));
    for (const [name, config] of Object.entries(connectors)) {
      assert.deepEqual((await rest(`${url}/connectors/${name}/config`)).body, { ...config, name });
    }
    await second.stop();

    // A source that lost its offset would double lines in the topic, and a sink that lost its own, in the file.
    assert.deepEqual(
      (await readTopic(broker, 'lines')).map(({ payload }) => payload),
      LINES,
    );
    assert.deepEqual(written(), LINES);
  },
};
