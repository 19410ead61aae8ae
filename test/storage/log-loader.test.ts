import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readFile, writeFile } from '../../src/host/files.ts';
import { batchOf } from '../support/fixtures.ts';
import { partitionDirectory, valuesOf } from './open-log.ts';

const BATCH_BYTES = batchOf(['a']).sizeBytes;
const sequenced = (value, baseSequence) =>
  batchOf([value], { producerId: 9n, producerEpoch: 0, baseSequence, timestamp: 1000 + baseSequence });

/** Each segment holds two batches, and every second batch has an index entry. */
async function stopped(values) {
  const files = partitionDirectory({ segmentBytes: 2 * BATCH_BYTES, indexIntervalBytes: 0 });
  const log = files.open();
  for (const [index, value] of values.split('').entries()) log.append(sequenced(value, index), 0);
  await log.close();
  return files;
}

const flip = (position) => (file) => file.write(Buffer.from([0x55]), position);
const aside = (files, offset, position) =>
  readFile(files.disk, `${files.pathOf(offset, 'log')}.${position}.damaged`);

test.each([false, true])(
  'a tail torn at any byte is cut and kept aside (clean marker: %s)',
  async (wasClosedCleanly) => {
    for (let keptBytes = 1; keptBytes < BATCH_BYTES; keptBytes++) {
      const files = await stopped('abcd');
      const torn = files.read(2, 'log').subarray(BATCH_BYTES, BATCH_BYTES + keptBytes);
      files.change(2, 'log', (file) => file.truncate(BATCH_BYTES + keptBytes));
      const log = files.open({ wasClosedCleanly });
      // Zeros alone are not worth keeping, and a preallocated segment has a gigabyte of them.
      expect(aside(files, 2, BATCH_BYTES)).toEqual(torn.some(Boolean) ? torn : undefined);
      // The lost batch is not a duplicate, although the producer snapshot from the shutdown listed it.
      expect(log.append(sequenced('D', 3), 0)).toMatchObject({ baseOffset: 3, isRetry: false });
      expect(valuesOf(log).join('')).toBe('abcD');
    }
  },
);

test.each([
  ['zeros', (file) => file.write(Buffer.alloc(200), 2 * BATCH_BYTES), 'abcd'],
  ['a flipped record', flip(2 * BATCH_BYTES - 2), 'abc'],
  ['an offset that falls', (file) => file.write(Buffer.alloc(8), BATCH_BYTES), 'abc'],
  ['an offset beyond the segment', flip(BATCH_BYTES + 2), 'abc'],
])('the log ends before %s, and says where', async (_, damage, kept) => {
  const files = await stopped('abcd');
  files.change(2, 'log', damage);
  expect(valuesOf(files.open()).join('')).toBe(kept);
  expect(files.lines).toMatchObject([
    { file: files.pathOf(2, 'log'), position: (kept.length - 2) * BATCH_BYTES },
  ]);
});

test('the segments after damage are set aside whole', async () => {
  const files = await stopped('abcde');
  const later = [files.read(2, 'log'), files.read(4, 'log')];
  files.change(0, 'log', flip(BATCH_BYTES + 30));
  expect(valuesOf(files.open())).toEqual(['a']);
  expect([aside(files, 2, 0), aside(files, 4, 0)]).toEqual(later);
  expect([files.offsetsOf('log'), files.offsetsOf('index'), files.offsetsOf('snapshot')]).toEqual([
    [0],
    [0],
    [1],
  ]);
});

test('recovery starts in the segment of the recovery point', async () => {
  const files = await stopped('abcde');
  files.change(0, 'log', flip(BATCH_BYTES + 30));
  expect(files.open({ recoveryPoint: 3 }).endOffset).toBe(5);
});

test.each(['index', 'timeindex'])('a missing .%s is made again as it was', async (kind) => {
  for (const offset of [0, 2]) {
    const files = await stopped('abcd');
    const before = files.read(offset, kind);
    files.disk.remove(files.pathOf(offset, kind));
    files.open({ wasClosedCleanly: true });
    expect(files.read(offset, kind)).toEqual(before);
    expect(before.length).toBeGreaterThan(0);
  }
});

test('indexes that are padded with zeros, as Kafka leaves active ones, still find records', async () => {
  const files = await stopped('abcd');
  for (const kind of ['index', 'timeindex'])
    for (const offset of [0, 2]) files.change(offset, kind, (file) => file.truncate(12_000));
  const log = files.open({ wasClosedCleanly: true });
  expect([1000n, 1001n, 1002n, 1003n, 1004n].map((time) => log.findOffsetByTimestamp(time)?.offset)).toEqual([
    0,
    1,
    2,
    3,
    undefined,
  ]);
  expect(log.read(1, { maxOffset: 4, maxBytes: 1000 }).range.position).toBe(BATCH_BYTES);
});

test.each([
  ['a clean stop', true, () => {}],
  ['a kill', false, (files) => files.disk.remove(files.pathOf(5, 'snapshot'))],
  ['a damaged snapshot', true, (files) => files.change(5, 'snapshot', flip(20))],
  [
    'the loss of all snapshots',
    true,
    (files) => [2, 4, 5].forEach((at) => files.disk.remove(files.pathOf(at, 'snapshot'))),
  ],
])("a producer's last batch is known after %s", async (_, wasClosedCleanly, damage) => {
  const files = await stopped('abcde');
  damage(files);
  const log = files.open({ wasClosedCleanly, recoveryPoint: 4 });
  expect(log.append(sequenced('e', 4), 0)).toMatchObject({ baseOffset: 4, isRetry: true });
  expect(() => log.append(sequenced('g', 6), 0)).toThrow(expect.objectContaining({ code: 45 }));
});

test("only the last stop's snapshot stays beside those of the rolls, and orphan indexes go", async () => {
  const files = await stopped('abc');
  writeFile(files.disk, files.pathOf(40, 'index'), '');
  const log = files.open({ wasClosedCleanly: true });
  log.append(sequenced('d', 3), 0);
  await log.close();
  files.open({ wasClosedCleanly: true });
  expect([files.offsetsOf('snapshot'), files.offsetsOf('index')]).toEqual([
    [2, 4],
    [0, 2],
  ]);
});

test('leader epochs come back with the records when a crash undoes a move of the log start offset', () => {
  const files = partitionDirectory();
  const log = files.open();
  for (const epoch of [0, 2, 2, 3]) {
    log.assignEpochStartOffset(epoch);
    log.append(batchOf(['a']), epoch);
  }
  log.maybeIncrementLogStartOffset(2);
  expect(log.epochs.toCheckpoint()).toBe('0\n2\n2 2\n3 3\n');
  const { startOffset, epochs } = files.open();
  expect([startOffset, epochs.toCheckpoint()]).toEqual([0, '0\n3\n0 0\n2 1\n3 3\n']);
});

test('leader epochs are read again from the batches when their file is lost', () => {
  const files = partitionDirectory();
  const log = files.open();
  for (const epoch of [0, 0, 2]) log.append(batchOf(['a']), epoch);
  files.disk.remove(join(files.directory, 'leader-epoch-checkpoint'));
  files.open();
  expect(String(readFile(files.disk, join(files.directory, 'leader-epoch-checkpoint')))).toBe(
    '0\n2\n0 0\n2 2\n',
  );
});
