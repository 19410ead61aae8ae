/*
 * Batches at the edges, each with the answer of Kafka 4.4.0's own ProduceRequest and UnifiedLog.
 * kafka-stored.json holds what that log then stored, from the magic on, where it is not compressed.
 */
import type { BatchRules } from '../../../src/protocol/records/validate.ts';
import { field, hex, LONG_MAX, LONG_MIN, NOW, type RawBatch, rawBatch, varint } from './raw-batch.ts';

export interface Edge {
  name: string;
  code: number;
  batch: () => Buffer;
  rules?: Partial<BatchRules>;
  version?: number;
  /** The indexes of the records that the error names. */
  indexes?: number[];
  /** Ottla's error code, if it differs from Kafka's on purpose. */
  ours?: number;
}

type Extras = Omit<Edge, 'name' | 'code' | 'batch'>;

function edge(name: string, code: number, batch: RawBatch | (() => Buffer), extras: Extras = {}): Edge {
  return { name, code, batch: typeof batch === 'function' ? batch : () => rawBatch(batch), ...extras };
}

const join = (...parts: Buffer[]) => Buffer.concat(parts);
const HOUR = 3_600_000;
const compact = { rules: { compact: true } };
const appendTime = { rules: { messageTimestampType: 'LogAppendTime' } } as const;
const anyTime = { rules: { messageTimestampAfterMaxMs: Number(LONG_MAX) } };
const lastSecond = { rules: { messageTimestampBeforeMaxMs: 1000 } };
const inflating = { rules: { compressionType: 'uncompressed' } } as const;
const idempotent = { producerId: 7n, producerEpoch: 0, baseSequence: 0 };

/** A batch of `sizeBytes`, which must be near 1 MiB for its varints to take the 72 bytes counted here. */
const ofSize = (sizeBytes: number) => () =>
  rawBatch({ records: [{ key: null, value: 'x'.repeat(sizeBytes - 72) }] });

function withLength(length: number, sizeBytes = 12 + length): Buffer {
  const bytes = rawBatch().subarray(0, sizeBytes);
  bytes.writeInt32BE(length, 8);
  return bytes;
}

const framing = [
  edge('an ordinary batch', 0, {}),
  edge('no bytes', 87, () => Buffer.alloc(0)),
  edge('11 bytes', 87, () => rawBatch().subarray(0, 11)),
  edge('16 bytes', 87, () => rawBatch().subarray(0, 16)),
  edge('a batch that lacks its last byte', 87, () => rawBatch().subarray(0, -1)),
  edge('two batches', 87, () => join(rawBatch(), rawBatch())),
  edge('a batch and part of another', 0, () => join(rawBatch(), rawBatch().subarray(0, 40))),
  edge('a batch and 11 zeros', 0, () => join(rawBatch(), Buffer.alloc(11))),
  edge('a batch and 12 zeros', 2, () => join(rawBatch(), Buffer.alloc(12))),
  edge('a negative length', 2, () => withLength(-1, 70)),
  edge('a length of 13', 2, () => withLength(13)),
  edge('a length short of a header', 2, () => withLength(48)),
  edge('magic 0', 87, { magic: 0 }),
  edge('magic 1', 87, { magic: 1 }),
  edge('magic 3', 2, { magic: 3 }),
  edge('magic -1', 2, { magic: -1 }),
  edge('zstd at v6', 76, { codec: 'zstd' }, { version: 6 }),
  edge('zstd at v7', 0, { codec: 'zstd' }, { version: 7 }),
  edge('two zstd batches at v6', 76, () => join(rawBatch({ codec: 'zstd' }), rawBatch()), { version: 6 }),
  edge(
    'gzip at v6 to a zstd topic',
    0,
    { codec: 'gzip' },
    { version: 6, rules: { compressionType: 'zstd' } },
  ),
];

