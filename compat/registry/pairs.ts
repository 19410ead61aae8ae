/**
 * Compares Ottla with Confluent Schema Registry on generated pairs of schemas: whether each schema of a pair can read
 * the other, and the text that each is stored as, with and without normalization.
 *
 * Confluent's answers come from a recording, unless OTTLA_CONFLUENT_URL names a running registry that may be filled with
 * junk. With OTTLA_RECORD=1 too, the recording is rewritten. OTTLA_PAIRS_SEED and OTTLA_PAIRS_COUNT choose other pairs.
 */
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { startBroker } from '../../src/index.ts';
import type { SchemaType } from '../../src/schemas/format.ts';
import { Dice } from '../harness/dice.ts';
import { mapLimited } from '../harness/wait.ts';
import { call } from './http.ts';

const RECORDED = { seed: 'pairs', count: 1000 };
const SHOWN_DIFFERENCES = 5;
const REFUSED = '-';

export interface Pair {
  readonly older: string;
  readonly newer: string;
}

export type GeneratePair = (dice: Dice) => Pair;

const QUESTIONS = [
  'whether the newer schema reads the older',
  'whether the older schema reads the newer',
  'the stored text of the older schema',
  'the stored text of the newer schema',
  'the normalized text of the older schema',
  'the normalized text of the newer schema',
];

/** The answer to one of QUESTIONS. A recording keeps only `mark`: Y or N for a verdict, a hash for a text, or REFUSED. */
interface Outcome {
  readonly mark: string;
  readonly detail?: string;
}

const hash = (text: string): string => createHash('sha256').update(text).digest('hex');
const textOutcome = (text: string): Outcome => ({ mark: hash(text).slice(0, 5), detail: text });

/** Each pair has dice of its own, so a smaller count gives the first pairs of a larger one. */
export function generatePairs(generatePair: GeneratePair): Pair[] {
  const { OTTLA_PAIRS_SEED: seed = RECORDED.seed, OTTLA_PAIRS_COUNT: count = RECORDED.count } = process.env;
  return Array.from({ length: Number(count) }, (_, index) => generatePair(new Dice(`${seed}/${index}`)));
}

/** Each schema gets a subject of its own, named by its hash. The default level, BACKWARD, then serves both directions. */
async function ask(url: string, schemaType: SchemaType, { older, newer }: Pair): Promise<Outcome[]> {
  const subjectOf = (schema: string): string => `pairs-${schemaType}-${hash(schema).slice(0, 16)}`;

  async function post<Body>(path: string, schema: string, read: (body: Body) => Outcome): Promise<Outcome> {
    const { status, body } = await call<Body>(url, 'POST', path, { schemaType, schema });
    return status === 200
      ? read(body)
      : { mark: status === 422 ? REFUSED : `${status}`, detail: JSON.stringify(body) };
  }
  const store = (schema: string, suffix: string): Promise<Outcome> =>
    post(`/subjects/${subjectOf(schema)}${suffix}`, schema, (body: { schema: string }) =>
      textOutcome(body.schema),
    );
  const test = (reader: string, writer: string): Promise<Outcome> =>
    post(
      `/compatibility/subjects/${subjectOf(writer)}/versions/1?verbose=true`,
      reader,
      (body: { is_compatible: boolean; messages: string[] }) => ({
        mark: body.is_compatible ? 'Y' : 'N',
        detail: body.messages.filter((message) => !/^\{(oldSchema|validateFields)/.test(message)).join('\n'),
      }),
    );

  const stored = [await store(older, '/versions'), await store(newer, '/versions')];
  const verdicts = stored.some(({ mark }) => mark === REFUSED)
    ? [{ mark: REFUSED }, { mark: REFUSED }]
    : [await test(newer, older), await test(older, newer)];
  const normalize = '-normalized/versions?normalize=true';
  return [...verdicts, ...stored, await store(older, normalize), await store(newer, normalize)];
}

async function askOttla(type: SchemaType, pairs: readonly Pair[]): Promise<Outcome[][]> {
  const broker = await startBroker({ http: true });
  return mapLimited(pairs, 2, (pair) => ask(broker.registryUrl, type, pair)).finally(() => broker.close());
}

/** The first line of a recording is a hash of the pairs. Each further line has the marks of one pair. */
async function askConfluent(type: SchemaType, pairs: readonly Pair[], recording: URL): Promise<Outcome[][]> {
  const { OTTLA_CONFLUENT_URL: url, OTTLA_RECORD: record } = process.env;
  const heading = `${pairs.length} pairs with the hash ${hash(JSON.stringify(pairs)).slice(0, 16)}`;
  if (url) {
    const answers = await mapLimited(pairs, 2, (pair) => ask(url, type, pair));
    const lines = answers.map((outcomes) => outcomes.map(({ mark }) => mark).join(' '));
    if (record) writeFileSync(recording, [heading, ...lines, ''].join('\n'));
    return answers;
  }
  const [recorded, ...lines] = readFileSync(recording, 'utf8').trimEnd().split(/\r?\n/);
  if (recorded !== heading) {
    throw new Error(
      `The recording is of ${recorded}, and the generator gives ${heading}. ` +
        'Record it again, with OTTLA_CONFLUENT_URL and OTTLA_RECORD=1.',
    );
  }
  return lines.map((line) => line.split(' ').map((mark) => ({ mark })));
}

/** Rejects unless all answers agree, and shows the shortest pairs that differ. Resolves to a line of counts. */
export async function checkPairs(
  type: SchemaType,
  generatePair: GeneratePair,
  recording: URL,
): Promise<string> {
  const pairs = generatePairs(generatePair);
  const expected = await askConfluent(type, pairs, recording);
  const actual = await askOttla(type, pairs);

  const show = ({ mark, detail = '' }: Outcome): string => `${mark} ${detail}`;
  const differences = pairs.flatMap(({ older, newer }, index) => {
    const lines = QUESTIONS.flatMap((question, at) => {
      const [confluent, ottla] = [expected[index]![at]!, actual[index]![at]!];
      if (confluent.mark === ottla.mark) return [];
      return [`On ${question}:\n  Confluent: ${show(confluent)}\n  Ottla:     ${show(ottla)}`];
    });
    return lines.length === 0
      ? []
      : [[`Pair ${index}`, `older: ${older}`, `newer: ${newer}`, ...lines].join('\n')];
  });

  const verdicts = expected.flatMap((outcomes) => outcomes.slice(0, 2));
  const [yes, no] = ['Y', 'N'].map((wanted) => verdicts.filter(({ mark }) => mark === wanted).length);
  const counts = `Of ${verdicts.length} verdicts, ${yes} are compatible and ${no} incompatible.`;
  if (differences.length > 0) {
    const byQuestion = QUESTIONS.map((question, at) => {
      const differing = expected.filter((outcomes, index) => outcomes[at]!.mark !== actual[index]![at]!.mark);
      return `  ${differing.length} on ${question}`;
    });
    const shortest = differences.toSorted((a, b) => a.length - b.length);
    const shown = shortest.slice(0, Number(process.env.OTTLA_PAIRS_SHOWN ?? SHOWN_DIFFERENCES));
    const summary = [`${counts} ${differences.length} of ${pairs.length} pairs differ:`, ...byQuestion];
    throw new Error([summary.join('\n'), ...shown].join('\n\n'));
  }
  if (Math.min(yes!, no!) < verdicts.length / 5) throw new Error(`${counts} Each must be at least a fifth.`);
  return counts;
}
