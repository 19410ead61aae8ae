/** These tests build on purpose some states that the simulation reaches only rarely. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemError } from '../../src/host/errors.ts';
import { writeFile } from '../../src/host/files.ts';
import { Partition } from '../../src/replica/partition.ts';
import { partitionDirectory, valuesOf } from '../storage/open-log.ts';
import { batchOf } from '../support/fixtures.ts';
import { inFiles } from './planted-faults.ts';

/** Builds a log with `a` and `b` in the first segment, and the other values in the second. */
function twoSegments(rest = ['c'], settings = {}) {
  const partition = partitionDirectory(settings);
  const log = partition.open();
  for (const value of ['a', 'b']) log.append(batchOf([value], { timestamp: 5 }), 0);
  log.roll();
  for (const value of rest) log.append(batchOf([value], { timestamp: 9 }), 0);
  return partition;
}

test('a segment that rolled right at the recovery point gets its indexes again', () => {
  const partition = twoSegments();
  partition.change(0, 'timeindex', (file) => file.truncate(0));
  const log = partition.open({ recoveryPoint: 2 });
  expect([log.findOffsetByTimestamp(5n)?.offset, log.recoveryPoint]).toEqual([0, 2]);
});

test.each([
  [{ mayHaveGaps: false }, ['a']],
  [{ mayHaveGaps: false, recoveryPoint: 2 }, ['a', 'c']],
  [{ mayHaveGaps: true }, ['a', 'c']],
])('a segment that ends short of the next, with %o, leaves %o', (checkpointed, values) => {
  const partition = twoSegments();
  partition.change(0, 'log', (file) => file.truncate(file.size() / 2));
  expect(valuesOf(partition.open(checkpointed))).toEqual(values);
});

test('a cut must be synced before an append, also if the start that made it was killed', async () => {
  const partition = twoSegments();
  partition.change(0, 'log', (file) => file.truncate(file.size() - 1));
  partition.open();
  const log = partition.open();
  expect([valuesOf(log), log.hasUnsyncedTruncation]).toEqual([['a'], true]);
  await log.flush();
  expect(log.hasUnsyncedTruncation).toBe(false);
});

test('producer snapshots go if every segment is lost', () => {
  const partition = twoSegments();
  for (const offset of [0, 2]) partition.disk.remove(partition.pathOf(offset, 'log'));
  expect(partition.offsetsOf('snapshot')).toEqual([2]);
  expect([partition.open().endOffset, partition.offsetsOf('snapshot')]).toEqual([0, []]);
});

test('offsets that were deleted are not given again, although their records were lost', () => {
  const log = twoSegments().open({ startOffset: 7 });
  expect([log.startOffset, log.append(batchOf(['d']), 0).baseOffset, valuesOf(log)]).toEqual([7, 7, ['d']]);
});

test('a file of epochs that is torn within its last number is made again', () => {
  const partition = twoSegments();
  writeFile(partition.disk, join(partition.directory, 'leader-epoch-checkpoint'), '0\n2\n0 0\n4 1');
  expect(partition.open().epochs.toCheckpoint()).toBe('0\n1\n0 0\n');
});

test('under flush.messages, what a killed broker appended is committed only once it is synced', async () => {
  const files = twoSegments(['c'], { flushMessages: 1 });
  const partition = new Partition(0, files.open({ recoveryPoint: 2 }), files.clock);
  expect(partition.highWatermark).toBe(2);
  await partition.opened;
  expect(partition.highWatermark).toBe(3);
});

test('an append reads no index once its batch is written, since a failure then would store what it refuses', async () => {
  let isWritten = false;
  const watchLog = inFiles(/\.log$/, (file) => ({
    ...methodsOf(file),
    write: (bytes, position) => (file.write(bytes, position), void (isWritten = true)),
  }));
  const failIndexes = inFiles(/index$/, (file) => ({
    ...methodsOf(file),
    read(target, position) {
      if (isWritten) throw systemError('EIO', 'read', 'index');
      return file.read(target, position);
    },
  }));
  const files = partitionDirectory(
    { indexIntervalBytes: 0 },
    { wrap: (disk) => watchLog(failIndexes(disk)) },
  );
  const append = (log, timestamp) => {
    log.append(batchOf([String(timestamp)], { timestamp }), 0);
    isWritten = false;
  };
  append(files.open(), 1);
  const log = files.open();
  for (const timestamp of [2, 3]) append(log, timestamp);
  expect(valuesOf(log)).toEqual(['1', '2', '3']);
});

function methodsOf(file) {
  const names = ['size', 'read', 'write', 'truncate', 'setModified', 'sync', 'close'];
  return Object.fromEntries(names.map((name) => [name, file[name].bind(file)]));
}
