/**
 * Compares which broken and odd schemas the two registries accept, and their stored, normalized and resolved texts.
 * OTTLA_CONFLUENT_URL and OTTLA_RECORD work as they do for the pairs.
 */
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { format } from '../../../src/schemas/avro/format.ts';
import { type ParsedSchema, SchemaError } from '../../../src/schemas/format.ts';
import { mapLimited } from '../../harness/wait.ts';
import { call, succeed } from '../http.ts';
import { ODD_SCHEMAS } from './odd-schemas.ts';
import { type Case, REFERENCE_CASES } from './references.ts';

const CASES: Case[] = [...new Set(ODD_SCHEMAS)].map((schema): Case => ({ schema })).concat(REFERENCE_CASES);
const RECORDING = new URL('texts.txt', import.meta.url);
const REFUSED = '-';

const hash = (value: unknown, length: number) =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, length);
const subjectOf = (item: Case) => `texts-${hash(item, 16)}`;

/** A recording keeps one mark for each case: a hash of its three texts, or REFUSED. */
const markOf = (texts: string[] | undefined) => (texts ? hash(texts, 5) : REFUSED);

async function register(url: string, item: Case, suffix = '/versions') {
  const references = [];
  for (const [name, target] of item.references ?? []) {
    await register(url, target);
    references.push({ name, subject: subjectOf(target), version: 1 });
  }
  const path = `/subjects/${subjectOf(item)}${suffix}`;
  const { status, body } = await call<any>(url, 'POST', path, { schema: item.schema, references });
  expect(status === 200 || body.error_code === 42201, JSON.stringify(body)).toBe(true);
  return status === 200 ? body : undefined;
}

async function askConfluent(url: string, item: Case) {
  const stored = await register(url, item);
  if (!stored) return undefined;
  const normalized = await register(url, item, '-normalized/versions?normalize=true');
  const resolved = await succeed<any>(url, 'GET', `/schemas/ids/${stored.id}?format=resolved`);
  return [stored.schema, normalized?.schema ?? REFUSED, resolved.schema];
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof SchemaError) return undefined;
    throw error;
  }
}

function askOttla(item: Case) {
  const stored = new Map<Case, ParsedSchema>();
  const parse = ({ schema, references = [] }: Case, isNew: boolean): ParsedSchema =>
    format.parse(schema, {
      isNew,
      references: references.map(([name, target]) => ({ name, schema: store(target) })),
    });
  function store(target: Case) {
    if (!stored.has(target))
      stored.set(target, parse({ ...target, schema: parse(target, true).text }, false));
    return stored.get(target)!;
  }
  const parsed = attempt(() => parse(item, true));
  return (
    parsed && [
      parsed.text,
      attempt(() => parsed.normalizedText()) ?? REFUSED,
      store(item).formattedText('resolved'),
    ]
  );
}

test('Ottla accepts the odd Avro schemas that Confluent does, and prints them alike', async () => {
  const { OTTLA_CONFLUENT_URL: url, OTTLA_RECORD: record } = process.env;
  const heading = `${CASES.length} cases with the hash ${hash(CASES, 16)}`;
  const live = url ? await mapLimited(CASES, 2, (item) => askConfluent(url, item)) : undefined;
  if (live && record) writeFileSync(RECORDING, [heading, ...live.map(markOf), ''].join('\n'));
  const [recorded, ...marks] = live
    ? [heading, ...live.map(markOf)]
    : readFileSync(RECORDING, 'utf8').trimEnd().split(/\r?\n/);
  expect(recorded, 'The cases have changed, so record them again.').toBe(heading);

  const differences = CASES.map((item, index) => ({
    schema: item.schema,
    ottla: askOttla(item),
    confluent: live?.[index] ?? marks[index],
  })).filter(({ ottla }, index) => markOf(ottla) !== marks[index]);
  expect(differences).toEqual([]);
  console.log(`Both refuse ${marks.filter((mark) => mark === REFUSED).length} of ${CASES.length} cases.`);
});
