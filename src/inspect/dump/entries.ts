/** The items that the file readers yield. text.ts and json.ts format each Entry as lines of output. */
import type { DiskFile } from '../../host/disk.ts';
import type { LogRecord, RecordBatch } from '../../protocol/records/batch.ts';
import type { EpochEntry, PartitionOffset } from '../../storage/checkpoint.ts';
import type { ProducerSnapshotEntry } from '../../storage/producer-snapshot.ts';
import type { AbortedTransaction } from '../../storage/transaction-index.ts';
import type { ControlRecord } from './control.ts';
import type { DecodedRecord } from './decoders.ts';

/**
 * An item to print. A batch or a record points into a reused buffer, so it is valid only until the next entry is
 * requested.
 */
export type Entry =
  | { type: 'heading'; text: string }
  | { type: 'batch'; batch: RecordBatch; position: number; isValid: boolean }
  | RecordEntry
  | { type: 'index'; offset: number; position: number; isPadding: boolean }
  | { type: 'timeindex'; timestamp: bigint; offset: number; isPadding: boolean }
  | { type: 'txnindex'; transaction: AbortedTransaction }
  | { type: 'producer'; producer: ProducerSnapshotEntry }
  | { type: 'text'; text: string; rows?: readonly (PartitionOffset | EpochEntry)[] };

export interface RecordEntry {
  type: 'record';
  batch: RecordBatch;
  record: LogRecord;
  /**
   * The record as a legacy message. In message formats v0 and v1, each record is a message with its own CRC.
   */
  message?: RecordBatch;
  control?: ControlRecord;
  contents?: DecodedRecord;
}

/** Damage in a file. A fault is printed to standard error, and sets the exit code to 1. */
export interface Fault {
  type: 'fault';
  position: number;
  problem: string;
  advice: string;
}

/** Information that is printed to standard error. A note does not mean that anything is damaged. */
export interface Note {
  type: 'note';
  text: string;
}

export type Finding = Entry | Fault | Note;

export function fault(position: number, problem: string, advice: string): Fault {
  return { type: 'fault', position, problem, advice };
}

export interface OpenFile {
  /** The path as it is printed in the output. */
  readonly path: string;
  readonly file: DiskFile;
  /**
   * The file's size when it was opened. It is read only once, because a running broker may append during the
   * dump.
   */
  readonly sizeBytes: number;
}

/** Reads `wantedBytes` bytes at a position, or fewer if the file ends first. */
export function readAt({ file, sizeBytes }: OpenFile, position: number, wantedBytes: number): Buffer {
  const target = Buffer.allocUnsafe(Math.max(0, Math.min(wantedBytes, sizeBytes - position)));
  return target.subarray(0, file.read(target, position));
}
