/*
 * The records of a control batch.
 *
 *   key:   | i16 version | i16 type |
 *   value of ABORT and COMMIT: | i16 version | i32 coordinator epoch |
 */
import { Reader } from '../codec/reader.ts';
import type { LogRecord, RecordBatch } from './batch.ts';
import { buildBatch } from './builder.ts';

export const ControlType = {
  ABORT: 0,
  COMMIT: 1,
  LEADER_CHANGE: 2,
  SNAPSHOT_HEADER: 3,
  SNAPSHOT_FOOTER: 4,
  KRAFT_VERSION: 5,
  KRAFT_VOTERS: 6,
} as const;

const NO_BYTES = Buffer.alloc(0);

export function controlKey(type: number): Buffer {
  const key = Buffer.alloc(4);
  key.writeInt16BE(type, 2);
  return key;
}

/** Returns the `ControlType` in a control record's key. Throws MalformedError. */
export function controlTypeOf({ key }: Pick<LogRecord, 'key'>): number {
  const reader = new Reader(key ?? NO_BYTES);
  reader.int16();
  return reader.int16();
}

/** A transaction marker, which commits or aborts a transaction in one partition (KIP-98). */
export interface Marker {
  readonly isCommit: boolean;
  readonly coordinatorEpoch: number;
}

/**
 * Returns the transaction marker in a control batch. Returns undefined if the batch has another control type, or if
 * compaction has emptied it. Throws MalformedError.
 */
export function readMarker(controlBatch: RecordBatch): Marker | undefined {
  const [record] = controlBatch.records();
  const type = record && controlTypeOf(record);
  if (type !== ControlType.ABORT && type !== ControlType.COMMIT) return undefined;
  const value = new Reader(record?.value ?? NO_BYTES);
  value.int16();
  return { isCommit: type === ControlType.COMMIT, coordinatorEpoch: value.int32() };
}

/** A producer id with one of its epochs. A higher epoch fences the lower ones. */
export interface ProducerEpoch {
  readonly producerId: bigint;
  readonly producerEpoch: number;
}

/**
 * A transaction marker that is about to be written. From transaction version 2 (KIP-890), its producer epoch is higher
 * than that of the transaction's batches.
 */
export interface TransactionEnd extends Marker, ProducerEpoch {
  readonly transactionVersion: number;
}

export function markerBatch(end: TransactionEnd, timestamp: number, isLogAppendTime: boolean): RecordBatch {
  const key = controlKey(end.isCommit ? ControlType.COMMIT : ControlType.ABORT);
  const value = Buffer.alloc(6);
  value.writeInt32BE(end.coordinatorEpoch, 2);
  const { producerId, producerEpoch } = end;
  const kind = { isTransactional: true, isControl: true, isLogAppendTime };
  return buildBatch([{ key, value }], { timestamp, producerId, producerEpoch, ...kind });
}
