/** What a consumer makes of one partition's part of a Fetch reply. */
import { messageOf, UserError } from '../host/errors.ts';
import { KafkaError, MalformedError } from '../protocol/errors.ts';
import type { PartitionData } from '../protocol/messages/fetch.ts';
import type { LogRecord, RecordBatch } from '../protocol/records/batch.ts';
import { markerIn } from '../protocol/records/control.ts';

export interface TopicRecord extends LogRecord {
  readonly topic: string;
  readonly partition: number;
}

export function unreadable(topic: string, partition: number, offset: number, reason: string): UserError {
  return new UserError(
    'OTTLA_UNREADABLE_BATCH',
    `Cannot read ${topic}-${partition} at offset ${offset}: ${reason}; check the broker's directory with ottla verify, or start further on with --from.`,
  );
}

/** Those from `offset` and below `end`, less markers and aborted transactions. Batches are inflated one at a time. */
export function* committedRecords(
  topic: string,
  { partitionIndex: partition, abortedTransactions }: PartitionData,
  batches: readonly RecordBatch[],
  offset: number,
  end: number,
): Generator<TopicRecord> {
  const abortsAhead = (abortedTransactions ?? []).toSorted((a, b) => Number(b.firstOffset - a.firstOffset));
  const aborting = new Set<bigint>();
  for (const batch of batches) {
    try {
      if (!batch.isIntact()) throw new MalformedError('a batch fails its CRC');
      for (let next; (next = abortsAhead.at(-1)) && next.firstOffset <= batch.lastOffset; abortsAhead.pop())
        aborting.add(next.producerId);
      if (batch.isControl) {
        if (markerIn(batch)?.isCommit === false) aborting.delete(batch.producerId);
      } else if (!batch.isTransactional || !aborting.has(batch.producerId)) {
        for (const record of batch.records()) {
          if (record.offset >= end) return;
          if (record.offset >= offset) yield { topic, partition, ...record };
        }
      }
    } catch (error) {
      if (!(error instanceof MalformedError || error instanceof KafkaError)) throw error;
      throw unreadable(topic, partition, batch.lastOffset, messageOf(error));
    }
  }
}
