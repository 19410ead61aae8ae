/** Helpers that read and write records. Both admin/remote/ and admin/local/ use them. */
import type { LogRecord, RecordBatch } from '../protocol/records/batch.ts';
import type { NewRecord } from '../protocol/records/builder.ts';
import { readMarker } from '../protocol/records/control.ts';

/** An aborted transaction, as a Fetch response or a segment's transaction index lists it. */
interface AbortedTransactionStart {
  readonly producerId: bigint;
  readonly firstOffset: number | bigint;
}

/**
 * Yields the records that a `read_committed` consumer sees, from `fromOffset` up to but not including `endOffset`
 * (KIP-98). Control batches and the batches of aborted transactions are left out.
 *
 * The algorithm is that of Kafka's `CompletedFetch`. A producer is aborting from the first offset of one of its
 * aborted transactions until its next abort marker, and its transactional batches are skipped meanwhile. So
 * `abortedTransactions` must not include a transaction whose marker lies before the first batch, and `batches` must
 * hold no open transaction below `endOffset`. Batches are decompressed one at a time. Throws MalformedError.
 */
export function* filterCommitted(
  batches: Iterable<RecordBatch>,
  abortedTransactions: readonly AbortedTransactionStart[],
  fromOffset: number,
  endOffset: number,
): Generator<LogRecord> {
  // The earliest transaction is last, so that it can be popped.
  const upcoming = abortedTransactions.toSorted((a, b) => Number(b.firstOffset) - Number(a.firstOffset));
  const abortingProducers = new Set<bigint>();
  for (const batch of batches) {
    if (batch.baseOffset >= endOffset) return;
    for (let next; (next = upcoming.at(-1)) && next.firstOffset <= batch.lastOffset; upcoming.pop())
      abortingProducers.add(next.producerId);
    const isAborting = batch.isTransactional && abortingProducers.has(batch.producerId);
    if (batch.isControl) {
      if (isAborting && readMarker(batch)?.isCommit === false) abortingProducers.delete(batch.producerId);
    } else if (!isAborting) {
      for (const record of batch.records()) {
        if (record.offset >= endOffset) return;
        if (record.offset >= fromOffset) yield record;
      }
    }
  }
}

/** The most bytes that the lengths, deltas and attributes of a record, or the lengths of a header, can take. */
const MAX_RECORD_OVERHEAD_BYTES = 36;
const MAX_HEADER_OVERHEAD_BYTES = 10;

/** Returns an upper bound for the bytes that a record takes in an uncompressed batch. */
export function recordSizeUpperBound({ key, value, headers = [] }: NewRecord): number {
  let bytes = MAX_RECORD_OVERHEAD_BYTES + (key?.length ?? 0) + (value?.length ?? 0);
  for (const header of headers)
    bytes += MAX_HEADER_OVERHEAD_BYTES + Buffer.byteLength(header.key) + (header.value?.length ?? 0);
  return bytes;
}
