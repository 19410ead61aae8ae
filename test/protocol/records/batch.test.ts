import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MalformedError } from '../../../src/protocol/errors.ts';
import { batchesIn, RecordBatch } from '../../../src/protocol/records/batch.ts';
import { mutationsOf, thrownBy } from './mutations.ts';
import { field, LONG_MAX, NOW, type RawBatch, rawBatch, varint } from './raw-batch.ts';

const batchOf = (raw?: RawBatch) => new RecordBatch(rawBatch(raw));

test('the header alone answers every getter', () => {
  const bytes = rawBatch({
    records: [{}, {}, {}],
    baseOffset: 2n ** 40n,
    leaderEpoch: 4,
    crc: 0xfedcba98,
    attributes: 0x7b,
    maxTimestamp: LONG_MAX,
    producerId: 2n ** 53n + 1n,
    producerEpoch: 5,
    baseSequence: 10,
  });
  expect(new RecordBatch(bytes.subarray(0, 61))).toMatchObject({
    baseOffset: 2 ** 40,
    lastOffset: 2 ** 40 + 2,
    lastOffsetDelta: 2,
    sizeBytes: bytes.length,
    leaderEpoch: 4,
    magic: 2,
    crc: 0xfedcba98,
    attributes: 0x7b,
    compression: 'lz4',
    isLogAppendTime: true,
    isTransactional: true,
    isControl: true,
    hasDeleteHorizon: true,
    baseTimestamp: NOW,
    maxTimestamp: LONG_MAX,
    producerId: 2n ** 53n + 1n,
    hasProducerId: true,
    producerEpoch: 5,
    baseSequence: 10,
    lastSequence: 12,
    recordCount: 3,
  });
  expect(batchOf()).toMatchObject({
    isLogAppendTime: false,
    isTransactional: false,
    isControl: false,
    hasDeleteHorizon: false,
    hasProducerId: false,
  });
});

test.each([
  [-1, -1],
  [2 ** 31 - 3, 2 ** 31 - 1],
  [2 ** 31 - 2, 0],
  [2 ** 31 - 1, 1],
])('three records from sequence %i end at %i', (baseSequence, lastSequence) => {
  expect(batchOf({ baseSequence, count: 3 }).lastSequence).toBe(lastSequence);
});

test('rubbish has offsets and a size, and is not intact', () => {
  const batch = new RecordBatch(Buffer.alloc(61, 0xff));
  expect(batch).toMatchObject({ baseOffset: -1, lastOffset: -2, sizeBytes: 11 });
  expect(batch.isIntact()).toBe(false);
  expect(new RecordBatch(Buffer.alloc(61, 0x7f)).baseOffset).toBeGreaterThan(2 ** 53);
  expect(new RecordBatch(Buffer.alloc(5)).isIntact()).toBe(false);
});

test('a changed bit breaks a batch, unless it lies in the base offset or the leader epoch', () => {
  const bytes = rawBatch();
  for (let at = 0; at < bytes.length; at++) {
    const changed = Buffer.from(bytes);
    changed[at]! ^= 1;
    expect(new RecordBatch(changed).isIntact()).toBe(at < 8 || (at >= 12 && at < 16));
  }
});

test('stamping moves the records and keeps the batch intact', () => {
  const batch = batchOf({ records: [{}, { offset: 5 }] });
  batch.stamp(2 ** 53 - 6, 8);
  expect(batch.leaderEpoch).toBe(8);
  expect(batch.isIntact()).toBe(true);
  expect(Array.from(batch.records(), ({ offset }) => offset)).toEqual([2 ** 53 - 6, 2 ** 53 - 1]);
});

test("under LogAppendTime every record has the header's time", () => {
  const batch = batchOf({ attributes: 8, maxTimestamp: 7n, records: [{ time: 1 }, { time: 2 }] });
  expect(Array.from(batch.records(), ({ timestamp }) => timestamp)).toEqual([7n, 7n]);
});

test('a header that compaction has emptied has no records, whatever its codec', () => {
  expect([...batchOf({ records: [], attributes: 1, lastOffsetDelta: 4 }).records()]).toEqual([]);
});

test('two compressed batches can be read in turns', () => {
  const [first, second] = ['a', 'b'].map((value) =>
    batchOf({ codec: 'zstd', records: [{ value }, { value }] }),
  );
  const pairs = Array.from(first!.records(), (record) => [record, ...second!.records()]);
  expect(
    pairs
      .flat()
      .map(({ value }) => value?.toString())
      .join(''),
  ).toBe('abbabb');
});

test.each(['none', 'snappy'] as const)('reading a damaged %s batch throws only MalformedError', (codec) => {
  const headers = Buffer.concat([varint(1), field('h'), field('v')]);
  const original = rawBatch({ codec, records: [{ headers }, { time: LONG_MAX }, { key: null }] });
  const property = fc.property(mutationsOf(original), (bytes) => {
    fc.pre(bytes.length >= 61);
    const error = thrownBy(() => [...new RecordBatch(bytes).records()]);
    if (error !== undefined) expect(error).toBeInstanceOf(MalformedError);
  });
  fc.assert(property, { seed: 5, numRuns: 1000 });
});

test('batchesIn yields the whole batches before a cut, wherever it falls', () => {
  const log = Buffer.concat([0n, 1n, 2n].map((baseOffset) => rawBatch({ baseOffset })));
  for (let length = 0; length <= log.length; length++) {
    const offsets = Array.from(batchesIn(log.subarray(0, length)), ({ baseOffset }) => baseOffset);
    expect(offsets).toEqual([0, 1, 2].slice(0, Math.floor(length / rawBatch().length)));
  }
});

test.each([0x00, 0xff])('batchesIn stops at a tail filled with %i', (fill) => {
  const log = Buffer.concat([rawBatch(), Buffer.alloc(200, fill)]);
  expect(Array.from(batchesIn(log), ({ bytes }) => bytes)).toEqual([rawBatch()]);
});
