import { type Compression, decompress, MAX_DECOMPRESSED_BYTES } from '../compression/index.ts';
import { crc32c } from '../crc32c.ts';
import { MalformedError } from '../errors.ts';
import { RecordCursor, type RecordHeader } from './cursor.ts';
import {
  At,
  Attribute,
  BATCH_HEADER_BYTES,
  BATCH_PREFIX_BYTES,
  CODEC_IDS,
  MAGIC,
  readInt64,
  writeInt64,
} from './layout.ts';

export { BATCH_HEADER_BYTES, BATCH_PREFIX_BYTES, type RecordHeader };

export interface LogRecord {
  offset: number;
  timestamp: bigint;
  key: Buffer | null;
  value: Buffer | null;
  headers: RecordHeader[];
}

/**
 * A view of a record batch, whose format is drawn in layout.ts. Kafka's counterpart is DefaultRecordBatch.
 *
 * The getters read only the header, and do not validate it, because log recovery reads torn files through them. Only
 * `compression` can throw.
 */
export class RecordBatch {
  readonly bytes: Buffer;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  get baseOffset(): number {
    return readInt64(this.bytes, At.baseOffset);
  }

  get lastOffset(): number {
    return this.baseOffset + this.lastOffsetDelta;
  }

  get lastOffsetDelta(): number {
    return this.bytes.readInt32BE(At.lastOffsetDelta);
  }

  /** The size that the header declares, including the offset and length fields. */
  get sizeBytes(): number {
    return BATCH_PREFIX_BYTES + this.bytes.readInt32BE(At.length);
  }

  get leaderEpoch(): number {
    return this.bytes.readInt32BE(At.leaderEpoch);
  }

  get magic(): number {
    return this.bytes.readInt8(At.magic);
  }

  get crc(): number {
    return this.bytes.readUInt32BE(At.crc);
  }

  get attributes(): number {
    return this.bytes.readInt16BE(At.attributes);
  }

  /** Throws MalformedError if the attributes name an unknown codec. */
  get compression(): Compression {
    const id = this.attributes & Attribute.codec;
    const codec = CODEC_IDS[id];
    if (codec === undefined) throw new MalformedError(`No compression codec has the id ${id}`);
    return codec;
  }

  get isLogAppendTime(): boolean {
    return (this.attributes & Attribute.logAppendTime) !== 0;
  }

  get isTransactional(): boolean {
    return (this.attributes & Attribute.transactional) !== 0;
  }

  get isControl(): boolean {
    return (this.attributes & Attribute.control) !== 0;
  }

  /**
   * If this is true, `baseTimestamp` holds the time from which compaction may remove the batch's tombstones (KIP-534).
   */
  get hasDeleteHorizon(): boolean {
    return (this.attributes & Attribute.deleteHorizon) !== 0;
  }

  get baseTimestamp(): bigint {
    return this.bytes.readBigInt64BE(At.baseTimestamp);
  }

  get maxTimestamp(): bigint {
    return this.bytes.readBigInt64BE(At.maxTimestamp);
  }

  get producerId(): bigint {
    return this.bytes.readBigInt64BE(At.producerId);
  }

  /** Any negative producer id means that there is none, so only the sign byte is read. */
  get hasProducerId(): boolean {
    return this.bytes.readInt8(At.producerId) >= 0;
  }

  get producerEpoch(): number {
    return this.bytes.readInt16BE(At.producerEpoch);
  }

  get baseSequence(): number {
    return this.bytes.readInt32BE(At.baseSequence);
  }

  /** Sequence numbers wrap around to 0 after 2^31 - 1. */
  get lastSequence(): number {
    const { baseSequence } = this;
    if (baseSequence === -1) return -1;
    const last = baseSequence + this.lastOffsetDelta;
    return last < 2 ** 31 ? last : last - 2 ** 31;
  }

  get recordCount(): number {
    return this.bytes.readInt32BE(At.recordCount);
  }

  /** The bytes after the header, which are the records as they are stored, possibly compressed. */
  get payload(): Buffer {
    return this.bytes.subarray(BATCH_HEADER_BYTES);
  }

  /** Returns whether the bytes are exactly one batch of magic 2 with a correct CRC. */
  isIntact(): boolean {
    return (
      this.bytes.length >= BATCH_HEADER_BYTES &&
      this.magic === MAGIC &&
      this.sizeBytes === this.bytes.length &&
      this.crc === this.#checksum()
    );
  }

  /** Sets the base offset and the partition leader epoch. The CRC covers neither, so it stays valid. */
  stamp(baseOffset: number, leaderEpoch: number): void {
    writeInt64(this.bytes, At.baseOffset, baseOffset);
    this.bytes.writeInt32BE(leaderEpoch, At.leaderEpoch);
  }

  /** Recomputes the CRC. Call this after changing any byte that the CRC covers. */
  seal(): void {
    this.bytes.writeUInt32BE(this.#checksum(), At.crc);
  }

  /**
   * Yields the records. Keys and values may be views of `bytes`, so copy any that must outlive the batch. Throws
   * MalformedError.
   */
  *records(): Iterable<LogRecord> {
    // Compaction can leave a batch with only its header, and then there is nothing to decompress.
    if (this.recordCount === 0) return;
    const inflated = decompress(this.compression, this.payload, MAX_DECOMPRESSED_BYTES);
    yield* this.recordsFrom(inflated);
  }

  /** Works like `records()`, for a caller that has already decompressed the payload. */
  *recordsFrom(inflated: Buffer): Iterable<LogRecord> {
    const { baseOffset } = this;
    const timestampAt = this.timestampReader();
    const cursor = new RecordCursor(inflated, this.recordCount);
    while (cursor.next()) {
      yield {
        offset: baseOffset + cursor.offsetDelta,
        timestamp: timestampAt(cursor),
        key: cursor.key(),
        value: cursor.value(),
        headers: cursor.headers(),
      };
    }
  }

  /** Returns a function that gives the timestamp of a cursor's current record, as a consumer would see it. */
  timestampReader(): (cursor: RecordCursor) => bigint {
    const { baseTimestamp, maxTimestamp } = this;
    if (this.isLogAppendTime) return () => maxTimestamp;
    return (cursor) => BigInt.asIntN(64, baseTimestamp + cursor.exactTimestampDelta());
  }

  #checksum(): number {
    return crc32c(this.bytes.subarray(At.attributes));
  }
}

/**
 * Yields views of the complete batches at the start of `bytes`. It stops at a truncated batch or an invalid length, and
 * does not check CRCs.
 */
export function* batchesIn(bytes: Buffer): Generator<RecordBatch> {
  let position = 0;
  while (bytes.length - position >= BATCH_HEADER_BYTES) {
    const sizeBytes = BATCH_PREFIX_BYTES + bytes.readInt32BE(position + At.length);
    if (sizeBytes < BATCH_HEADER_BYTES || sizeBytes > bytes.length - position) return;
    yield new RecordBatch(bytes.subarray(position, position + sizeBytes));
    position += sizeBytes;
  }
}
