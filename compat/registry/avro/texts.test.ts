import { test } from 'vitest';
import { checkTexts } from '../texts.ts';
import { ODD_SCHEMAS } from './odd-schemas.ts';
import { REFERENCE_CASES } from './references.ts';

test('Ottla accepts the odd Avro schemas that Confluent does, and prints them alike', async () => {
  const cases = [...Array.from(new Set(ODD_SCHEMAS), (schema) => ({ schema })), ...REFERENCE_CASES];
  const recording = new URL('texts.txt', import.meta.url);
  console.log(await checkTexts({ type: 'AVRO', formatName: 'resolved', cases, recording }));
});
