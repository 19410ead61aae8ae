import { invariant } from '../../host/errors.ts';
import { compress, type Compression } from '../compression/index.ts';
import { RecordBatch } from './batch.ts';
import {
  At,
  Attribute,
  BATCH_HEADER_BYTES,
  BATCH_PREFIX_BYTES,
  CODEC_IDS,
  MAGIC,
  NO_TIMESTAMP,
} from './layout.ts';
import { type RecordContent, RecordWriter } from './writer.ts';

export interface NewRecord extends RecordContent {
  timestamp?: bigint | number;
}

export interface BatchOptions {
  /** The timestamp for records that do not have their own. */
  timestamp: bigint | number;
  baseOffset?: number;
  leaderEpoch?: number;
  compression?: Compression;
  compressionLevel?: number;
  producerId?: bigint;
  producerEpoch?: number;
  baseSequence?: number;
  isTransactional?: boolean;
  isControl?: boolean;
  isLogAppendTime?: boolean;
}

interface Contents {
  count: number;
  baseTimestamp: bigint;
  maxTimestamp: bigint;
}

/**
 * Builds a batch of one or more records with consecutive offsets, in a new buffer. Kafka's counterpart is
 * MemoryRecordsBuilder.
 */
export function buildBatch(records: Iterable<NewRecord>, options: BatchOptions): RecordBatch {
  const writer = new RecordWriter(BATCH_HEADER_BYTES);
  const contents: Contents = { count: 0, baseTimestamp: NO_TIMESTAMP, maxTimestamp: NO_TIMESTAMP };
  for (const record of records) {
    const timestamp = BigInt(record.timestamp ?? options.timestamp);
    if (contents.count === 0) contents.baseTimestamp = timestamp;
    if (timestamp > contents.maxTimestamp) contents.maxTimestamp = timestamp;
    writer.append(record, contents.count++, timestamp - contents.baseTimestamp);
  }
  invariant(contents.count > 0, 'a new batch has a record');

  let bytes = writer.finish();
  const { compression = 'none', compressionLevel } = options;
  if (compression !== 'none') {
    const payload = compress(compression, bytes.subarray(BATCH_HEADER_BYTES), compressionLevel);
    bytes = Buffer.concat([bytes.subarray(0, BATCH_HEADER_BYTES), payload]);
  }
  writeHeader(bytes, contents, options);

  const batch = new RecordBatch(bytes);
  batch.stamp(options.baseOffset ?? 0, options.leaderEpoch ?? -1);
  batch.seal();
  return batch;
}

function writeHeader(bytes: Buffer, contents: Contents, options: BatchOptions): void {
  const attributes =
    CODEC_IDS.indexOf(options.compression ?? 'none') |
    (options.isLogAppendTime ? Attribute.logAppendTime : 0) |
    (options.isTransactional ? Attribute.transactional : 0) |
    (options.isControl ? Attribute.control : 0);
  bytes.writeInt32BE(bytes.length - BATCH_PREFIX_BYTES, At.length);
  bytes.writeInt8(MAGIC, At.magic);
  bytes.writeInt16BE(attributes, At.attributes);
  bytes.writeInt32BE(contents.count - 1, At.lastOffsetDelta);
  bytes.writeBigInt64BE(contents.baseTimestamp, At.baseTimestamp);
  bytes.writeBigInt64BE(contents.maxTimestamp, At.maxTimestamp);
  bytes.writeBigInt64BE(options.producerId ?? -1n, At.producerId);
  bytes.writeInt16BE(options.producerEpoch ?? -1, At.producerEpoch);
  bytes.writeInt32BE(options.baseSequence ?? -1, At.baseSequence);
  bytes.writeInt32BE(contents.count, At.recordCount);
}
