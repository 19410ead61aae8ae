/**
 * `N.snapshot` holds the producer state of the log at the time when its log end offset was N.
 *
 *   | i16 version, 1 | u32 CRC-32C of the rest | i32 count | entries |
 *
 *   entry: | i64 producer id | i16 epoch | i32 last sequence | i64 last offset | i32 offset delta | i64 time |
 *          | i32 coordinator epoch or -1 | i64 first offset of the open transaction or -1 |
 */
import { Reader } from '../protocol/codec/reader.ts';
import { Writer } from '../protocol/codec/writer.ts';
import { crc32c } from '../protocol/crc32c.ts';
import { MalformedError } from '../protocol/errors.ts';

const VERSION = 1;
const CRC_AT = 2;
const ENTRIES_AT = 6;

export interface ProducerSnapshotEntry {
  readonly producerId: bigint;
  readonly epoch: number;
  readonly lastSequence: number;
  readonly lastOffset: number;
  readonly offsetDelta: number;
  readonly timestamp: bigint;
  readonly coordinatorEpoch: number;
  readonly transactionStart: number;
}

/**
 * Orders the entries as Kafka's Java HashMap does, by bucket and then by insertion, so that the bytes match Kafka's.
 */
function inHashMapOrder(entries: readonly ProducerSnapshotEntry[]): ProducerSnapshotEntry[] {
  let bucketCount = 16;
  while (entries.length > bucketCount * 0.75) bucketCount *= 2;
  return entries
    .map((entry) => {
      const hash = Number(BigInt.asIntN(32, entry.producerId ^ (entry.producerId >> 32n)));
      return { entry, bucket: (hash ^ (hash >>> 16)) & (bucketCount - 1) };
    })
    .sort((a, b) => a.bucket - b.bucket)
    .map(({ entry }) => entry);
}

export function encodeProducerSnapshot(entries: readonly ProducerSnapshotEntry[]): Buffer {
  const writer = new Writer();
  writer.int16(VERSION);
  writer.int32(0);
  writer.array(inHashMapOrder(entries), false, (_, entry) => {
    writer.int64(entry.producerId);
    writer.int16(entry.epoch);
    writer.int32(entry.lastSequence);
    writer.int64(entry.lastOffset);
    writer.int32(entry.offsetDelta);
    writer.int64(entry.timestamp);
    writer.int32(entry.coordinatorEpoch);
    writer.int64(entry.transactionStart);
  });
  const bytes = writer.toBuffer();
  bytes.writeUInt32BE(crc32c(bytes.subarray(ENTRIES_AT)), CRC_AT);
  return bytes;
}

/** Throws MalformedError if the snapshot is damaged or has an unknown version. */
export function decodeProducerSnapshot(bytes: Buffer): ProducerSnapshotEntry[] {
  const reader = new Reader(bytes);
  const version = reader.int16();
  if (version !== VERSION) throw new MalformedError(`its version is ${version}, not ${VERSION}`);
  if (reader.int32() >>> 0 !== crc32c(bytes.subarray(ENTRIES_AT)))
    throw new MalformedError('it fails its CRC');
  return reader.array(reader.int32(), () => ({
    producerId: reader.int64(),
    epoch: reader.int16(),
    lastSequence: reader.int32(),
    lastOffset: Number(reader.int64()),
    offsetDelta: reader.int32(),
    timestamp: reader.int64(),
    coordinatorEpoch: reader.int32(),
    transactionStart: Number(reader.int64()),
  }));
}
