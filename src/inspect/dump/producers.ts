/**
 * Reads a partition's producer snapshots (`.snapshot`) and its indexes of aborted transactions (`.txnindex`).
 */
import { MalformedError } from '../../protocol/errors.ts';
import { decodeProducerSnapshot, type ProducerSnapshotEntry } from '../../storage/producer-snapshot.ts';
import {
  ABORTED_ENTRY_BYTES,
  type AbortedTransaction,
  decodeTransactionIndex,
} from '../../storage/transaction-index.ts';
import { fault, type Finding, type OpenFile, readAt } from './entries.ts';

/**
 * The size of a snapshot with a million producers, which is the most that the decoder allows. A larger file
 * is read only up to this size, and so fails its CRC check.
 */
const MAX_SNAPSHOT_BYTES = 46_000_010;
const WINDOW_BYTES = ABORTED_ENTRY_BYTES * 4096;

const RESTORE_INDEX =
  'Restore the file from a copy: without it, read_committed consumers get aborted records.';

export function* readProducerSnapshot(open: OpenFile): Generator<Finding> {
  let producers: ProducerSnapshotEntry[];
  try {
    producers = decodeProducerSnapshot(readAt(open, 0, MAX_SNAPSHOT_BYTES));
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    // One CRC covers the whole file, so the position of the damage is unknown.
    const problem = `this is not a valid producer snapshot (${error.message})`;
    return yield fault(0, problem, 'Stop the broker and delete the file; a start rebuilds it from the log.');
  }
  for (const producer of producers) yield { type: 'producer', producer };
}

function isValidEntry({
  version,
  producerId,
  firstOffset,
  lastOffset,
  lastStableOffset,
}: AbortedTransaction): boolean {
  const offsets = [firstOffset, lastOffset, lastStableOffset];
  return (
    version === 0 &&
    producerId >= 0n &&
    offsets.every((offset) => Number.isSafeInteger(offset) && offset >= 0 && offset <= lastOffset + 1)
  );
}

export function* readTransactionIndex(open: OpenFile): Generator<Finding> {
  let position = 0;
  let wasValid = true;
  for (let start = 0; start < open.sizeBytes; start += WINDOW_BYTES) {
    for (const transaction of decodeTransactionIndex(readAt(open, start, WINDOW_BYTES))) {
      const isValid = isValidEntry(transaction);
      if (isValid) yield { type: 'txnindex', transaction };
      else if (wasValid)
        yield fault(
          position,
          'this is not a valid entry for an aborted transaction; the dump goes on at the next valid entry',
          RESTORE_INDEX,
        );
      wasValid = isValid;
      position += ABORTED_ENTRY_BYTES;
    }
  }
  if (position < open.sizeBytes) {
    const problem = `the last entry has ${open.sizeBytes - position} of ${ABORTED_ENTRY_BYTES} bytes`;
    yield fault(position, problem, RESTORE_INDEX);
  }
}
