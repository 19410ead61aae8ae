/*
 * A message of magic 0 or 1, as Kafka stored them before 0.11. Ottla reads, serves and replicates such
 * messages, but never creates one.
 *
 *   0  offset      i64
 *   8  length      i32   of all that follows
 *  12  crc         u32   CRC-32 from byte 16 to the end
 *  16  magic       i8
 *  17  attributes  i8    0-2 codec, 3 LogAppendTime
 *  18  timestamp   i64   only in magic 1
 *      key, value        each an i32 length, or -1, and its bytes
 *
 * A compressed message wraps others in its value, and has the offset of the last. The inner offsets are absolute in
 * magic 0, and in magic 1 count from an arbitrary base.
 */
import { crc32 } from 'node:zlib';
import { Reader } from '../codec/reader.ts';
import { decompress, MAX_DECOMPRESSED_BYTES } from '../compression/index.ts';
import { withFixedHeaderChecksum } from '../compression/lz4.ts';
import { MalformedError } from '../errors.ts';
import { type LogRecord, RecordBatch } from './batch.ts';
import { At, Attribute, BATCH_HEADER_BYTES, MAGIC, NO_TIMESTAMP, readInt64 } from './layout.ts';

const CRC_AT = 12;
const ATTRIBUTES_AT = 17;
const TIMESTAMP_AT = 18;

/** The smallest valid size of a message or batch, indexed by magic. */
const SMALLEST_BYTES = [26, 34, BATCH_HEADER_BYTES];

/**
 * Returns a view of the batch of any magic at the start of these bytes, or undefined if no batch can start this way.
 */
export function storedBatch(bytes: Buffer): RecordBatch | undefined {
  const magic = bytes[At.magic] ?? -1;
  const smallestBytes = SMALLEST_BYTES[magic] ?? Infinity;
  if (bytes.length < smallestBytes) return undefined;
  const batch = magic === MAGIC ? new RecordBatch(bytes) : new LegacyBatch(bytes);
  return batch.sizeBytes < smallestBytes ? undefined : batch;
}

/**
 * Returns the complete batches of any magic in a Fetch response. The response may end with a partial batch, which the
 * next fetch returns in full.
 */
export function completeBatches(bytes: Buffer | null): RecordBatch[] {
  const batches: RecordBatch[] = [];
  for (let rest = bytes ?? Buffer.alloc(0); ;) {
    const sizeBytes = storedBatch(rest)?.sizeBytes ?? Infinity;
    if (sizeBytes > rest.length) return batches;
    batches.push(storedBatch(rest.subarray(0, sizeBytes)) as RecordBatch);
    rest = rest.subarray(sizeBytes);
  }
}

/** Presents a message of magic 0 or 1 as a batch with no producer id and no leader epoch. */
export class LegacyBatch extends RecordBatch {
  override get lastOffset(): number {
    return readInt64(this.bytes, At.baseOffset);
  }

  /**
   * For a compressed message, `baseOffset`, `lastOffsetDelta` and `recordCount` decompress it, so they need all its
   * bytes.
   */
  override get baseOffset(): number {
    return this.compression === 'none' ? this.lastOffset : (this.#unwrap()[0] as LogRecord).offset;
  }

  override get lastOffsetDelta(): number {
    return this.lastOffset - this.baseOffset;
  }

  override get recordCount(): number {
    return this.compression === 'none' ? 1 : this.#unwrap().length;
  }

  override get leaderEpoch(): number {
    return -1;
  }

  override get crc(): number {
    return this.bytes.readUInt32BE(CRC_AT);
  }

  override get attributes(): number {
    const known = this.magic === 0 ? Attribute.codec : Attribute.codec | Attribute.logAppendTime;
    return this.bytes.readUInt8(ATTRIBUTES_AT) & known;
  }

  override get baseTimestamp(): bigint {
    return this.maxTimestamp;
  }

  override get maxTimestamp(): bigint {
    return this.magic === 0 ? NO_TIMESTAMP : this.bytes.readBigInt64BE(TIMESTAMP_AT);
  }

  override get producerId(): bigint {
    return -1n;
  }

  override get hasProducerId(): boolean {
    return false;
  }

  override get producerEpoch(): number {
    return -1;
  }

  override get baseSequence(): number {
    return -1;
  }

  override isIntact(): boolean {
    return this.sizeBytes === this.bytes.length && this.crc === crc32(this.bytes.subarray(At.magic));
  }

  override records(): Iterable<LogRecord> {
    return this.compression === 'none' ? [this.#record()] : this.#unwrap();
  }

  /** Returns the messages inside a compressed message, with their offsets as they are stored. */
  innerMessages(): LegacyBatch[] {
    const value = this.#record().value ?? Buffer.alloc(0);
    const packed = this.magic === 0 && this.compression === 'lz4' ? withFixedHeaderChecksum(value) : value;
    const inflated = decompress(this.compression, packed, MAX_DECOMPRESSED_BYTES);
    const messages = [];
    for (let position = 0; position < inflated.length;) {
      const header = storedBatch(inflated.subarray(position));
      if (header?.magic !== this.magic)
        throw new MalformedError('A compressed message holds other than messages');
      messages.push(new LegacyBatch(inflated.subarray(position, (position += header.sizeBytes))));
    }
    if (messages.length === 0) throw new MalformedError('A compressed message is empty');
    return messages;
  }

  #record(): LogRecord {
    const reader = new Reader(this.bytes);
    reader.skip(this.magic === 0 ? TIMESTAMP_AT : TIMESTAMP_AT + 8);
    const field = (length: number): Buffer | null => (length < 0 ? null : reader.records(length));
    const [key, value] = [field(reader.int32()), field(reader.int32())];
    return { offset: this.lastOffset, timestamp: this.maxTimestamp, key, value, headers: [] };
  }

  #unwrap(): LogRecord[] {
    const records = this.innerMessages().map((message) => message.#record());
    const shift = this.magic === 0 ? 0 : this.lastOffset - (records.at(-1) as LogRecord).offset;
    for (const record of records) {
      record.offset += shift;
      if (this.isLogAppendTime) record.timestamp = this.maxTimestamp;
    }
    return records;
  }
}
