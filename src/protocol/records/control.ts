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

/** Throws MalformedError. */
export function controlTypeOf({ key }: Pick<LogRecord, 'key'>): number {
  const reader = new Reader(key ?? NO_BYTES);
  reader.int16();
  return reader.int16();
}

/** The end of a transaction. */
export interface Marker {
  readonly isCommit: boolean;
  readonly coordinatorEpoch: number;
}

/** Undefined for another kind of control batch, or one that compaction has emptied. Throws MalformedError. */
export function markerIn(controlBatch: RecordBatch): Marker | undefined {
  const [record] = controlBatch.records();
  const type = record && controlTypeOf(record);
  if (type !== ControlType.ABORT && type !== ControlType.COMMIT) return undefined;
  const value = new Reader(record?.value ?? NO_BYTES);
  value.int16();
  return { isCommit: type === ControlType.COMMIT, coordinatorEpoch: value.int32() };
}

/** One life of a producer. */
export interface ProducerEpoch {
  readonly producerId: bigint;
  readonly producerEpoch: number;
}

/** A marker that is to be written. From transaction version 2 its epoch is above that of the transaction's batches. */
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
