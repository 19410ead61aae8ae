/** Tests how a follower's log appends and truncates, and what a crash leaves of either. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { realClock } from '../../src/host/clock.ts';
import { readFile, writeFile } from '../../src/host/files.ts';
import { processPartitionData } from '../../src/replica/follower-log.ts';
import { Partition } from '../../src/replica/partition.ts';
import { buildRetainedBatch } from '../../src/storage/cleaner/retained-batch.ts';
import { batchOf, keptLog, markerOf, watchedDisk } from '../support/fixtures.ts';
import { batchesOf, partitionDirectory, valuesOf } from './open-log.ts';

const inTransaction = (producerId, baseSequence) => ({
  producerId,
  producerEpoch: 0,
  baseSequence,
  isTransactional: true,
});

function copy(log, batch, leaderEpoch, offset = log.endOffset) {
  batch.stamp(offset, leaderEpoch);
  log.appendAsFollower(batch);
}

/**
 * offset  0 1 | 2     3 4 | 5     6 | 7
 * batch   a b | abort c d | abort e | f     `b` is producer 1's, and `c` and `d` are producer 2's.
 * epoch   0 0 | 0     1 1 | 1     3 | 3
 */
function fourSegments(options) {
  const files = partitionDirectory({ indexIntervalBytes: 0 }, options);
  const log = files.open();
  const batches = [
    [batchOf(['a']), 0],
    [batchOf(['b'], inTransaction(1n, 0)), 0],
    [markerOf(1n, false), 0],
    [batchOf(['c'], inTransaction(2n, 0)), 1],
    [batchOf(['d'], inTransaction(2n, 1)), 1],
    [markerOf(2n, false), 1],
    [batchOf(['e']), 3],
    [batchOf(['f']), 3],
  ];
  for (const [offset, [batch, epoch]] of batches.entries()) {
    if ([2, 5, 7].includes(offset)) log.roll();
    copy(log, batch, epoch);
  }
  return { files, log };
}

async function cut(log, offset) {
  while (log.endOffset > offset) {
    log.truncateOneSegment(offset);
    await log.flush();
  }
}

const stateOf = (log) => ({
  offsets: [...log.batches()].length,
  endOffset: log.endOffset,
  open: log.firstUnstableOffset,
  aborted: log.segments.all.flatMap(({ aborted }) => aborted.map(({ lastOffset }) => lastOffset)),
  epoch: log.epochs.epochAt(log.endOffset - 1),
});

const STATES = [
  { open: undefined, aborted: [], epoch: undefined },
  { open: undefined, aborted: [], epoch: 0 },
  { open: 1, aborted: [], epoch: 0 },
  { open: undefined, aborted: [2], epoch: 0 },
  { open: 3, aborted: [2], epoch: 1 },
  { open: 3, aborted: [2], epoch: 1 },
  { open: undefined, aborted: [2, 5], epoch: 1 },
  { open: undefined, aborted: [2, 5], epoch: 3 },
  { open: undefined, aborted: [2, 5], epoch: 3 },
].map((state, endOffset) => ({ ...state, offsets: endOffset, endOffset }));

test.each([0, 1, 2, 3, 4, 5, 6, 7])(
  'a cut to offset %i leaves transactions, aborts and epochs as they were there',
  async (offset) => {
    const { files, log } = fourSegments();
    await cut(log, offset);
    expect(stateOf(log)).toEqual(STATES[offset]);
    expect(files.offsetsOf('log')).toEqual([0, 2, 5, 7].filter((base) => base <= offset));
    expect(files.offsetsOf('snapshot').filter((at) => at > offset)).toEqual([]);
    await log.close();
    expect(stateOf(files.open({ wasClosedCleanly: true }))).toEqual(STATES[offset]);
    expect(files.lines).toEqual([]);
  },
);

test('after a cut, the retry of a batch that was cut is stored, and that of one which was kept is not', async () => {
  const { log } = fourSegments();
  await cut(log, 4);
  expect(log.append(batchOf(['c'], inTransaction(2n, 0)), 4)).toMatchObject({ baseOffset: 3, isRetry: true });
  expect(log.append(batchOf(['d'], inTransaction(2n, 1)), 4)).toMatchObject({
    baseOffset: 4,
    isRetry: false,
  });
});

test('a cut within a batch takes the whole batch, and nothing is copied until it is synced', async () => {
  const log = partitionDirectory().open();
  for (const values of [['a'], ['b', 'c']]) copy(log, batchOf(values), 0);
  log.truncateOneSegment(2);
  expect(() => copy(log, batchOf(['d']), 1)).toThrow(
    expect.objectContaining({ errorName: 'KAFKA_STORAGE_ERROR' }),
  );
  await log.flush();
  copy(log, batchOf(['d']), 1);
  expect([valuesOf(log), log.endOffset]).toEqual([['a', 'd'], 2]);
});

test('a kill at any step of a cut leaves a log that is whole up to some offset, with its state there', async () => {
  const ends = new Set();
  for (let steps = 0, isDone = false; !isDone; steps++) {
    let left = Infinity;
    const wrap = (disk) =>
      watchedDisk(disk, (operation) => {
        if (['write', 'truncate', 'remove', 'rename', 'open'].includes(operation) && left-- <= 0)
          throw new Error('killed');
      });
    const { files, log } = fourSegments({ wrap });
    await log.flush();
    left = steps;
    isDone = await cut(log, 3).then(
      () => left >= 0,
      () => false,
    );
    left = Infinity;
    const state = stateOf(files.open({ recoveryPoint: 3 }));
    expect(state).toEqual(STATES[state.endOffset]);
    ends.add(state.endOffset);
  }
  expect([...ends]).toEqual([8, 7, 5, 3]);
});

