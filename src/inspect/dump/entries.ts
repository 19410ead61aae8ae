/** What the readers of files find. text.ts and json.ts each turn an entry into a line. */
import type { DiskFile } from '../../host/disk.ts';
import type { LogRecord, RecordBatch } from '../../protocol/records/batch.ts';
import type { EpochStart, PartitionOffset } from '../../storage/checkpoint.ts';
import type { ProducerEntry } from '../../storage/producer-snapshot.ts';
import type { AbortedTransaction } from '../../storage/transaction-index.ts';
import type { Control } from './control.ts';
import type { Contents } from './decoders.ts';

/** A batch or record is a view of a reused buffer, so it is good only until the next entry is asked for. */
export type Entry =
  | { type: 'heading'; text: string }
  | { type: 'batch'; batch: RecordBatch; position: number; isValid: boolean }
  | RecordEntry
  | { type: 'index'; offset: number; position: number; isPadding: boolean }
  | { type: 'timeindex'; timestamp: bigint; offset: number; isPadding: boolean }
  | { type: 'txnindex'; transaction: AbortedTransaction }
  | { type: 'producer'; producer: ProducerEntry }
  | { type: 'text'; text: string; rows?: readonly (PartitionOffset | EpochStart)[] };

export interface RecordEntry {
  type: 'record';
  batch: RecordBatch;
  record: LogRecord;
  /** In magic 0 and 1 each record is a message with a CRC of its own. */
  message?: RecordBatch;
  control?: Control;
  contents?: Contents;
}

/** Bad bytes. It goes to standard error, and makes the exit code 1. */
export interface Fault {
  type: 'fault';
  position: number;
  problem: string;
  advice: string;
}

/** Worth a line on standard error, though nothing is damaged. */
export interface Note {
  type: 'note';
  text: string;
}

export type Finding = Entry | Fault | Note;

export function fault(position: number, problem: string, advice: string): Fault {
  return { type: 'fault', position, problem, advice };
}

export interface OpenFile {
  /** As it is printed. */
  readonly path: string;
  readonly file: DiskFile;
  /** Taken once, since a running broker may append meanwhile. */
  readonly sizeBytes: number;
}

/** Fewer bytes if the file ends first. */
export function readAt({ file, sizeBytes }: OpenFile, position: number, wantedBytes: number): Buffer {
  const target = Buffer.allocUnsafe(Math.max(0, Math.min(wantedBytes, sizeBytes - position)));
  return target.subarray(0, file.read(target, position));
}
