/**
 * Compares which broken and odd schemas Ottla and Confluent Schema Registry accept, and their stored, normalized and
 * formatted texts. OTTLA_CONFLUENT_URL and OTTLA_RECORD work as they do in `pairs.ts`.
 */
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import {
  type ParsedSchema,
  SchemaError,
  type SchemaFormat,
  type SchemaType,
} from '../../src/schemas/format.ts';
import { loadFormat } from '../../src/schemas/formats.ts';
import { mapLimited } from '../harness/wait.ts';
import { call, succeed } from './http.ts';

const REFUSED = '-';

export interface Case {
  readonly schema: string;
  readonly references?: readonly (readonly [name: string, target: Case])[];
  /** An older schema. Whether this one can read it is then compared too. */
  readonly older?: Case;
}

export interface TextCases {
  readonly type: SchemaType;
  /** The value of `?format=` whose text is compared. */
  readonly formatName: string;
  readonly cases: readonly Case[];
  readonly recording: URL;
}

/** The texts and the verdict of one case, or undefined if its schema is refused. */
type Answers = string[] | undefined;

function hash(value: unknown, length: number): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, length);
}

/** A recording keeps one mark for each case. */
function markOf(answers: Answers): string {
  return answers ? hash(answers, 5) : REFUSED;
}

async function askConfluent(url: string, { type, formatName }: TextCases, item: Case): Promise<Answers> {
  type Stored = { id: number; schema: string; error_code?: number };
  const subjectOf = (each: Case): string => `texts-${type}-${hash(each, 16)}`;

  async function bodyOf({ schema, references = [] }: Case): Promise<object> {
    for (const [, target] of references) await register(target);
    const named = references.map(([name, target]) => ({ name, subject: subjectOf(target), version: 1 }));
    return { schemaType: type, schema, references: named };
  }
  async function register(each: Case, suffix = '/versions'): Promise<Stored | undefined> {
    const { status, body } = await call<Stored>(
      url,
      'POST',
      `/subjects/${subjectOf(each)}${suffix}`,
      await bodyOf(each),
    );
    if (status !== 200 && body.error_code !== 42201)
      throw new Error(`${each.schema} got ${JSON.stringify(body)}`);
    return status === 200 ? body : undefined;
  }

  const stored = await register(item);
  if (!stored) return undefined;
  const normalized = await register(item, '-normalized/versions?normalize=true');
  const formatted = await succeed<Stored>(url, 'GET', `/schemas/ids/${stored.id}?format=${formatName}`);
  const texts = [stored.schema, normalized?.schema ?? REFUSED, formatted.schema];
  if (!item.older) return texts;
  await register(item.older);
  const path = `/compatibility/subjects/${subjectOf(item.older)}/versions/1`;
  const verdict = await succeed<{ is_compatible: boolean }>(url, 'POST', path, await bodyOf(item));
  return [...texts, String(verdict.is_compatible)];
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof SchemaError) return undefined;
    throw error;
  }
}

function askOttla(format: SchemaFormat, formatName: string, item: Case): Answers {
  const stored = new Map<Case, ParsedSchema>();
  const parse = ({ schema, references = [] }: Case, isNew: boolean): ParsedSchema =>
    format.parse(schema, {
      isNew,
      references: references.map(([name, target]) => ({ name, schema: store(target) })),
    });
  function store(target: Case): ParsedSchema {
    if (!stored.has(target))
      stored.set(target, parse({ ...target, schema: parse(target, true).text }, false));
    return stored.get(target)!;
  }

  const parsed = attempt(() => parse(item, true));
  if (!parsed) return undefined;
  const texts = [
    parsed.text,
    attempt(() => parsed.normalizedText()) ?? REFUSED,
    store(item).formattedText(formatName),
  ];
  const problems =
    item.older && parsed.problemsReading(store(item.older), { isLenient: false, isReaderNew: true });
  return problems ? [...texts, String(problems.length === 0)] : texts;
}

/** Rejects unless all answers agree. Resolves to a line of counts. */
export async function checkTexts(textCases: TextCases): Promise<string> {
  const { type, formatName, cases, recording } = textCases;
  const { OTTLA_CONFLUENT_URL: url, OTTLA_RECORD: record } = process.env;
  const heading = `${cases.length} cases with the hash ${hash(cases, 16)}`;
  const live = url ? await mapLimited(cases, 2, (item) => askConfluent(url, textCases, item)) : undefined;
  if (live && record) writeFileSync(recording, [heading, ...live.map(markOf), ''].join('\n'));
  const [recorded, ...marks] = live
    ? [heading, ...live.map(markOf)]
    : readFileSync(recording, 'utf8').trimEnd().split(/\r?\n/);
  if (recorded !== heading)
    throw new Error(
      'The cases have changed. Record them again, with OTTLA_CONFLUENT_URL and OTTLA_RECORD=1.',
    );

  const format = await loadFormat(type);
  const differences = cases
    .map((item, index) => ({
      schema: item.schema,
      ottla: askOttla(format, formatName, item),
      confluent: live?.[index] ?? marks[index],
    }))
    .filter(({ ottla }, index) => markOf(ottla) !== marks[index]);
  if (differences.length > 0)
    throw new Error(`${differences.length} cases differ: ${JSON.stringify(differences, null, 2)}`);
  return `Both refuse ${marks.filter((mark) => mark === REFUSED).length} of ${cases.length} cases.`;
}