test('an epoch goes on after a later one that got no records', () => {
  const log = partitionDirectory().open();
  copy(log, batchOf(['a']), 1);
  log.assignEpochStartOffset(2);
  copy(log, batchOf(['b']), 1);
  expect(log.epochs.toCheckpoint()).toBe('0\n1\n1 0\n');
});

test('a gap that compaction has left counts to the epoch after it, also when the epochs are read from the batches', () => {
  const files = partitionDirectory();
  const log = files.open();
  copy(log, batchOf(['a']), 0);
  copy(log, batchOf(['b']), 2, 9);
  const path = join(files.directory, 'leader-epoch-checkpoint');
  expect(String(readFile(files.disk, path))).toBe('0\n2\n0 0\n2 1\n');
  writeFile(files.disk, path, '');
  expect(files.open().epochs.endOf(0, 10)).toEqual({ epoch: 0, endOffset: 1 });
});

test.each([
  { lost: 0, recoveryPoint: 0, kept: [0, 0] },
  { lost: 2, recoveryPoint: 1, kept: [0, 2] },
  { lost: 2, recoveryPoint: 5, kept: [0, 8] },
])(
  'a replica that lacks segment $lost, synced to $recoveryPoint, keeps the offsets $kept',
  ({ lost, recoveryPoint, kept }) => {
    const { files } = fourSegments();
    files.disk.remove(files.pathOf(lost, 'log'));
    const log = files.open({ recoveryPoint, mayHaveGaps: true, isReplicated: true });
    expect([log.startOffset, log.endOffset]).toEqual(kept);
  },
);

test('a replica that has lost deleted records keeps no transaction open that they may have ended', () => {
  const { files } = fourSegments();
  files.disk.remove(files.pathOf(5, 'log'));
  const log = files.open({ startOffset: 7, isReplicated: true });
  expect([log.startOffset, log.endOffset, log.firstUnstableOffset]).toEqual([7, 7, undefined]);
  expect([files.offsetsOf('log'), files.offsetsOf('snapshot')]).toEqual([[7], []]);
});

test('a torn file of epochs is made again even if the log is empty, since a follower may never begin one', () => {
  const files = partitionDirectory();
  files.open();
  const path = join(files.directory, 'leader-epoch-checkpoint');
  writeFile(files.disk, path, '0\n1\n0');
  files.open({}, false);
  expect(String(readFile(files.disk, path))).toBe('0\n0\n');
});

test("a follower is given a batch that compaction has emptied, which holds its producer's sequence", () => {
  const log = partitionDirectory().open();
  copy(
    log,
    buildRetainedBatch(batchOf(['a'], { producerId: 1n, producerEpoch: 0, baseSequence: 0 }), [], undefined),
    0,
  );
  copy(log, batchOf(['b']), 0);
  const firstOffsetFor = (isFollower) =>
    batchesOf(log.read(0, { maxOffset: 2, maxBytes: 1, minOneBatch: true, isFollower }))[0].baseOffset;
  expect([firstOffsetFor(true), firstOffsetFor(false)]).toEqual([0, 1]);
});

test.each(['magic0-0', 'magic1-0'])('a follower copies the old messages of %s as they are', (name) => {
  const records = readFileSync(
    new URL(`../fixtures/kafka-2.8.2/data/${name}/${'0'.repeat(20)}.log`, import.meta.url),
  );
  const log = partitionDirectory({ segmentBytes: 2 ** 20, segmentMs: Infinity }).open();
  const partition = new Partition(0, log, realClock, 0);
  const answer = {
    errorCode: 0,
    divergingEpoch: { endOffset: -1n },
    highWatermark: 9n,
    logStartOffset: 0n,
    records,
  };
  const epoch = log.epochs.latest;
  expect(processPartitionData({ partition }, answer, {})).toBeUndefined();
  expect(log.endOffset).toBe(name === 'magic0-0' ? 36 : 24);
  expect(Buffer.concat(Array.from(log.batches(), ({ bytes }) => Buffer.from(bytes)))).toEqual(records);
  expect(log.epochs.latest).toBe(epoch);
});

test.each([
  { deletedEpoch: 2, keptFrom: 0 },
  { deletedEpoch: 3, keptFrom: 1 },
])(
  'a follower that diverges from epoch 2 at its log start offset keeps a deleted batch of epoch $deletedEpoch only if the leader had it',
  async ({ deletedEpoch, keptFrom }) => {
    const files = partitionDirectory();
    const log = files.open({}, false);
    copy(log, batchOf(['deleted']), deletedEpoch);
    copy(log, batchOf(['diverged']), 3);
    log.maybeIncrementLogStartOffset(1);
    const followed = { partition: new Partition(0, log, realClock), topic: 't', isCurrent: true };
    const context = { logger: keptLog().logger, checkpoint: async () => true };
    await processPartitionData(
      followed,
      { errorCode: 0, divergingEpoch: { epoch: 2, endOffset: 5n } },
      context,
    );
    expect([log.startOffset, log.endOffset, files.offsetsOf('log')]).toEqual([1, 1, [keptFrom]]);
  },
);
