import {
  decompressBorrowed,
  InflationLimitError,
  MAX_INFLATED_BYTES,
} from '../../protocol/compression/index.ts';
import { MalformedError } from '../../protocol/errors.ts';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { controlTypeOf, markerIn } from '../../protocol/records/control.ts';
import { RecordCursor } from '../../protocol/records/cursor.ts';
import { MAGIC } from '../../protocol/records/layout.ts';

/** What the checks need of a batch. It outlives the scanner's window. */
export interface BatchFacts {
  readonly position: number;
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly leaderEpoch: number;
  readonly maxTimestamp: bigint;
  readonly recordCount: number;
  /** The producer, if the batch is part of a transaction or ends one. */
  readonly transactionOf: bigint | undefined;
  readonly isControl: boolean;
  /** Of the first record. Undefined also for a control batch that compaction has emptied. */
  readonly controlType: number | undefined;
  /** It inflates to more than we hold in memory, so only its CRC vouches for its records. */
  readonly isTooLarge: boolean;
}

/** Something that is checked against a segment's batches, as they pass. */
export interface Follower {
  batch(batch: BatchFacts): void;
  /** Some batches were lost here, so what refers to them cannot be judged. */
  damage(): void;
}

/** Walks the records of a batch whose CRC is right. Throws MalformedError, or KafkaError if its codec cannot load. */
export function factsOf(batch: RecordBatch, position: number): BatchFacts {
  let [baseOffset, recordCount] = [batch.lastOffset, 1];
  let controlType;
  let isTooLarge = false;
  try {
    if (batch.magic === MAGIC) {
      ({ baseOffset, recordCount } = batch);
      walkRecords(batch);
      if (batch.isControl) controlType = firstControlType(batch);
    } else {
      const records = [...batch.records()];
      [baseOffset, recordCount] = [records[0]?.offset ?? baseOffset, records.length];
      if (records.at(-1)?.offset !== batch.lastOffset)
        throw new MalformedError(`Its last message does not have the offset ${batch.lastOffset}`);
    }
  } catch (error) {
    if (!(error instanceof InflationLimitError)) throw error;
    isTooLarge = true;
  }
  const { lastOffset, leaderEpoch, maxTimestamp, isControl } = batch;
  if (lastOffset < baseOffset) throw new MalformedError('Its last offset lies before its first');
  const transactionOf = batch.isTransactional ? batch.producerId : undefined;
  return {
    position,
    baseOffset,
    lastOffset,
    leaderEpoch,
    maxTimestamp,
    recordCount,
    transactionOf,
    isControl,
    controlType,
    isTooLarge,
  };
}

function walkRecords(batch: RecordBatch): void {
  // Compaction can leave a bare header, which holds nothing to inflate.
  if (batch.recordCount === 0) return;
  const inflated = decompressBorrowed(batch.compression, batch.payload, MAX_INFLATED_BYTES);
  const cursor = new RecordCursor(inflated, batch.recordCount);
  while (cursor.next());
}

function firstControlType(batch: RecordBatch): number | undefined {
  // For its check of a marker's value.
  markerIn(batch);
  const [record] = batch.records();
  return record && controlTypeOf(record);
}
