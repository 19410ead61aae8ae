import fs from 'node:fs';
import { expect, test } from 'vitest';
import { RecordBatch } from '../../src/protocol/records/batch.ts';
import { At, BATCH_HEADER_BYTES, BATCH_PREFIX_BYTES } from '../../src/protocol/records/layout.ts';
import { batchOf, tempDir } from '../support/fixtures.ts';
import { Directory, fileOf, runningBroker, stoppedDirectory, zooKeeperDirectory } from './verify-support.ts';

const HEX = 'ab'.repeat(16);

test('a directory that Ottla stopped on is sound, with nothing to note', async () => {
  const { faults, notes, totals } = (await stoppedDirectory()).verify();
  expect({ faults, notes }).toEqual({ faults: [], notes: [] });
  expect(totals).toMatchObject({ logs: 3, segments: 5 });
  expect(totals.records).toBeGreaterThan(30);
});

test('a copy of a running broker is sound, though its newest index entries are unwritten', async () => {
  const { root } = await runningBroker();
  const copy = new Directory(tempDir());
  fs.cpSync(root, copy.root, { recursive: true, filter: (path) => !path.endsWith('.lock') });
  expect(copy.read(fileOf(20, 'timeindex'))).toHaveLength(0);
  const { faults, notes } = copy.verify();
  expect(faults).toEqual([]);
  expect(notes.map(({ text }) => text)).toEqual([expect.stringMatching(/did not stop cleanly/)]);
});

test.each<[string, (directory: Directory) => void]>([
  ['padded indexes', (d) => ['index', 'timeindex'].forEach((kind) => d.resize(fileOf(20, kind), 240_000))],
  ['a missing .index', (d) => d.remove(fileOf(10, 'index'))],
  ['an empty checkpoint', (d) => d.write('recovery-point-offset-checkpoint', '')],
  ['a stale checkpoint', (d) => d.write('replication-offset-checkpoint', '0\n2\norders 0 4\ngone 3 99\n')],
  ['no epoch file', (d) => d.remove('orders-0/leader-epoch-checkpoint')],
  [
    'a log start above 0',
    (d) => {
      for (const kind of ['log', 'index', 'timeindex']) d.remove(fileOf(0, kind));
      d.write('log-start-offset-checkpoint', '0\n1\norders 0 13\n');
      d.write('orders-0/leader-epoch-checkpoint', '0\n1\n0 13\n');
    },
  ],
  [
    'retired directories',
    (d) =>
      ['delete', 'stray', 'future'].forEach((fate) =>
        d.write(fileOf(0, 'log', `orders-0.${HEX}-${fate}`), 'junk'),
      ),
  ],
  [
    'files of unfinished work',
    (d) =>
      ['deleted', 'cleaned', 'swap', 'tmp', '7.damaged'].forEach((end) =>
        d.write(`${fileOf(0, 'log')}.${end}`, 'junk'),
      ),
  ],
  [
    'foreign entries',
    (d) =>
      ['lost+found/x', 'notes-1/todo.txt', 'README', 'orders-0/README'].forEach((name) =>
        d.write(name, 'hi'),
      ),
  ],
  [
    'a preallocated segment after a kill',
    (d) => {
      d.remove('.kafka_cleanshutdown');
      d.resize(fileOf(20, 'log'), 1024 * 1024);
    },
  ],
])('%s: still sound', async (_, change) => {
  const directory = await stoppedDirectory();
  change(directory);
  expect(directory.verify().faults).toEqual([]);
});

test('a compacted log is sound, with its gaps and emptied batches', () => {
  const emptied = new RecordBatch(
    batchOf(['a', 'b'], { baseOffset: 40, compression: 'gzip' }).bytes.subarray(0, BATCH_HEADER_BYTES),
  );
  emptied.bytes.writeInt32BE(BATCH_HEADER_BYTES - BATCH_PREFIX_BYTES, At.length);
  emptied.bytes.writeInt32BE(0, At.recordCount);
  emptied.seal();
  const at = (baseOffset: number) => batchOf(['a'], { baseOffset }).bytes;
  const { faults, totals } = zooKeeperDirectory({
    0: [at(7), at(19), emptied.bytes],
    50: [],
    90: [at(95)],
  }).verify();
  expect(faults).toEqual([]);
  expect(totals).toMatchObject({ batches: 4, records: 3 });
});

test('an index entry may stand for several batches, as those of a follower or the cleaner do', () => {
  const batches = [0, 1, 2, 3].map((baseOffset) => batchOf(['a'], { baseOffset }).bytes);
  const directory = zooKeeperDirectory({ 0: batches });
  directory.remove('.kafka_cleanshutdown');
  directory.write(fileOf(0, 'index'), Buffer.from([0, 0, 0, 3, 0, 0, 0, batches[0].length]));
  expect(directory.verify().faults).toEqual([]);
});

test.each([0, 1])('a ZooKeeper-era log of magic %i is sound, and a flip in it is found', (magic) => {
  const segment = fs.readFileSync(
    new URL(`../fixtures/dump/${fileOf(100, 'log', `magic${magic}-0`)}`, import.meta.url),
  );
  const directory = zooKeeperDirectory({ 100: [segment] });
  const { faults, totals } = directory.verify();
  expect(faults).toEqual([]);
  expect(totals.records).toBeGreaterThan(totals.batches);

  directory.flip(fileOf(100, 'log'), 20);
  expect(directory.verify().faults).toMatchObject([{ file: fileOf(100, 'log'), position: 0 }]);
});

test('an intact batch of many megabytes is sound', () => {
  const { faults, totals } = zooKeeperDirectory({ 0: [batchOf(['x'.repeat(20_000_001)]).bytes] }).verify();
  expect({ faults, records: totals.records }).toEqual({ faults: [], records: 1 });
});

test("partitions may lie in any of the broker's directories", async () => {
  const [first, second] = [await stoppedDirectory(), new Directory(tempDir())];
  const identity = String(first.read('meta.properties'));
  second.write('meta.properties', identity.replace(/directory.id=.*/, `directory.id=${'B'.repeat(21)}A`));
  fs.renameSync(first.path('orders-0'), second.path('orders-0'));
  expect(first.verify({ others: [second] }).faults).toEqual([]);
  expect(first.verify().faults).toMatchObject([{ text: expect.stringMatching(/orders-0 is missing/) }]);
});

test('a node of a cluster needs only the partitions whose replicas name it', async () => {
  const directory = await stoppedDirectory();
  directory.write(
    'meta.properties',
    String(directory.read('meta.properties')).replace('node.id=1', 'node.id=2'),
  );
  directory.remove('idle-0');
  expect(directory.verify().faults).toMatchObject([
    { file: 'orders-0', text: expect.stringMatching(/to \[1\], and this is node 2/) },
  ]);
  directory.remove('orders-0');
  expect(directory.verify().faults).toEqual([]);
});
