import { test } from 'vitest';
import { checkPairs } from '../pairs.ts';
import { generatePair } from './pairs.ts';

test("Ottla gives Confluent's verdicts and texts for 1,000 generated pairs of JSON Schemas", async () => {
  console.log(await checkPairs('JSON', generatePair, new URL('pairs.txt', import.meta.url)));
});
