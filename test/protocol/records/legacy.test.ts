import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { decompress } from '../../../src/protocol/compression/index.ts';
import { MalformedError } from '../../../src/protocol/errors.ts';
import { LegacyBatch, storedBatch } from '../../../src/protocol/records/legacy.ts';

/** Kafka's own builder made these, in compat/dump/LegacySegments.java. */
function messages(magic: number): LegacyBatch[] {
  let bytes = readFileSync(
    new URL(`../../fixtures/dump/magic${magic}-0/00000000000000000100.log`, import.meta.url),
  );
  const found = [];
  while (bytes.length > 0) {
    const { sizeBytes } = storedBatch(bytes)!;
    found.push(new LegacyBatch(bytes.subarray(0, sizeBytes)));
    bytes = bytes.subarray(sizeBytes);
  }
  return found;
}

function wrapper(magic: number, codec: string): LegacyBatch {
  return messages(magic).find((message) => message.compression === codec)!;
}

describe.each([0, 1])('magic %i', (magic) => {
  test.each([
    ['none', 100],
    ['gzip', 103],
    ['snappy', 106],
    ['lz4', 109],
  ])('records under codec %s have their absolute offsets, times, keys and values', (codec, base) => {
    const ofCodec = messages(magic).filter(
      (message) => message.compression === codec && !message.isLogAppendTime,
    );
    const time = (offset: number) => (magic === 0 ? -1n : BigInt(1000 + offset));
    expect(ofCodec.map((message) => message.isIntact())).toEqual(
      codec === 'none' ? [true, true, true] : [true],
    );
    expect(ofCodec.flatMap((message) => [...message.records()])).toEqual([
      {
        offset: base,
        timestamp: time(base),
        key: Buffer.from('k0'),
        value: Buffer.from(`${codec}0`),
        headers: [],
      },
      {
        offset: base + 1,
        timestamp: time(base + 1),
        key: null,
        value: Buffer.from(`${codec}1`),
        headers: [],
      },
      { offset: base + 2, timestamp: time(base + 2), key: Buffer.from('k2'), value: null, headers: [] },
    ]);
  });

  test('a compressed message reads as a batch of its records, with no producer', () => {
    const { baseOffset, lastOffset, recordCount, producerId, leaderEpoch, lastSequence } = wrapper(
      magic,
      'gzip',
    );
    expect([baseOffset, lastOffset, recordCount]).toEqual([103, 105, 3]);
    expect([producerId, leaderEpoch, lastSequence]).toEqual([-1n, -1, -1]);
  });

  test('a flipped byte fails the CRC, and its records are refused', () => {
    const message = wrapper(magic, 'gzip');
    message.bytes[message.bytes.length - 6]! ^= 1;
    expect(message.isIntact()).toBe(false);
    expect(() => message.records()).toThrow(MalformedError);
  });

  test('bytes too few for a message start none', () => {
    expect(storedBatch(wrapper(magic, 'none').bytes.subarray(0, 25))).toBeUndefined();
  });
});

test("magic 0's LZ4 frame has a header that a strict reader refuses, and is read without being changed", () => {
  const message = wrapper(0, 'lz4');
  const frame = message.bytes.subarray(26);
  expect(() => decompress('lz4', frame, 1000)).toThrow(MalformedError);
  expect(message.recordCount).toBe(3);
  expect(message.isIntact()).toBe(true);
});

test("under LogAppendTime every record has its wrapper's time", () => {
  const records = [...messages(1).at(-1)!.records()];
  expect(records.map(({ offset, timestamp }) => `${offset} ${timestamp}`)).toEqual([
    '112 9000',
    '113 9000',
    '114 9000',
  ]);
});
