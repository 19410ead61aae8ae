/**
 * Values that both the text format and the JSON format derive from a batch or from a producer snapshot's
 * entry.
 */
import type { LogRecord, RecordBatch } from '../../protocol/records/batch.ts';
import { Attribute, CODEC_IDS } from '../../protocol/records/layout.ts';
import type { ProducerSnapshotEntry } from '../../storage/producer-snapshot.ts';

/** Producer sequence numbers wrap around to 0 after 2^31 - 1. */
const SEQUENCE_COUNT = 2 ** 31;

export function timestampTypeOf(batch: RecordBatch): string {
  if (batch.magic === 0) return 'NoTimestampType';
  return batch.isLogAppendTime ? 'LogAppendTime' : 'CreateTime';
}

/**
 * Returns the name of the batch's compression codec. Unlike `batch.compression`, it returns "unknown" if the
 * attribute bits are damaged.
 */
export function codecOf(batch: RecordBatch): string {
  return CODEC_IDS[batch.attributes & Attribute.codec] ?? 'unknown';
}

export function deleteHorizonOf(batch: RecordBatch): bigint | undefined {
  return batch.hasDeleteHorizon ? batch.baseTimestamp : undefined;
}

export function sequenceOf(batch: RecordBatch, record: LogRecord): number {
  const { baseSequence } = batch;
  return baseSequence === -1 ? -1 : (baseSequence + (record.offset - batch.baseOffset)) % SEQUENCE_COUNT;
}

export function firstSequenceOf({ lastSequence, offsetDelta }: ProducerSnapshotEntry): number {
  return lastSequence - offsetDelta + (lastSequence < offsetDelta ? SEQUENCE_COUNT : 0);
}
