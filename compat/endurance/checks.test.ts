/** Tests that the checks of the long runs can fail. */
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { withWire } from '../harness/wire.ts';
import { checkEntries, entriesFrom, stream, table } from './ledger.ts';
import { levelsOf } from './soak/levels.ts';
import { ProbedBroker } from './soak/probed-broker.ts';

const LEAK = fileURLToPath(new URL('soak/leak.cjs', import.meta.url));

async function risingMeasures(preloads: string[]): Promise<string[]> {
  const broker = await ProbedBroker.launch({}, preloads);
  onTestFinished(() => broker.dispose());
  const samples = [];
  while (samples.length < 9) {
    for (let visit = 0; visit < 15; visit++)
      await withWire(broker.address, (wire) => wire.call(Metadata, 1, { topics: [] }));
    samples.push(await broker.sample());
  }
  return levelsOf(samples).flatMap(({ measure, isLevel }) => (isLevel ? [] : measure));
}

test('every measure of the soak shows a leak that is planted, and none shows one without it', async () => {
  expect(await risingMeasures([])).toEqual([]);
  expect(await risingMeasures([LEAK])).toEqual([
    'residentMiB',
    'heapMiB',
    'buffersMiB',
    'descriptors',
    'timers',
    'handles',
    'diskMiB',
    'files',
  ]);
});

test('a record that is lost, repeated, moved or changed is noticed', () => {
  const ledger = stream('orders', 0, 20);
  const all = entriesFrom(ledger, 0, 5);
  checkEntries(ledger, all, 0, 5);
  expect(() => checkEntries(ledger, all.toSpliced(2, 1), 0, 5)).toThrow('lost records');
  expect(() => checkEntries(ledger, all.with(2, all[1]!), 0, 5)).toThrow('out of order');
  expect(() => checkEntries(ledger, all.with(2, { ...all[1]!, offset: 2 }), 0, 5)).toThrow('wrong record');
});

test('compaction may drop old values, but not a last one, nor a tombstone before its value', () => {
  const ledger = table('table', 0);
  const all = entriesFrom(ledger, 0, 600);
  const newest = all.filter((entry) => all.findLast(({ key }) => key === entry.key) === entry);
  const live = newest.filter(({ value }) => value !== null);
  for (const entries of [all, newest, live]) checkEntries(ledger, entries, 0, 600);
  expect(() => checkEntries(ledger, live.slice(1), 0, 600)).toThrow('lost a key');
  expect(() => checkEntries(ledger, [all[1]!, ...live], 0, 600)).toThrow('brought one back');
});
