/**
 * Validates produced batches, as Kafka's LogValidator does. The checks are in Kafka's order, because a batch with
 * several faults gets the error code of the first.
 */
import { type Compression, DecompressionLimitError, MAX_DECOMPRESSED_BYTES } from '../compression/index.ts';
import { KafkaError, MalformedError } from '../errors.ts';
import { RecordBatch } from './batch.ts';
import { DecompressionBudget } from './decompression-budget.ts';
import { At, Attribute, CODEC_IDS, readInt64 } from './layout.ts';
import { recompress } from './recompress.ts';
import { checkRecords } from './record-checks.ts';
import type { BatchRules } from './rules.ts';
import { onlyBatch } from './shape.ts';

export { type RecordError, RecordsError } from './record-checks.ts';
export { checkProducedShape } from './shape.ts';
export { type BatchRules, MAX_DECOMPRESSED_BYTES };

/**
 * The attributes that are kept when the broker changes a batch's max timestamp. All other bits are cleared, because
 * Kafka also clears the bits that it does not know at that point.
 */
const KEPT_ATTRIBUTES = Attribute.codec | Attribute.transactional | Attribute.deleteHorizon;

/**
 * Validates the records that a client sent for one partition, and returns the batch to append, without its offset and
 * leader epoch yet. The result is `records` itself, corrected in place, unless the topic requires another codec. Throws
 * KafkaError, or its subclass RecordsError.
 */
export function validateProducedBatch(
  records: Buffer | null,
  rules: BatchRules,
  nowMs: number,
  budget = new DecompressionBudget(),
): RecordBatch {
  const batch = new RecordBatch(onlyBatch(records, true));
  checkEnvelope(batch, rules);
  checkHeader(batch);
  try {
    return acceptRecords(batch, rules, nowMs, budget);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    // The code is not CORRUPT_MESSAGE, because the CRC was correct and clients would retry the same bytes.
    const errorName = error instanceof DecompressionLimitError ? 'MESSAGE_TOO_LARGE' : 'INVALID_RECORD';
    throw new KafkaError(errorName, error.message, { cause: error });
  }
}

function checkEnvelope(batch: RecordBatch, rules: BatchRules): void {
  if (batch.baseOffset !== 0)
    throw invalid(`A produced batch must start at offset 0, not ${batch.baseOffset}`);
  checkSize(batch, rules, 'The batch');
  if (!batch.isIntact())
    throw new KafkaError('CORRUPT_MESSAGE', 'The batch fails its CRC, or is shorter than a header');
  const codecId = batch.attributes & Attribute.codec;
  if (codecId >= CODEC_IDS.length) {
    throw new KafkaError('UNKNOWN_SERVER_ERROR', `No compression codec has the id ${codecId}`);
  }
}

function checkSize({ sizeBytes }: RecordBatch, { maxMessageBytes }: BatchRules, subject: string): void {
  if (sizeBytes <= maxMessageBytes) return;
  throw new KafkaError(
    'MESSAGE_TOO_LARGE',
    `${subject} has ${sizeBytes} bytes, and max.message.bytes is ${maxMessageBytes}`,
  );
}

function checkHeader(batch: RecordBatch): void {
  const { recordCount, lastOffsetDelta } = batch;
  if (recordCount <= 0) throw invalid(`A batch needs a record, and this one declares ${recordCount}`);
  if (lastOffsetDelta !== recordCount - 1) {
    throw invalid(`A batch of ${recordCount} records cannot end at offset delta ${lastOffsetDelta}`);
  }
  if (batch.isControl) throw invalid('Only the broker may write a control batch');
  if (batch.hasProducerId && batch.baseSequence < 0) {
    throw invalid(`Producer ${batch.producerId} sent the negative sequence ${batch.baseSequence}`);
  }
}

function acceptRecords(
  batch: RecordBatch,
  rules: BatchRules,
  nowMs: number,
  budget: DecompressionBudget,
): RecordBatch {
  const source = batch.compression;
  const target = targetCodec(source, rules);
  const inflated = budget.inflate(source, batch.payload, rules.maxMessageBytes);
  const { maxTimestamp, isConsecutive } = checkRecords(batch, inflated, rules, nowMs);

  let accepted = batch;
  if (target !== source) {
    accepted = recompress(batch, inflated, target, rules);
    checkSize(accepted, rules, `In this topic's compression.type (${rules.compressionType}) the batch`);
  } else if (!isConsecutive && source !== 'none') {
    // If the offset deltas of a compressed batch are not consecutive, Kafka tries to renumber the records and fails. It
    // stores an uncompressed batch with such deltas unchanged.
    throw new KafkaError(
      'UNKNOWN_SERVER_ERROR',
      'The offset deltas in a compressed batch must count up from 0',
    );
  }
  const isLogAppendTime = rules.messageTimestampType === 'LogAppendTime';
  setMaxTimestamp(accepted, isLogAppendTime ? nowMs : maxTimestamp, isLogAppendTime);
  return accepted;
}

function targetCodec(source: Compression, { compressionType }: BatchRules): Compression {
  if (compressionType === 'producer') return source;
  return compressionType === 'uncompressed' ? 'none' : compressionType;
}

/**
 * Sets the batch's max timestamp and timestamp type, and recomputes the CRC. Most batches have the right values
 * already, and for those the CRC is not computed a second time.
 */
function setMaxTimestamp(batch: RecordBatch, maxTimestamp: number | bigint, isLogAppendTime: boolean): void {
  const declared =
    typeof maxTimestamp === 'number' ? readInt64(batch.bytes, At.maxTimestamp) : batch.maxTimestamp;
  if (declared === maxTimestamp && batch.isLogAppendTime === isLogAppendTime) return;
  const attributes = (batch.attributes & KEPT_ATTRIBUTES) | (isLogAppendTime ? Attribute.logAppendTime : 0);
  batch.bytes.writeInt16BE(attributes, At.attributes);
  batch.bytes.writeBigInt64BE(BigInt(maxTimestamp), At.maxTimestamp);
  batch.seal();
}

function invalid(detail: string): KafkaError {
  return new KafkaError('INVALID_RECORD', detail);
}
