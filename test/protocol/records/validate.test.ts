import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compress } from '../../../src/protocol/compression/index.ts';
import { KafkaError } from '../../../src/protocol/errors.ts';
import { RecordBatch } from '../../../src/protocol/records/batch.ts';
import { MAX_RECORD_ERRORS } from '../../../src/protocol/records/record-checks.ts';
import {
  type BatchRules,
  checkProducedShape,
  MAX_DECOMPRESSED_BYTES,
  RecordsError,
  validateProducedBatch,
} from '../../../src/protocol/records/validate.ts';
import { EDGES } from './edges.ts';
import kafkaStored from './kafka-stored.json' with { type: 'json' };
import { mutationsOf, thrownBy } from './mutations.ts';
import { DEFAULT_RULES, field, LONG_MAX, NOW, NOW_MS, rawBatch, varint, withCrc } from './raw-batch.ts';

const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;

function produce(bytes: Buffer | null, rules: Partial<BatchRules> = {}, version = 9): RecordBatch {
  checkProducedShape(bytes, version);
  return validateProducedBatch(bytes, { ...DEFAULT_RULES, ...rules }, NOW_MS);
}

test.each(EDGES)('answers $name', ({ batch, rules, version, code, ours = code, indexes = [] }) => {
  const error = thrownBy(() => expect(produce(batch(), rules, version).isIntact()).toBe(true));
  if (ours === 0) return expect(error).toBeUndefined();
  expect(error).toMatchObject({ name: 'KafkaError', code: ours });
  const named = error instanceof RecordsError ? error.recordErrors : [];
  expect(named.map(({ batchIndex }) => batchIndex)).toEqual(indexes);
});

test.each(Object.entries(kafkaStored))("stores Kafka's bytes for %s", (name, stored) => {
  const { batch, rules } = EDGES.find((edge) => edge.name === name)!;
  expect(produce(batch(), rules).bytes.toString('hex', 16)).toBe(stored);
});

test('null records are no batch', () => {
  expect(thrownBy(() => produce(null))).toMatchObject({ code: 87 });
});

test.each(CODECS)('a sound %s batch is kept in its own memory, unchanged', (codec) => {
  const bytes = rawBatch({ codec });
  expect(produce(bytes).bytes).toBe(bytes);
  expect(bytes).toEqual(rawBatch({ codec }));
});

test.each(CODECS)('in a %s batch only the header is corrected', (codec) => {
  const sent = { codec, records: [{ time: 1 }, { time: 9 }, { time: 3 }], baseTimestamp: 100n };
  expect(produce(rawBatch(sent)).bytes).toEqual(rawBatch({ ...sent, maxTimestamp: 109n }));
  expect(produce(rawBatch(sent), { messageTimestampType: 'LogAppendTime' }).bytes).toEqual(
    rawBatch({ ...sent, attributes: 8, maxTimestamp: NOW }),
  );
});

test.each(CODECS)("%s records survive any topic's codec", (codec) => {
  // Several blocks, so that the records are read from memory that the codecs reuse.
  const records = Array.from({ length: 30 }, (_, n) => ({ time: n, value: `${n},`.repeat(2000) }));
  const sent = { codec, records, maxTimestamp: NOW + 29n };
  for (const target of CODECS) {
    const stored = produce(rawBatch(sent), { compressionType: target === 'none' ? 'uncompressed' : target });
    expect(stored.bytes.equals(rawBatch({ ...sent, codec: target }))).toBe(true);
  }
});

test.each([
  ['gzip', { compressionGzipLevel: 1 }],
  ['zstd', { compressionZstdLevel: 1 }],
] as const)("recompression to %s uses the topic's level", (compressionType, level) => {
  const value = Array.from({ length: 3000 }, (_, n) => n * n).join();
  const sent = new RecordBatch(rawBatch({ records: [{ value }] }));
  const { payload } = produce(sent.bytes, { compressionType, ...level });
  expect(payload.equals(compress(compressionType, sent.payload, 1))).toBe(true);
  expect(payload.equals(compress(compressionType, sent.payload))).toBe(false);
});

test('the max timestamp is exact for a base and deltas of any width', () => {
  const anyWidth = fc
    .tuple(fc.bigInt(-(2n ** 61n), 2n ** 61n), fc.bigInt(0n, 20n))
    .map(([time, shift]) => time >> shift);
  const property = fc.property(
    anyWidth,
    fc.array(anyWidth, { minLength: 1, maxLength: 3 }),
    (baseTimestamp, deltas) => {
      const bytes = rawBatch({ baseTimestamp, records: deltas.map((time) => ({ time })) });
      const greatest = deltas.map((delta) => baseTimestamp + delta).reduce((a, b) => (a > b ? a : b), -1n);
      expect(produce(bytes, { messageTimestampAfterMaxMs: Number(LONG_MAX) }).maxTimestamp).toBe(greatest);
    },
  );
  fc.assert(property, { seed: 6, numRuns: 1000 });
});

test('a bomb is refused as too large', () => {
  const mebibyte = compress('zstd', Buffer.alloc(2 ** 20));
  const payload = Buffer.concat(Array<Buffer>(MAX_DECOMPRESSED_BYTES / 2 ** 20 + 1).fill(mebibyte));
  expect(thrownBy(() => produce(rawBatch({ codec: 'zstd', payload })))).toMatchObject({ code: 10 });
});

test('the list of bad records is bounded, and those beyond it still decide the code', () => {
  const [keyless, late] = [{ key: null }, { time: 2 ** 30 }].map((record) =>
    rawBatch({ records: [record] }).subarray(61),
  );
  const payload = Buffer.concat([...Array<Buffer>(MAX_RECORD_ERRORS + 1).fill(keyless!), late!]);
  const bytes = rawBatch({ payload, count: MAX_RECORD_ERRORS + 2 });
  const error = thrownBy(() => produce(bytes, { compact: true })) as RecordsError;
  expect(error.code).toBe(32);
  expect(error.recordErrors.length).toBe(MAX_RECORD_ERRORS);
});

test.each(CODECS)('a damaged %s batch is refused with a KafkaError, or is readable once stored', (codec) => {
  const headers = Buffer.concat([varint(1), field('h'), field('v')]);
  const original = rawBatch({ codec, records: [{ headers }, { time: -NOW }, { value: 'abc'.repeat(30) }] });
  const rules = fc.record({
    compact: fc.boolean(),
    compressionType: fc.constantFrom('producer', 'uncompressed', 'lz4'),
    messageTimestampType: fc.constantFrom('CreateTime', 'LogAppendTime'),
  });
  const seen = { accepted: 0, refused: 0 };
  const property = fc.property(mutationsOf(original), rules, (bytes, topic) => {
    // With its CRC wrong, no damage would get past the first checks.
    if (bytes.length >= 21) withCrc(bytes);
    let stored: RecordBatch;
    try {
      stored = produce(bytes, topic);
    } catch (error) {
      seen.refused++;
      expect(error).toBeInstanceOf(KafkaError);
      return;
    }
    seen.accepted++;
    expect(stored.isIntact()).toBe(true);
    expect([...stored.records()].length).toBe(stored.recordCount);
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
  expect(Math.min(seen.accepted, seen.refused)).toBeGreaterThan(20);
});
