import { join } from 'node:path';
import { expect, test } from 'vitest';
import { batchOf, segmentOf, writeFiles } from '../support/fixtures.ts';
import { partitionDirectory, valuesOf } from './open-log.ts';

const segment = (values, baseOffset) =>
  segmentOf(
    values.split('').map((value) => batchOf([value])),
    baseOffset,
  );
const OLD = { '0.log': segment('ab', 0), '2.log': segment('cd', 2), '4.log': segment('e', 4) };
/** The segment that compaction wrote to replace the first two. */
const compacted = Buffer.concat([segment('b', 1), segment('d', 3)]);

test.each([
  ['still being written', { ...OLD, '0.log.cleaned': compacted }, 'abcde'],
  ['half renamed', { ...OLD, '0.log.swap': compacted, '0.index.cleaned': '' }, 'abcde'],
  ['whole', { ...OLD, '0.log.swap': compacted, '0.index.swap': '', '0.timeindex.swap': '' }, 'bde'],
  [
    'half swapped in',
    { '0.log.deleted': OLD['0.log'], '2.log': OLD['2.log'], '4.log': OLD['4.log'], '0.log.swap': compacted },
    'bde',
  ],
  ['in place but for an index', { '0.log': compacted, '0.index.swap': '', '4.log': OLD['4.log'] }, 'bde'],
  ['empty', { ...OLD, '0.log.swap': '' }, 'cde'],
])(
  "a compacted segment of Kafka's that was %s at the kill leaves each record once",
  (_, contents, values) => {
    const files = partitionDirectory();
    const named = Object.entries(contents).map(([name, bytes]) => [
      join(files.directory, '0'.repeat(19) + name),
      bytes,
    ]);
    writeFiles(files.disk, Object.fromEntries(named));
    expect(valuesOf(files.open({ recoveryPoint: 4 })).join('')).toBe(values);
    expect(files.names().filter((name) => /(swap|cleaned|deleted)$/.test(name))).toEqual([]);
  },
);

test('a read in a gap that compaction left goes on to the next batch, across segments', () => {
  const files = partitionDirectory();
  writeFiles(files.disk, {
    [files.pathOf(0, 'log')]: segment('a', 0),
    [files.pathOf(5, 'log')]: '',
    [files.pathOf(7, 'log')]: segment('z', 9),
  });
  const { range } = files.open().read(2, { maxOffset: 10, maxBytes: 1000 });
  expect(range).toMatchObject({ source: { path: files.pathOf(7, 'log') }, position: 0 });
});