const header = [
  edge('any leader epoch', 0, { leaderEpoch: 99 }),
  edge('base offset 1', 87, { baseOffset: 1n }),
  edge('base offset 2^32', 87, { baseOffset: 2n ** 32n }),
  edge('a bad CRC', 2, { crc: 1 }),
  edge('a bad CRC and a base offset', 87, { crc: 1, baseOffset: -1n }),
  edge('a bad CRC on too many bytes', 10, { crc: 1 }, { rules: { maxMessageBytes: 69 } }),
  edge('a bad CRC on a control batch', 2, { crc: 1, attributes: 0x20 }),
  edge('1,048,588 bytes', 0, ofSize(1_048_588)),
  edge('1,048,589 bytes', 10, ofSize(1_048_589)),
  edge('3 MB inside gzip', 0, { codec: 'gzip', records: [{ value: 'x'.repeat(3e6) }] }),
  edge('codec 5', -1, { attributes: 5 }),
  edge('a control batch', 87, { attributes: 0x20 }),
  edge('no records', 87, { records: [] }),
  edge('a negative count', 87, { count: -2 }),
  edge('a count that disagrees with the last offset', 87, { lastOffsetDelta: 1 }),
  edge('a count of 2^31 - 1', 87, { count: 2 ** 31 - 1 }),
  edge('epoch and sequence 0 without a producer id', 0, { producerEpoch: 0, baseSequence: 0 }),
  edge('a producer id with a negative sequence', 87, { ...idempotent, baseSequence: -1 }),
  edge('producer id -2 with a negative sequence', 0, { producerId: -2n }),
  edge('unknown attribute bits', 0, { attributes: 0xff80 }),
  edge('unknown attribute bits and a wrong max timestamp', 0, { attributes: 0xff80, maxTimestamp: 0n }),
  edge('a delete horizon and a wrong max timestamp', 0, { attributes: 0x40, maxTimestamp: 0n }),
];

const structure = (['none', 'gzip'] as const).flatMap((codec) => {
  const each = (name: string, code: number, batch: RawBatch, extras?: Extras) =>
    edge(`${name} (${codec})`, code, { ...batch, codec }, extras);
  // Kafka checks a compressed batch only in part, and so stores records whose length its own consumer rejects.
  const [skimmed, stricter] = codec === 'none' ? [87, {}] : [0, { ours: 87 }];
  return [
    each('null and empty keys and values', 0, {
      records: [
        { key: null, value: '' },
        { key: '', value: null },
      ],
    }),
    each('empty and null headers', 0, {
      records: [{ headers: join(varint(2), field(''), field(null), field('a'), field('')) }],
    }),
    each('a key length of -2', 0, { records: [{ key: varint(-2) }] }),
    each('record attributes', 0, { records: [{ attributes: 0xff }] }),
    each('padded varints', 0, {
      records: [{ time: hex('80808080808080808000'), offset: hex('8080808000') }],
    }),
    each('offset deltas with a gap', codec === 'none' ? 0 : -1, { records: [{}, { offset: 5 }] }),
    each('fewer records than the count', 87, { count: 2 }),
    each('more records than the count', 87, { count: 1, records: [{}, {}] }),
    each('a byte after the records', 87, { trailer: hex('00') }),
    each('a record longer than it declares', skimmed, { records: [{ lengthError: -1 }, {}] }, stricter),
    each('a record shorter than it declares', skimmed, { records: [{ lengthError: 1 }, {}] }, stricter),
    each('a negative record length', 87, { records: [{ lengthError: -20 }] }),
    each('a varint of 6 bytes', 87, { records: [{ offset: hex('808080808000') }] }),
    each('a varlong of 11 bytes', 87, { records: [{ time: hex('8080808080808080808000') }] }),
    each('a value longer than the batch', 87, { records: [{ value: varint(2 ** 31 - 1) }] }),
    each('a negative header count', 87, { records: [{ headers: varint(-1) }] }),
    each('a header count of 2^31 - 1', 87, { records: [{ headers: varint(2 ** 31 - 1) }] }),
    each('a null header key', 87, { records: [{ headers: join(varint(1), field(null), field('v')) }] }),
    each('an unset max timestamp', 0, { maxTimestamp: -1n, records: [{ time: 9 }, { time: 3 }] }),
    each(
      'keys missing on a compacted topic',
      87,
      { records: [{ key: null }, { key: '' }, { key: null }] },
      { ...compact, indexes: [0, 2] },
    ),
    each('a missing key, then broken bytes', 87, { records: [{ key: null }], trailer: hex('00') }, compact),
    each('a LogAppendTime topic', 0, { baseTimestamp: LONG_MAX }, appendTime),
  ];
});

