/** A registration that was acknowledged is never lost, and no id or version is ever given to two schemas. */
import { setTimeout as pause } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startBroker, startCluster } from '../../src/index.ts';
import { until } from '../harness/wait.ts';
import { call, succeed } from './http.ts';
import { CONFLUENT_START, prepareConfluent, prepareOttla, spawnUntilAnswer } from './processes.ts';

const WRITERS = 8;
const KILLS = 4;
const REGISTRATIONS_BETWEEN_KILLS = 40;
const RETRY_MS = 10;
/** After this many requests, the writers move on to three new subjects. */
const TURNS_PER_SUBJECT_SET = 40;

interface Version {
  readonly subject: string;
  readonly version: number;
  readonly id: number;
  readonly schema: string;
}

/** Writers that register without a pause. They share subjects, and pairs of them race to register the same schemas. */
class Writers {
  readonly acknowledged: Version[] = [];
  /** The requests that got no answer, or an error of the server. */
  failures = 0;
  readonly #done: Promise<unknown>;
  readonly #turns: { taken: number };
  #isStopping = false;

  /** Writers with another `name` register other schemas. Those that share `turns` use the same subjects at a time. */
  constructor(url: string, name = 'ours', turns = { taken: 0 }) {
    this.#turns = turns;
    this.#done = Promise.all(Array.from({ length: WRITERS }, (_, writer) => this.#write(url, name, writer)));
  }

  async #write(url: string, name: string, writer: number): Promise<void> {
    for (let count = 0; !this.#isStopping; count++) {
      const subject = `subject-${Math.floor(this.#turns.taken++ / TURNS_PER_SUBJECT_SET)}-${writer % 3}`;
      const schema = JSON.stringify({ type: 'int', tag: `${name}-${Math.floor(writer / 2)}-${count}` });
      // A request that fails is not repeated, so its schema may be stored or not.
      const answer = await call<Version>(url, 'POST', `/subjects/${subject}/versions`, { schema }).catch(
        () => undefined,
      );
      if (!answer || answer.status >= 500) {
        this.failures++;
        await pause(RETRY_MS);
      } else {
        expect(answer).toMatchObject({ status: 200 });
        this.acknowledged.push({ subject, version: answer.body.version, id: answer.body.id, schema });
      }
    }
  }

  async progress(): Promise<void> {
    const wanted = this.acknowledged.length + REGISTRATIONS_BETWEEN_KILLS;
    const count = async (): Promise<number> => this.acknowledged.length;
    await Promise.race([this.#done, until('more registrations', count, (reached) => reached >= wanted)]);
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    await this.#done;
  }
}

async function expectAllKept(url: string, acknowledged: readonly Version[]): Promise<void> {
  const stored: Version[] = [];
  for (;;) {
    const page = await succeed<Version[]>(url, 'GET', `/schemas?offset=${stored.length}`);
    if (page.length === 0) break;
    stored.push(...page);
  }
  const show = ({ subject, version, id, schema }: Version): string => `${subject} ${version} ${id} ${schema}`;
  const kept = new Set(stored.map(show));
  expect(acknowledged.map(show).filter((line) => !kept.has(line))).toEqual([]);

  const countOf = (pick: (each: Version) => unknown): number => new Set(stored.map(pick)).size;
  const pairs = countOf(({ id, schema }) => `${id} ${schema}`);
  expect({ ids: countOf(({ id }) => id), schemas: countOf(({ schema }) => schema) }).toEqual({
    ids: pairs,
    schemas: pairs,
  });
  expect(countOf(({ subject, schema }) => `${subject} ${schema}`)).toBe(stored.length);
}

test.each([1, 3])(
  'concurrent registrations survive kill -9 of a process with %i brokers',
  async (brokers) => {
    const ottla = await prepareOttla({ brokers });
    onTestFinished(() => ottla.process.dispose());
    await spawnUntilAnswer(ottla);
    const writers = new Writers(ottla.url);
    onTestFinished(() => writers.stop());
    for (let kill = 0; kill < KILLS; kill++) {
      await writers.progress();
      await ottla.process.kill();
      await spawnUntilAnswer(ottla);
    }
    await writers.progress();
    await writers.stop();
    await expectAllKept(ottla.url, writers.acknowledged);
  },
);

test('concurrent registrations survive the failovers of a local cluster', async () => {
  const cluster = await startCluster({ http: true });
  onTestFinished(() => cluster.close());
  const writers = new Writers(cluster.registryUrl);
  onTestFinished(() => writers.stop());
  for (const fault of ['kill', 'isolate', 'stop', 'kill', 'isolate', 'kill', 'isolate'] as const) {
    await writers.progress();
    const leader = cluster.leaderOf('_schemas', 0);
    await cluster.node(leader)[fault]();
    await writers.progress();
    expect(cluster.leaderOf('_schemas', 0)).not.toBe(leader);
    await cluster.node(leader)[fault === 'isolate' ? 'rejoin' : 'start']();
  }
  await writers.stop();
  await expectAllKept(cluster.registryUrl, writers.acknowledged);
  // A new broker knows only what the log holds.
  const copy = await startCluster({ from: await cluster.snapshot(), http: true });
  onTestFinished(() => copy.close());
  await expectAllKept(copy.registryUrl, writers.acknowledged);
});

test.skipIf(!CONFLUENT_START)(
  "Ottla and Confluent's registry take registrations at once (needs OTTLA_CONFLUENT_START)",
  async () => {
    const broker = await startBroker({ http: true });
    onTestFinished(() => broker.close());
    const confluent = await prepareConfluent(broker.brokers[0]!);
    onTestFinished(() => confluent.process.dispose());
    await spawnUntilAnswer(confluent);
    const turns = { taken: 0 };
    const theirs = new Writers(confluent.url, 'theirs', turns);
    // Ottla's writers start second, because a JVM's first requests take longer than Ottla waits for another writer.
    await theirs.progress();
    const ours = new Writers(broker.registryUrl, 'ours', turns);
    await ours.progress().finally(() => Promise.all([ours.stop(), theirs.stop()]));
    expect([ours.failures, theirs.failures]).toEqual([0, 0]);
    for (const url of [broker.registryUrl, confluent.url])
      for (const { id, schema } of [...ours.acknowledged, ...theirs.acknowledged])
        expect(await succeed(url, 'GET', `/schemas/ids/${id}`)).toMatchObject({ schema });
  },
);
