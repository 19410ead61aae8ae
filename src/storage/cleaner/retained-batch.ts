import { compress } from '../../protocol/compression/index.ts';
import { type LogRecord, RecordBatch } from '../../protocol/records/batch.ts';
import {
  At,
  Attribute,
  BATCH_HEADER_BYTES,
  BATCH_PREFIX_BYTES,
  MAGIC,
  NO_TIMESTAMP,
} from '../../protocol/records/layout.ts';
import { RecordWriter } from '../../protocol/records/writer.ts';

const KEPT_ATTRIBUTES = Attribute.logAppendTime | Attribute.transactional | Attribute.control;

/**
 * Rebuilds a batch with only the retained records. The batch keeps its base offset and last offset, so that the
 * producer's sequence numbers stay valid. It keeps its compression unless it is empty. A message of magic 0 or 1
 * becomes magic 2. A delete horizon is stored in place of the base timestamp (KIP-534).
 */
export function buildRetainedBatch(
  original: RecordBatch,
  retained: readonly LogRecord[],
  deleteHorizon: bigint | undefined,
): RecordBatch {
  const { baseOffset } = original;
  const isEmpty = retained.length === 0;
  const baseTimestamp = isEmpty ? NO_TIMESTAMP : (deleteHorizon ?? (retained[0] as LogRecord).timestamp);
  let maxTimestamp = isEmpty ? original.maxTimestamp : NO_TIMESTAMP;
  const writer = new RecordWriter(BATCH_HEADER_BYTES);
  for (const record of retained) {
    if (record.timestamp > maxTimestamp) maxTimestamp = record.timestamp;
    writer.append(record, record.offset - baseOffset, BigInt.asIntN(64, record.timestamp - baseTimestamp));
  }

  let bytes = writer.finish();
  let attributes = original.attributes & KEPT_ATTRIBUTES;
  if (!isEmpty) {
    attributes |=
      (original.attributes & Attribute.codec) | (deleteHorizon === undefined ? 0 : Attribute.deleteHorizon);
    if (original.compression !== 'none') {
      const payload = compress(original.compression, bytes.subarray(BATCH_HEADER_BYTES));
      bytes = Buffer.concat([bytes.subarray(0, BATCH_HEADER_BYTES), payload]);
    }
  }
  bytes.writeInt32BE(bytes.length - BATCH_PREFIX_BYTES, At.length);
  bytes.writeInt8(MAGIC, At.magic);
  bytes.writeInt16BE(attributes, At.attributes);
  bytes.writeInt32BE(original.lastOffset - baseOffset, At.lastOffsetDelta);
  bytes.writeBigInt64BE(baseTimestamp, At.baseTimestamp);
  bytes.writeBigInt64BE(maxTimestamp, At.maxTimestamp);
  bytes.writeBigInt64BE(original.producerId, At.producerId);
  bytes.writeInt16BE(original.producerEpoch, At.producerEpoch);
  bytes.writeInt32BE(original.baseSequence, At.baseSequence);
  bytes.writeInt32BE(retained.length, At.recordCount);
  const batch = new RecordBatch(bytes);
  batch.stamp(baseOffset, original.leaderEpoch);
  batch.seal();
  return batch;
}