const time = [
  edge('timestamp 0', 0, { baseTimestamp: 0n }),
  edge('timestamp -1', 0, { baseTimestamp: -1n }),
  edge('timestamp -5', 0, { baseTimestamp: -5n }),
  edge('falling timestamps', 0, { records: [{}, { time: -1 }, { time: -(2 ** 40) }] }),
  edge('a max timestamp far ahead of the records', 0, { maxTimestamp: LONG_MAX }),
  edge('exactly an hour ahead', 0, { records: [{ time: HOUR }] }),
  edge('over an hour ahead', 32, { records: [{}, { time: HOUR + 1 }] }, { indexes: [1] }),
  edge('exactly as old as allowed', 0, { records: [{ time: -1000 }] }, lastSecond),
  edge('older than allowed', 32, { records: [{ time: -1001 }, {}] }, { ...lastSecond, indexes: [0] }),
  edge('timestamp -1 where age is limited', 0, { records: [{ time: -NOW - 1n }, {}] }, lastSecond),
  edge('timestamp 2^53 + 1', 0, { baseTimestamp: 2n ** 53n, records: [{ time: 1 }, {}] }, anyTime),
  edge('a delta that reaches 2^63 - 1', 0, { baseTimestamp: 0n, records: [{}, { time: LONG_MAX }] }, anyTime),
  edge('a wide delta back from 2^63 - 1', 0, {
    baseTimestamp: LONG_MAX,
    records: [{ time: NOW - LONG_MAX }],
  }),
  edge('a delta that wraps around', 0, { baseTimestamp: LONG_MIN, records: [{ time: LONG_MIN + NOW }] }),
  edge('a varlong with bits beyond 64', 0, { records: [{ time: hex('8280808080808080807e') }] }),
  edge('timestamp -2^63', 32, { baseTimestamp: LONG_MIN }, { indexes: [0] }),
  edge('an age of exactly 2^63', 0, { baseTimestamp: LONG_MIN + NOW }),
  edge(
    'a missing key and a late time in one record',
    87,
    { records: [{ key: null, time: 2 * HOUR }] },
    { ...compact, indexes: [0] },
  ),
  edge(
    'a missing key and a late time in two records',
    32,
    { records: [{ key: null }, { time: 2 * HOUR }] },
    { ...compact, indexes: [0, 1] },
  ),
  edge('LogAppendTime from a client', 0, { attributes: 8, maxTimestamp: 5n, records: [{ time: 2 * HOUR }] }),
  edge(
    'LogAppendTime from a client, without a time',
    32,
    { attributes: 8, maxTimestamp: -1n },
    { indexes: [0] },
  ),
  edge(
    'LogAppendTime from a client, on such a topic',
    32,
    { attributes: 8, records: [{}, {}] },
    { ...appendTime, indexes: [0, 1] },
  ),
];

const recompression = [
  ...(['gzip', 'snappy', 'lz4', 'zstd'] as const).flatMap((codec) => [
    edge(
      `${codec} to uncompressed`,
      0,
      { ...idempotent, codec, records: [{ time: 5 }, { time: -70_000, key: null }] },
      inflating,
    ),
    edge(`uncompressed to ${codec}`, 0, {}, { rules: { compressionType: codec } }),
    edge(`${codec} that does not inflate`, -1, { codec, payload: Buffer.alloc(40, 'rubbish') }, { ours: 87 }),
  ]),
  edge('a rebuilt transactional batch', 0, { ...idempotent, codec: 'gzip', attributes: 0x10 }, inflating),
  edge(
    'rebuilt oddities',
    0,
    {
      codec: 'gzip',
      attributes: 0x140,
      records: [
        { attributes: 1, time: hex('8200'), offset: 4, key: varint(-2) },
        { offset: 4, headers: join(varint(1), varint(2), hex('61ff'), field('v')) },
      ],
    },
    inflating,
  ),
  edge(
    'rebuilt for a LogAppendTime topic',
    0,
    { codec: 'lz4', baseTimestamp: 9n },
    { rules: { ...inflating.rules, ...appendTime.rules } },
  ),
  edge(
    "rebuilt from a client's LogAppendTime",
    0,
    { codec: 'lz4', attributes: 8, maxTimestamp: 9n, records: [{}, { time: 1 }] },
    inflating,
  ),
  edge('rebuilt with timestamp -1', 0, { codec: 'gzip', baseTimestamp: -1n }, inflating),
  edge('rebuilt with timestamp -5', -1, { codec: 'gzip', baseTimestamp: -5n }, inflating),
  edge(
    'rebuilt without a producer epoch',
    -1,
    { ...idempotent, codec: 'gzip', producerEpoch: -1 },
    inflating,
  ),
  edge('rebuilt as transactional without a producer id', -1, { codec: 'gzip', attributes: 0x10 }, inflating),
  edge(
    'too large once uncompressed',
    10,
    { codec: 'gzip', records: [{ value: 'x'.repeat(2e6) }] },
    inflating,
  ),
  edge(
    'a compressed record at its own cap',
    0,
    { codec: 'gzip' },
    { rules: { maxDecompressedMessageBytes: 8 } },
  ),
  edge(
    'a compressed record over its own cap',
    87,
    { codec: 'gzip' },
    { rules: { maxDecompressedMessageBytes: 7 } },
  ),
  edge('an uncompressed record over that cap', 0, {}, { rules: { maxDecompressedMessageBytes: 7 } }),
];

export const EDGES = [...framing, ...header, ...structure, ...time, ...recompression];
