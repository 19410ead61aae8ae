import fc from 'fast-check';
import { expect, test } from 'vitest';
import { systemError } from '../../src/host/errors.ts';
import { decodeProducerSnapshot } from '../../src/storage/producer-snapshot.ts';
import { batchOf, watchedDisk } from '../support/fixtures.ts';
import { batchesOf, partitionDirectory, valuesOf } from './open-log.ts';

const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
/** A batch of two records and 100 bytes. */
const hundred = (timestamp = 1000, options = {}) =>
  batchOf(['x'.repeat(12), 'y'.repeat(13)], { timestamp, ...options });

test("an index entry holds a batch's last offset and start, once more than the interval lies before it", async () => {
  const files = partitionDirectory({ indexIntervalBytes: 200 });
  const log = files.open();
  for (const timestamp of [5, 9, 7, 6, 8, 8, 9, 11]) log.append(hundred(timestamp), 0);
  await log.close();
  expect(files.read(0, 'log')).toHaveLength(800);
  expect(files.read(0, 'index')).toEqual(hex('00000007 0000012c  0000000d 00000258'));
  expect(files.read(0, 'timeindex')).toEqual(hex('0000000000000009 00000003  000000000000000b 0000000f'));
});

test.each([
  ['size', { segmentBytes: 250 }, [1, 2, 3, 4, 5], [0, 4, 8]],
  ["time, from the first batch's", { segmentMs: 10 }, [100, 110, 90, 111, 121], [0, 6]],
  ['a full offset index', { segmentIndexBytes: 47, indexIntervalBytes: 0 }, [1, 1, 1, 1, 1, 1, 1], [0, 12]],
  ['a time index with one slot left', { segmentIndexBytes: 47, indexIntervalBytes: 0 }, [1, 2, 3, 4], [0, 6]],
])('a segment rolls by %s, and leaves a producer snapshot', (_, settings, timestamps, baseOffsets) => {
  const files = partitionDirectory(settings);
  const log = files.open();
  for (const timestamp of timestamps) log.append(hundred(timestamp), 0);
  expect(files.offsetsOf('log')).toEqual(baseOffsets);
  expect(files.offsetsOf('snapshot')).toEqual(baseOffsets.slice(1));
});

test('batches without a time roll by the clock', () => {
  const files = partitionDirectory({ segmentMs: 10 });
  const log = files.open();
  log.append(hundred(-1), 0);
  log.append(hundred(-1), 0);
  files.clock.advance(11);
  log.append(hundred(-1), 0);
  expect(files.offsetsOf('log')).toEqual([0, 4]);
});

test('reads and time lookups agree with a plain list, with two open files, also after a stop or a kill', async () => {
  const batch = fc.record({
    count: fc.integer({ min: 1, max: 4 }),
    bytes: fc.nat(300),
    timestamp: fc.nat(500),
  });
  const query = fc.record({
    offset: fc.nat(),
    maxBytes: fc.nat(1500),
    minOneBatch: fc.boolean(),
    time: fc.nat(520),
  });
  const layout = fc.record({
    segmentBytes: fc.constantFrom(2000, 2 ** 30),
    indexIntervalBytes: fc.constantFrom(0, 700),
  });
  const batches = fc.array(batch, { minLength: 1, maxLength: 700, size: 'max' });
  const ending = fc.constantFrom('open', 'stop', 'kill');
  const property = fc.asyncProperty(
    layout,
    batches,
    fc.array(query),
    ending,
    async (settings, specs, queries, end) => {
      const files = partitionDirectory(settings, { handles: 2 });
      let log = files.open();
      const model = specs.map(({ count, bytes, timestamp }) => {
        const stored = batchOf(Array(count).fill('v'.repeat(bytes)), { timestamp });
        log.append(stored, 0);
        return stored;
      });
      if (end === 'stop') await log.close();
      if (end !== 'open') log = files.open({ wasClosedCleanly: end === 'stop' });
      const bases = new Set(files.offsetsOf('log'));

      for (const { maxBytes, minOneBatch, time, ...rest } of queries) {
        const offset = rest.offset % (log.endOffset + 1);
        const expected = [];
        let sizeBytes = 0;
        for (const each of model.filter(({ lastOffset }) => lastOffset >= offset)) {
          sizeBytes += each.sizeBytes;
          if (
            expected.length > 0
              ? sizeBytes > maxBytes || bases.has(each.baseOffset)
              : sizeBytes > maxBytes && !minOneBatch
          )
            break;
          expected.push(each.baseOffset);
        }
        const read = batchesOf(log.read(offset, { maxOffset: log.endOffset, maxBytes, minOneBatch }));
        expect(read.map(({ baseOffset }) => baseOffset)).toEqual(expected);
        expect(log.findOffsetByTimestamp(BigInt(time))?.offset).toBe(
          model.find((each) => each.maxTimestamp >= time)?.baseOffset,
        );
      }
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 40 });
});

