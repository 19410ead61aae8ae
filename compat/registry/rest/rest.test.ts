/**
 * Compares Ottla's REST API, and the records that it writes, with Confluent Schema Registry's.
 *
 * Confluent's answers come from a recording, unless OTTLA_CONFLUENT_START is set. With OTTLA_RECORD=1 too, the recording
 * is rewritten. OTTLA_REST_SEED and OTTLA_REST_COUNT choose other random sequences.
 */
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { ROUTES } from '../../../src/http/registry/app.ts';
import { startBroker } from '../../../src/index.ts';
import { CONFLUENT_START, prepareConfluent, spawnUntilAnswer } from '../processes.ts';
import { CASES } from './cases.ts';
import { randomSequences } from './random.ts';
import { type Line, runSequences } from './sequence.ts';

const { OTTLA_REST_SEED: seed = 'rest', OTTLA_REST_COUNT: count = 30, OTTLA_RECORD: record } = process.env;
const SEQUENCES = [...CASES, ...randomSequences(seed, Number(count))];
const RECORDING = new URL('confluent.txt', import.meta.url);

const hash = (text: string): string => createHash('sha256').update(text).digest('hex');

/** A recording keeps the code of an error, and of any other answer a hash. */
const markOf = ({ answer }: Line): string =>
  /^(\d+) \{"error_code":(\1\d*),"message":"string"\}$/.exec(answer)?.[2] ?? `#${hash(answer).slice(0, 5)}`;

async function askOttla(): Promise<Line[][]> {
  const broker = await startBroker({ http: true });
  return runSequences(broker.registryUrl, broker, SEQUENCES).finally(() => broker.close());
}

async function askConfluent(): Promise<Line[][]> {
  const broker = await startBroker();
  const confluent = await prepareConfluent(broker.brokers[0]!);
  try {
    await spawnUntilAnswer(confluent);
    return await runSequences(confluent.url, broker, SEQUENCES);
  } finally {
    await confluent.process.dispose();
    await broker.close();
  }
}

let ottla: Line[][];
/** Confluent's answers in full, if it was asked. */
let live: Line[][] | undefined;
let marks: string[][];

beforeAll(async () => {
  ottla = await askOttla();
  const questions = ottla.flat().map(({ question }) => question);
  const heading = `${questions.length} questions with the hash ${hash(questions.join('\n')).slice(0, 16)}`;
  if (CONFLUENT_START) {
    live = await askConfluent();
    marks = live.map((lines) => lines.map(markOf));
    if (record) writeFileSync(RECORDING, [heading, ...marks.map((each) => each.join(' ')), ''].join('\n'));
    return;
  }
  const [recorded, ...lines] = readFileSync(RECORDING, 'utf8').trimEnd().split(/\r?\n/);
  expect(recorded, 'record again, with OTTLA_CONFLUENT_START and OTTLA_RECORD=1').toBe(heading);
  marks = lines.map((line) => line.split(' '));
});

test.each(SEQUENCES.map(({ name }, index) => [name, index] as const))('%s', (_, index) => {
  const step = ottla[index]!.findIndex((line, at) => markOf(line) !== marks[index]![at]);
  if (step < 0) return expect(ottla[index]).toHaveLength(marks[index]!.length);
  const { question, answer } = ottla[index]![step]!;
  expect(answer, `step ${step}, ${question}`).toBe(live?.[index]![step]!.answer ?? marks[index]![step]);
});

test('every route has answered a request with success', () => {
  const succeeded = ottla.flat().filter(({ answer }) => answer.startsWith('20'));
  const unused = Object.keys(ROUTES).filter((route) => {
    const pattern = new RegExp(`^${route.replace(/:\w+\??/g, '[^/? ]+')}(?:[? ]|$)`);
    return !succeeded.some(({ question }) => pattern.test(question));
  });
  expect(unused).toEqual([]);
});
