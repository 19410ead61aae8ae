/*
 * A record batch (magic 2). Integers are big-endian and signed, except the CRC.
 *
 *   0  baseOffset       i64  ┐ the prefix
 *   8  length           i32  ┘ of all that follows
 *  12  leaderEpoch      i32
 *  16  magic            i8
 *  17  crc              u32    CRC-32C from byte 21 to the end
 *  21  attributes       i16    0-2 codec, 3 LogAppendTime, 4 transactional, 5 control, 6 delete horizon
 *  23  lastOffsetDelta  i32
 *  27  baseTimestamp    i64
 *  35  maxTimestamp     i64
 *  43  producerId       i64
 *  51  producerEpoch    i16
 *  53  baseSequence     i32
 *  57  recordCount      i32
 *  61  the records, compressed as one
 */

export const BATCH_PREFIX_BYTES = 12;
export const BATCH_HEADER_BYTES = 61;
export const MAGIC = 2;
export const NO_TIMESTAMP = -1n;

/** The byte position of each field in the batch header. */
export const At = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  recordCount: 57,
} as const;

export const Attribute = {
  codec: 0x07,
  logAppendTime: 0x08,
  transactional: 0x10,
  control: 0x20,
  deleteHorizon: 0x40,
} as const;

/** The codec names, indexed by the codec bits of the attributes. */
export const CODEC_IDS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;

/** Reads an i64 without a bigint. Beyond 2^53 the result is rounded. */
export function readInt64(bytes: Buffer, at: number): number {
  return bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);
}

/** Writes a safe integer as an i64 without a bigint. */
export function writeInt64(bytes: Buffer, at: number, value: number): void {
  bytes.writeInt32BE(Math.floor(value / 2 ** 32), at);
  bytes.writeUInt32BE(value >>> 0, at + 4);
}