test('a read stops below its ceiling', () => {
  const log = partitionDirectory().open();
  for (let count = 0; count < 3; count++) log.append(hundred(), 0);
  expect(log.read(1, { maxOffset: 4, maxBytes: 1000 })).toMatchObject({
    range: { position: 0, length: 200 },
    availableBytes: 200,
  });
  expect(log.read(4, { maxOffset: 4, maxBytes: 1000 })).toBeUndefined();
});

test("a snapshot lists producers in the order of Java's HashMap", async () => {
  const files = partitionDirectory();
  const log = files.open();
  for (const producerId of [1000n, 17n, 2n, 1n])
    log.append(hundred(7, { producerId, producerEpoch: 3, baseSequence: 0 }), 0);
  await log.close();
  const entries = decodeProducerSnapshot(files.read(8, 'snapshot'));
  expect(entries.map(({ producerId }) => producerId)).toEqual([17n, 1n, 2n, 1000n]);
  const last = { epoch: 3, lastSequence: 1, lastOffset: 1, offsetDelta: 1, timestamp: 7n };
  expect(entries[3]).toEqual({ producerId: 1000n, ...last, coordinatorEpoch: -1, transactionStart: -1 });
});

test('an epoch without records gives way to the next', () => {
  const log = partitionDirectory().open();
  log.append(hundred(), 0);
  log.assignEpochStartOffset(2);
  log.assignEpochStartOffset(4);
  expect(log.epochs.toCheckpoint()).toBe('0\n2\n0 0\n4 2\n');
  expect([0, 3, 4, 5].map((epoch) => log.epochs.endOf(epoch, 9))).toEqual([
    { epoch: 0, endOffset: 2 },
    { epoch: 0, endOffset: 2 },
    { epoch: 4, endOffset: 9 },
    undefined,
  ]);
});

test('a write that fails halfway stores nothing, and the same batch succeeds once there is room', () => {
  let isFull = false;
  const wrap = (disk) =>
    watchedDisk(disk, (operation, _, file, args) => {
      if (!isFull || operation !== 'write') return;
      file.write(args[0].subarray(0, 30), args[1]);
      throw systemError('ENOSPC', 'write', 'full');
    });
  const files = partitionDirectory({}, { wrap });
  const log = files.open();
  const sequenced = (value, baseSequence) =>
    batchOf([value], { producerId: 1n, producerEpoch: 0, baseSequence });
  log.append(sequenced('a', 0), 0);
  isFull = true;
  expect(() => log.append(sequenced('b', 1), 0)).toThrow(expect.objectContaining({ code: 56 }));
  expect(files.read(0, 'log')).toHaveLength(sequenced('a', 0).sizeBytes);
  isFull = false;
  expect(log.append(sequenced('b', 1), 0)).toMatchObject({ baseOffset: 1, isRetry: false });
  expect(valuesOf(log)).toEqual(['a', 'b']);
});

test('a failed sync is never tried again, and stops writes but not reads', async () => {
  let syncCount = 0;
  const wrap = (disk) =>
    watchedDisk(disk, (operation, path) => {
      if (operation === 'sync' && path.endsWith('.log') && ++syncCount === 1)
        throw systemError('EIO', 'fsync', path);
    });
  const log = partitionDirectory({}, { wrap }).open();
  log.append(batchOf(['a']), 0);
  await log.flush();
  await log.flush();
  expect([syncCount, log.recoveryPoint]).toEqual([1, 0]);
  expect(() => log.append(batchOf(['b']), 0)).toThrow(expect.objectContaining({ code: 56 }));
  expect(valuesOf(log)).toEqual(['a']);
  await expect(log.close()).rejects.toThrow('EIO');
});
