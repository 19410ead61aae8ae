import { expect, test } from 'vitest';
import { fetchedRecords } from '../../src/admin/remote/fetched-records.ts';
import { completeBatches } from '../../src/protocol/records/legacy.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';

const batchAt = (baseOffset) =>
  buildBatch([{ key: null, value: Buffer.from('value') }], { timestamp: 1, baseOffset }).bytes;

test('a batch that the reply cuts short is left for the next fetch', () => {
  const [first, second] = [batchAt(0), batchAt(1)];
  for (let length = 0; length < second.length; length++) {
    const batches = completeBatches(Buffer.concat([first, second.subarray(0, length)]));
    expect(batches.map(({ bytes }) => bytes)).toEqual([first]);
  }
});

test('a damaged batch is named, after the records before it', () => {
  const bytes = Buffer.concat([batchAt(0), batchAt(1)]);
  bytes[bytes.length - 2] ^= 1;
  const records = fetchedRecords('t', { partitionIndex: 3 }, completeBatches(bytes), 0, Infinity);
  expect(records.next().value).toMatchObject({ partition: 3, offset: 0 });
  expect(() => records.next()).toThrow('Cannot read t-3 at offset 1: a batch fails its CRC');
});
