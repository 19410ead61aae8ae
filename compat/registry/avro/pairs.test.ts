import { test } from 'vitest';
import { checkPairs } from '../pairs.ts';
import { generatePair } from './pairs.ts';

test("Ottla gives Confluent's verdicts and texts for 1,000 generated pairs of Avro schemas", async () => {
  console.log(await checkPairs('AVRO', generatePair, new URL('pairs.txt', import.meta.url)));
});
