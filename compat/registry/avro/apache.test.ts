/** Compares Ottla with Apache Avro's Java library: verdicts on the generated pairs, and records of their schemas. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { format } from '../../../src/schemas/avro/format.ts';
import { type ParsedSchema, SchemaError } from '../../../src/schemas/format.ts';
import { parseValue, printValue } from '../../../src/schemas/json/values.ts';
import { run } from '../../clients/install.ts';
import { Dice } from '../../harness/dice.ts';
import { mavenJars } from '../../kafka/jars.ts';
import { QUICK_JVM_FLAGS } from '../../kafka/node-files.ts';
import { generatePair } from './pairs.ts';

const AVRO_VERSION = '1.12.1';
const SEED = process.env.OTTLA_PAIRS_SEED ?? 'pairs';

interface Judged {
  older: ParsedSchema;
  newer: ParsedSchema;
  verdicts: boolean[];
  records: { hex: string; json: string }[];
}

let judged: Judged[];

beforeAll(async () => {
  const parse = (text: string, isNew: boolean) => format.parse(text, { references: [], isNew });
  // Both sides read the stored texts. Which schemas are refused is for Confluent to judge.
  const generated = Array.from({ length: 1200 }, (_, index) => generatePair(new Dice(`${SEED}/${index}`)));
  const pairs = generated.flatMap(({ older, newer }) => {
    try {
      return [{ older: parse(older, true).text, newer: parse(newer, true).text }];
    } catch (error) {
      if (error instanceof SchemaError) return [];
      throw error;
    }
  });
  const jars = join(mavenJars(`avro-${AVRO_VERSION}`, [['org.apache.avro', 'avro', AVRO_VERSION]]), '*');
  const program = fileURLToPath(new URL('ApacheAvro.java', import.meta.url));
  const directory = mkdtempSync(join(tmpdir(), 'ottla-avro-'));
  try {
    const [input, output] = [join(directory, 'pairs.json'), join(directory, 'answers.json')];
    writeFileSync(input, JSON.stringify(pairs));
    await run('java', [...QUICK_JVM_FLAGS, '-cp', jars, program, input, output]);
    const answers = JSON.parse(readFileSync(output, 'utf8'));
    judged = pairs.map(({ older, newer }, index) => ({
      older: parse(older, false),
      newer: parse(newer, false),
      ...answers[index],
    }));
  } finally {
    rmSync(directory, { recursive: true });
  }
});

test("Ottla gives Apache Avro's verdicts", () => {
  const reads = (reader: ParsedSchema, writer: ParsedSchema) =>
    reader.problemsReading(writer, { isLenient: false, isReaderNew: true }).length === 0;
  for (const { older, newer, verdicts } of judged) {
    expect([reads(newer, older), reads(older, newer)], `${older.text}\n${newer.text}`).toEqual(verdicts);
  }
  expect(judged.length).toBeGreaterThanOrEqual(1000);
  console.log(`${judged.length} pairs agree.`);
});

test("Ottla encodes Apache Avro's bytes, and decodes them to values that encode to them again, also through JSON", async () => {
  for (const { newer, records } of judged) {
    const codec = await newer.codec();
    for (const { hex, json } of records) {
      const { value } = codec.decode(Buffer.from(hex, 'hex'));
      for (const form of [parseValue(json), value, parseValue(printValue(value))]) {
        expect(codec.encode(form).toString('hex'), `${newer.text}\n${json}\n${printValue(form)}`).toBe(hex);
      }
    }
  }
  const recordCount = judged.flatMap(({ records }) => records).length;
  expect(recordCount).toBeGreaterThan(judged.length);
  console.log(`${recordCount} records agree.`);
});
