/// <reference types="node" />
/* An encoder that shares nothing with the builder and will write any nonsense that it is asked for. */
import { compress, type Compression } from '../../../src/protocol/compression/index.ts';
import { portableCrc32c } from '../../../src/protocol/crc32c.ts';
import type { BatchRules } from '../../../src/protocol/records/validate.ts';

export const NOW_MS = 1_700_000_000_000;
export const NOW = BigInt(NOW_MS);
export const LONG_MAX = 2n ** 63n - 1n;
export const LONG_MIN = -(2n ** 63n);

export const DEFAULT_RULES: BatchRules = {
  compact: false,
  compressionType: 'producer',
  compressionGzipLevel: -1,
  compressionZstdLevel: 3,
  maxMessageBytes: 1_048_588,
  messageTimestampType: 'CreateTime',
  messageTimestampBeforeMaxMs: Number(LONG_MAX),
  messageTimestampAfterMaxMs: 3_600_000,
};

export const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');

export function varint(value: number | bigint): Buffer {
  const bytes = [];
  let rest = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) + 128);
  return Buffer.from([...bytes, Number(rest)]);
}

export function field(text: string | null): Buffer {
  if (text === null) return varint(-1);
  return Buffer.concat([varint(Buffer.byteLength(text)), Buffer.from(text)]);
}

/** A Buffer stands for a part's whole encoding. */
export interface RawRecord {
  lengthError?: number;
  attributes?: number;
  time?: number | bigint | Buffer;
  offset?: number | Buffer;
  key?: string | null | Buffer;
  value?: string | null | Buffer;
  headers?: Buffer;
}

function rawRecord(record: RawRecord, index: number): Buffer {
  const { time = 0, offset = index, key = 'k', value = 'v' } = record;
  const body = Buffer.concat([
    Buffer.of(record.attributes ?? 0),
    ...[time, offset].map((part) => (Buffer.isBuffer(part) ? part : varint(part))),
    ...[key, value].map((part) => (Buffer.isBuffer(part) ? part : field(part))),
    record.headers ?? varint(0),
  ]);
  return Buffer.concat([varint(body.length + (record.lengthError ?? 0)), body]);
}

export interface RawBatch {
  records?: RawRecord[];
  codec?: Compression;
  /** Bytes after the last record, compressed with them. */
  trailer?: Buffer;
  /** Replaces the records as they are stored. */
  payload?: Buffer;
  baseOffset?: bigint;
  leaderEpoch?: number;
  magic?: number;
  crc?: number;
  /** These bits are combined with the codec's. */
  attributes?: number;
  lastOffsetDelta?: number;
  baseTimestamp?: bigint;
  maxTimestamp?: bigint;
  producerId?: bigint;
  producerEpoch?: number;
  baseSequence?: number;
  count?: number;
}

export function rawBatch(batch: RawBatch = {}): Buffer {
  const { records = [{}], codec = 'none', count = records.length, baseTimestamp = NOW } = batch;
  const plain = Buffer.concat([...records.map(rawRecord), batch.trailer ?? Buffer.alloc(0)]);
  const bytes = Buffer.concat([Buffer.alloc(61), batch.payload ?? compress(codec, plain)]);
  const codecId = ['none', 'gzip', 'snappy', 'lz4', 'zstd'].indexOf(codec);
  bytes.writeBigInt64BE(batch.baseOffset ?? 0n, 0);
  bytes.writeInt32BE(bytes.length - 12, 8);
  bytes.writeInt32BE(batch.leaderEpoch ?? -1, 12);
  bytes.writeInt8(batch.magic ?? 2, 16);
  bytes.writeUInt16BE(codecId | (batch.attributes ?? 0), 21);
  bytes.writeInt32BE(batch.lastOffsetDelta ?? count - 1, 23);
  bytes.writeBigInt64BE(baseTimestamp, 27);
  bytes.writeBigInt64BE(batch.maxTimestamp ?? baseTimestamp, 35);
  bytes.writeBigInt64BE(batch.producerId ?? -1n, 43);
  bytes.writeInt16BE(batch.producerEpoch ?? -1, 51);
  bytes.writeInt32BE(batch.baseSequence ?? -1, 53);
  bytes.writeInt32BE(count, 57);
  return withCrc(bytes, batch.crc);
}

export function withCrc(bytes: Buffer, crc = portableCrc32c(bytes.subarray(21))): Buffer {
  bytes.writeUInt32BE(crc, 17);
  return bytes;
}
