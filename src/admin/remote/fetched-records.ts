/** Turns one partition's part of a Fetch response into records. */
import { ClientError } from '../../client/errors.ts';
import { messageOf } from '../../host/errors.ts';
import { KafkaError, MalformedError } from '../../protocol/errors.ts';
import type { PartitionData } from '../../protocol/messages/fetch.ts';
import type { LogRecord, RecordBatch } from '../../protocol/records/batch.ts';
import { filterCommitted } from '../records.ts';

export interface TopicRecord extends LogRecord {
  readonly topic: string;
  readonly partition: number;
}

export function unreadableBatchError(
  topic: string,
  partition: number,
  offset: number,
  reason: string,
): ClientError {
  return new ClientError(
    'unreadable-batch',
    `Cannot read ${topic}-${partition} at offset ${offset}: ${reason}`,
  );
}

/**
 * Yields the committed records from `fromOffset` up to but not including `endOffset`. At a damaged batch it throws
 * a ClientError, after it has yielded the records before that batch.
 */
export function* fetchedRecords(
  topic: string,
  { partitionIndex: partition, abortedTransactions }: PartitionData,
  batches: readonly RecordBatch[],
  fromOffset: number,
  endOffset: number,
): Generator<TopicRecord> {
  let currentBatchOffset = fromOffset;
  function* checkedBatches(): Generator<RecordBatch> {
    for (const batch of batches) {
      currentBatchOffset = batch.lastOffset;
      if (!batch.isIntact()) throw new MalformedError('a batch fails its CRC');
      yield batch;
    }
  }
  try {
    for (const record of filterCommitted(checkedBatches(), abortedTransactions ?? [], fromOffset, endOffset))
      yield { topic, partition, ...record };
  } catch (error) {
    if (!(error instanceof MalformedError || error instanceof KafkaError)) throw error;
    throw unreadableBatchError(topic, partition, currentBatchOffset, messageOf(error));
  }
}
