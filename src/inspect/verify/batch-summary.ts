import {
  decompressBorrowed,
  DecompressionLimitError,
  MAX_DECOMPRESSED_BYTES,
} from '../../protocol/compression/index.ts';
import { MalformedError } from '../../protocol/errors.ts';
import type { RecordBatch } from '../../protocol/records/batch.ts';
import { controlTypeOf, readMarker } from '../../protocol/records/control.ts';
import { RecordCursor } from '../../protocol/records/cursor.ts';
import { MAGIC } from '../../protocol/records/layout.ts';

/**
 * The fields of a batch that the checks need. Unlike a RecordBatch, a summary stays valid after the scanner
 * has reused its buffer.
 */
export interface BatchSummary {
  readonly position: number;
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly leaderEpoch: number;
  readonly maxTimestamp: bigint;
  readonly recordCount: number;
  /** The producer id of a transactional batch or of a transaction marker, and otherwise undefined. */
  readonly transactionalProducerId: bigint | undefined;
  readonly isControl: boolean;
  /**
   * The control type of the first record. It is undefined for a data batch, and for a control batch that
   * compaction has emptied.
   */
  readonly controlType: number | undefined;
  /** True if the batch decompresses to more than the memory limit, so that only its CRC was checked. */
  readonly isTooLarge: boolean;
}

/** A check that is given each batch of a segment, in order. */
export interface BatchVisitor {
  onBatch(batch: BatchSummary): void;
  /**
   * Called in place of batches that were unreadable or at a wrong offset. Whatever refers to those batches, such as an
   * index entry, cannot be checked.
   */
  onDamage(): void;
}

/**
 * Parses every record of a batch that has passed its CRC check, and returns the batch's summary. Throws
 * MalformedError for bad records, or KafkaError if the compression codec cannot be loaded.
 */
export function summarizeBatch(batch: RecordBatch, position: number): BatchSummary {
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
        throw new MalformedError(`The last message does not have the offset ${batch.lastOffset}`);
    }
  } catch (error) {
    if (!(error instanceof DecompressionLimitError)) throw error;
    isTooLarge = true;
  }
  const { lastOffset, leaderEpoch, maxTimestamp, isControl } = batch;
  if (lastOffset < baseOffset) throw new MalformedError('The last offset is lower than the base offset');
  const transactionalProducerId = batch.isTransactional ? batch.producerId : undefined;
  return {
    position,
    baseOffset,
    lastOffset,
    leaderEpoch,
    maxTimestamp,
    recordCount,
    transactionalProducerId,
    isControl,
    controlType,
    isTooLarge,
  };
}

function walkRecords(batch: RecordBatch): void {
  // Compaction can leave a batch header without records, and then there is nothing to decompress.
  if (batch.recordCount === 0) return;
  const inflated = decompressBorrowed(batch.compression, batch.payload, MAX_DECOMPRESSED_BYTES);
  const cursor = new RecordCursor(inflated, batch.recordCount);
  while (cursor.next());
}

function firstControlType(batch: RecordBatch): number | undefined {
  // This call throws if the batch is a transaction marker with a malformed value. Its result is not needed.
  readMarker(batch);
  const [record] = batch.records();
  return record && controlTypeOf(record);
}
