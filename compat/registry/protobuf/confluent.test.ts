import { test } from 'vitest';
import { checkPairs } from '../pairs.ts';
import { checkTexts } from '../texts.ts';
import { DESCRIPTORS } from './descriptors.ts';
import { ODD_SCHEMAS } from './odd-schemas.ts';
import { generatePair } from './pairs.ts';
import { REFERENCE_CASES } from './references.ts';

test("Ottla gives Confluent's verdicts and texts for 1,000 generated pairs of Protobuf schemas", async () => {
  console.log(await checkPairs('PROTOBUF', generatePair, new URL('pairs.txt', import.meta.url)));
});

test('Ottla accepts the odd Protobuf schemas, descriptors and references that Confluent does, and prints them alike', async () => {
  const cases = [...[...ODD_SCHEMAS, ...DESCRIPTORS].map((schema) => ({ schema })), ...REFERENCE_CASES];
  const recording = new URL('texts.txt', import.meta.url);
  console.log(await checkTexts({ type: 'PROTOBUF', formatName: 'ignore_extensions', cases, recording }));
});
