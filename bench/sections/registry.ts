/** Measures how soon the schema registry answers, and whether a lookup costs more as it holds more schemas. */
import assert from 'node:assert/strict';
import { mapLimited } from '../../compat/harness/wait.ts';
import { succeed } from '../../compat/registry/http.ts';
import {
  CONFLUENT_START,
  prepareConfluent,
  prepareOttla,
  type RegistryProcess,
  spawnUntilAnswer,
} from '../../compat/registry/processes.ts';
import { KAFKA, serverOf, start } from '../brokers.ts';
import type { Row } from '../figures.ts';
import { interleave, type Side } from '../rounds.ts';
import type { Scope } from '../scope.ts';
import type { Run, Section } from '../section.ts';
import { cpuSeconds } from '../usage.ts';

const SCHEMAS = 20_000;
const VERSIONS_PER_SUBJECT = 5;
const REQUESTS = 10_000;
const CONNECTIONS = 8;
/** A prime, so that stepping by it visits all schemas in a scattered order. */
const STRIDE = 7919;

interface Registered {
  readonly id: number;
  readonly guid: string;
  readonly subject: string;
  readonly version: number;
  readonly schema: string;
}

/** Each lookup is a request's method, path and body. */
const LOOKUPS: Record<string, (wanted: Registered) => [string, string, unknown?]> = {
  'by id': ({ id }) => ['GET', `/schemas/ids/${id}`],
  'by GUID': ({ guid }) => ['GET', `/schemas/guids/${guid}`],
  'by subject and version': ({ subject, version }) => ['GET', `/subjects/${subject}/versions/${version}`],
  'by text': ({ subject, schema }) => ['POST', `/subjects/${subject}`, { schema }],
};

async function register(url: string, index: number): Promise<Registered> {
  const subject = `topic-${Math.floor(index / VERSIONS_PER_SUBJECT)}-value`;
  const fields = ['id', 'customer', 'state', `extra${index}`].map((name) => ({
    name,
    type: 'string',
    default: '',
  }));
  const schema = JSON.stringify({ type: 'record', name: 'Order', fields });
  return {
    ...(await succeed<Registered>(url, 'POST', `/subjects/${subject}/versions`, { schema })),
    subject,
  };
}

function own(scope: Scope, prepare: () => Promise<RegistryProcess>): Promise<RegistryProcess> {
  return scope.own(async () => {
    const prepared = await prepare();
    return { ...prepared, dispose: () => prepared.process.dispose() };
  });
}

interface Starter extends Side {
  readonly prepare: (scope: Scope) => Promise<RegistryProcess>;
}

/** Ottla's time includes the start of its broker. Confluent's registry gets a Kafka that is already running. */
async function firstAnswer(run: Run): Promise<Row[]> {
  const onKafka = async (scope: Scope): Promise<RegistryProcess> => {
    const { broker } = await start(scope, KAFKA);
    return own(scope, () => prepareConfluent(serverOf(broker)));
  };
  const sides: [Starter, Starter] = [
    { name: 'Ottla', prepare: (scope) => own(scope, prepareOttla) },
    { name: 'Confluent', prepare: onKafka },
  ];
  const results = await interleave(sides, run, ({ prepare }) =>
    run.scope.nested(async (scope) => {
      const prepared = await prepare(scope);
      const spawnedMs = performance.now();
      await spawnUntilAnswer(prepared);
      const answerMs = performance.now() - spawnedMs;
      await register(prepared.url, 0);
      return { answerMs, registrationMs: performance.now() - spawnedMs };
    }),
  );
  return [
    {
      label: 'registry: spawn to first answer',
      unit: 'ms',
      ...results((each) => each.answerMs),
      target: { of: 'speedup', is: 'at least', bound: 30 },
    },
    { label: 'registry: spawn to first registration', unit: 'ms', ...results((each) => each.registrationMs) },
  ];
}

async function filled(run: Run, count: number): Promise<RegistryProcess & Side & { schemas: Registered[] }> {
  const name = `${count.toLocaleString('en-US')} schemas`;
  run.progress(`${name}, preparing`);
  const prepared = await own(run.scope, prepareOttla);
  await spawnUntilAnswer(prepared);
  const indexes = Array.from({ length: count }, (_, index) => index);
  const schemas = await mapLimited(indexes, CONNECTIONS, (index) => register(prepared.url, index));
  return { ...prepared, name, schemas };
}

async function lookups(run: Run): Promise<Row[]> {
  const tenth = Math.ceil((SCHEMAS * run.scale) / 10);
  const sides = [await filled(run, 10 * tenth), await filled(run, tenth)] as const;
  const turns = Array.from({ length: Math.ceil(REQUESTS * run.scale) }, (_, turn) => turn);
  const rows: Row[] = [];
  for (const [name, requestFor] of Object.entries(LOOKUPS)) {
    const plan = { ...run, progress: (text: string) => run.progress(`${name}, ${text}`) };
    const results = await interleave(sides, plan, async ({ url, process, schemas }) => {
      const before = cpuSeconds(process);
      await mapLimited(turns, CONNECTIONS, async (turn) => {
        const wanted = schemas[(turn * STRIDE) % schemas.length]!;
        assert.equal((await succeed<Registered>(url, ...requestFor(wanted))).schema, wanted.schema);
      });
      return ((cpuSeconds(process) - before) * 1e6) / turns.length;
    });
    rows.push({
      label: `registry: CPU per lookup ${name}`,
      unit: 'µs',
      ...results(Number),
      target: { of: 'ratio', is: 'at most', bound: 1.5 },
    });
  }
  return rows;
}

export const registry: Section = {
  name: 'registry',
  defaultRounds: 5,
  needsKafka: CONFLUENT_START !== undefined,

  async measure(run) {
    if (!CONFLUENT_START)
      run.progress('OTTLA_CONFLUENT_START is not set, so the first answer is not compared');
    return [...(CONFLUENT_START ? await firstAnswer(run) : []), ...(await lookups(run))];
  },
};
