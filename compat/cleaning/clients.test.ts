/** Runs real clients on the awkward parts of a compacted log: gaps, lost tails, empty batches and empty segments. */
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { poll } from '../clients/cells/messages.ts';
import { kafkajs } from '../clients/kafkajs/client.ts';
import { kcat } from '../clients/kcat/client.ts';
import { Program } from '../clients/program.ts';
import type { Broker } from '../harness/broker.ts';
import { withContext } from '../harness/by-hand.ts';
import { launchOttla } from '../ottla/launch.ts';
import { append } from '../scenarios/support/requests.ts';
import { awaitIdleCleaner } from './canaries.ts';
import { createCompacted, keyed, spell } from './notation.ts';
import { EAGER_CLEANING, NO_CLEANING } from './settings.ts';
import { segmentsOf, storedBatches } from './state.ts';

const TOPIC = 'gaps';
const LARGE = '*'.repeat(300);
/** Each entry is a segment. In a pair, the number is a producer id, and the text is that producer's only batch. */
const SEGMENTS: (string | [number, string])[][] = [
  [
    [1, 'a=*300'],
    [2, 'b=1'],
  ],
  ['c=*300', 'd=1 a=1', [3, 'b=2'], [4, 'b=3']],
  ['e=*300'],
  [[5, 'e=*300']],
  ['f=*300 e=1 e=2', 'a=2 g=1 b=4'],
  ['h=*300', 'a=3 b=5'],
  ['z=*300'],
];

let broker: Broker | undefined;

beforeAll(async () => {
  // The whole log is cleaned in one pass, because a second pass would merge the segments.
  const writer = await launchOttla({ settings: NO_CLEANING });
  await withContext(writer.address, async (t) => {
    const topic = await createCompacted(t, TOPIC, { 'internal.segment.bytes': '620' });
    const batches = SEGMENTS.flat().map((entry) => {
      if (typeof entry === 'string') return keyed(entry, Date.now());
      const [id, text] = entry;
      return keyed(text, Date.now(), { producerId: BigInt(id), producerEpoch: 0, baseSequence: 0 });
    });
    await append(t, topic, batches);
  });
  await writer.stop();
  broker = await launchOttla({ settings: EAGER_CLEANING, dataDir: writer.dataDir });
  await withContext(broker.address, awaitIdleCleaner);
  return () => writer.dispose();
});

afterAll(() => broker?.dispose());

test('the log has every awkward shape', () => {
  expect(segmentsOf(broker!.dataDir, TOPIC)).toEqual([0, 2, 7, 8, 9, 15, 18]);
  expect(storedBatches(broker!.dataDir, TOPIC).map(spell)).toEqual([
    '0-0: empty',
    '1-1: empty',
    '2-2: 2 c=*300',
    '3-4: 3 d=1',
    '5-5: empty',
    '6-6: empty',
    '8-8: empty',
    '9-11: 9 f=*300, 11 e=2',
    '12-14: 13 g=1',
    '15-15: 15 h=*300',
    '16-17: 16 a=3, 17 b=5',
    '18-18: 18 z=*300',
  ]);
});

test.for([kafkajs, kcat])('$name reads a compacted log to its end', async (client) => {
  const expected = [
    `c:${LARGE}`,
    'd:1',
    `f:${LARGE}`,
    'e:2',
    'g:1',
    `h:${LARGE}`,
    'a:3',
    'b:5',
    `z:${LARGE}`,
  ];
  const reader = new Program(await client.install(), broker!.address);
  onTestFinished(() => reader.end());
  await reader.open({ group: client.name, topic: TOPIC });
  const received = (await poll([reader], expected.length)).flat();
  expect(received.map(({ key, value }) => `${key}:${value}`)).toEqual(expected);
});
