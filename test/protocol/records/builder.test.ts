import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { hex, LONG_MAX, LONG_MIN, NOW_MS } from './raw-batch.ts';

/** Kafka 4.4.0's MemoryRecords built these batches. */
const KAFKA = {
  plain:
    '00000000000000000000003affffffff02e99b8dd80000000000000000018bcfe568000000018bcfe56800ffffffffffffffffffffffffffff0000000110000000026b027600',
  transactional:
    '000000012a05f2000000009e000000070288487fff0010000000020000018bcfe568007fffffffffffffff7fffffffffffffff00037ffffffe000000030c0000000100002c00fedfd481869dffffff010200010404c3a9010002789a010081a0abfef96204026b80016161616161616161616161616161616161616161616161616161616161616161616161616161616161616161616161616161616161616161616161616161616100',
  marker:
    '0000000000000009000000420000000202811a3a5d0030000000000000018bcfe568000000018bcfe56800000000000000002a0001ffffffff000000012000000008000000010c00000000000600',
};

test("a batch with no options is Kafka's, byte for byte", () => {
  const batch = buildBatch([{ key: Buffer.from('k'), value: Buffer.from('v') }], { timestamp: NOW_MS });
  expect(batch.bytes.toString('hex')).toBe(KAFKA.plain);
});

test("a batch with a producer, headers and extreme times is Kafka's, byte for byte", () => {
  const headers = [
    { key: 'é', value: null },
    { key: '', value: Buffer.from('x') },
  ];
  const batch = buildBatch(
    [
      { key: null, value: Buffer.alloc(0) },
      { key: Buffer.alloc(0), value: null, headers, timestamp: LONG_MAX },
      { key: Buffer.from('k'), value: Buffer.alloc(64, 'a'), timestamp: -1 },
    ],
    {
      timestamp: NOW_MS,
      baseOffset: 5e9,
      leaderEpoch: 7,
      producerId: LONG_MAX,
      producerEpoch: 3,
      baseSequence: 2 ** 31 - 2,
      isTransactional: true,
    },
  );
  expect(batch.bytes.toString('hex')).toBe(KAFKA.transactional);
});

test("a commit marker is Kafka's, byte for byte", () => {
  const batch = buildBatch([{ key: hex('0000 0001'), value: hex('0000 00000006') }], {
    timestamp: NOW_MS,
    baseOffset: 9,
    leaderEpoch: 2,
    producerId: 42n,
    producerEpoch: 1,
    isTransactional: true,
    isControl: true,
  });
  expect(batch.bytes.toString('hex')).toBe(KAFKA.marker);
});

test('a batch cannot be built from no records', () => {
  expect(() => buildBatch([], { timestamp: 0 })).toThrow(/invariant/);
});

test.each(['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const)(
  'any records come back from a batch in %s',
  (compression) => {
    const bytes = fc.option(
      fc.uint8Array({ maxLength: 200, size: 'max' }).map((array) => Buffer.from(array)),
    );
    const header = fc.record({ key: fc.string({ unit: 'binary' }), value: bytes });
    const record = fc.record({
      key: bytes,
      value: bytes,
      headers: fc.array(header, { maxLength: 2 }),
      timestamp: fc
        .tuple(fc.bigInt(LONG_MIN, LONG_MAX), fc.bigInt(0n, 63n))
        .map(([time, shift]) => time >> shift),
    });
    const property = fc.property(fc.array(record, { minLength: 1 }), fc.nat(), (records, baseOffset) => {
      const batch = buildBatch(records, { timestamp: 0, baseOffset, compression });
      expect(batch.isIntact()).toBe(true);
      expect(batch.compression).toBe(compression);
      expect([...batch.records()]).toEqual(records.map((each, n) => ({ ...each, offset: baseOffset + n })));
    });
    fc.assert(property, { seed: 4, numRuns: 40 });
  },
);
