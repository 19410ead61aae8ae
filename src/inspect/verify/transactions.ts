import { ControlType } from '../../protocol/records/control.ts';
import { REBUILD_INDEXES } from '../../storage/damage.ts';
import {
  ABORTED_ENTRY_BYTES,
  type AbortedTransaction,
  decodeTransactionIndex,
} from '../../storage/transaction-index.ts';
import type { BatchSummary } from './batch-summary.ts';
import type { VerifyTools } from './context.ts';
import { IndexEntryReader } from './index-entry-reader.ts';
import type { IndexCheck, IndexOfSegment } from './indexes.ts';

const FIX = `read_committed consumers may see aborted records or miss committed ones. ${REBUILD_INDEXES}`;

/**
 * The state of each producer's transaction, according to the batches read so far. One instance covers all
 * segments of a log, because a transaction can span segments.
 */
export class OpenTransactions {
  /** By producer id, the first offset of the open transaction that still has a record in the log. */
  readonly firstOffsets = new Map<bigint, number>();
  /** By producer id, the offset of the last transaction marker. */
  readonly lastMarkers = new Map<bigint, number>();
}

/**
 * Checks a segment's `.txnindex` file, which lists the aborted transactions. Each entry must have an abort
 * marker in the segment. Each abort marker must have an entry if any record of its transaction is still in
 * the log. Retention and compaction can remove a transaction's first records, so an entry may start before
 * the first record that was read.
 */
export class TransactionIndexCheck implements IndexCheck {
  readonly #entries: IndexEntryReader<AbortedTransaction>;
  readonly #isComplete: boolean;
  readonly #open: OpenTransactions;
  #followsDamage = false;

  constructor(tools: VerifyTools, { path, exists, isComplete }: IndexOfSegment, open: OpenTransactions) {
    this.#isComplete = isComplete;
    this.#open = open;
    this.#entries = new IndexEntryReader(tools, path, exists, {
      entryBytes: ABORTED_ENTRY_BYTES,
      decode: (bytes) => decodeTransactionIndex(bytes)[0] as AbortedTransaction,
      isPadded: false,
      fix: FIX,
    });
  }

  onBatch(batch: BatchSummary): void {
    const entries = this.#entries;
    for (let entry; (entry = entries.entry) && entry.lastOffset < batch.baseOffset; entries.next()) {
      if (!this.#followsDamage) this.#reportMissingMarker(entry);
    }
    this.#followsDamage = false;
    const producerId = batch.transactionalProducerId;
    if (producerId === undefined) return;
    const { firstOffsets, lastMarkers } = this.#open;
    if (batch.isControl) {
      if (batch.controlType !== ControlType.COMMIT) this.#checkAbort(batch, producerId);
      firstOffsets.delete(producerId);
      lastMarkers.set(producerId, batch.lastOffset);
    } else if (batch.recordCount > 0 && !firstOffsets.has(producerId)) {
      firstOffsets.set(producerId, batch.baseOffset);
    }
  }

  onDamage(): void {
    this.#followsDamage = true;
    // The damaged bytes may have held the marker of any open transaction.
    this.#open.firstOffsets.clear();
  }

  finish(): void {
    if (this.#followsDamage) return;
    for (let entry; (entry = this.#entries.entry); this.#entries.next()) this.#reportMissingMarker(entry);
  }

  close(): void {
    this.#entries.close();
  }

  #checkAbort({ lastOffset, controlType }: BatchSummary, producerId: bigint): void {
    const entries = this.#entries;
    const { entry } = entries;
    const firstOffset = this.#open.firstOffsets.get(producerId);
    if (entry?.lastOffset === lastOffset) {
      const problem = this.#findEntryProblem(entry, producerId, firstOffset ?? lastOffset);
      if (problem) entries.fault(`the entry for the abort at offset ${lastOffset} ${problem}`);
      entries.next();
    } else if (
      controlType === ControlType.ABORT &&
      firstOffset !== undefined &&
      (entry || this.#isComplete)
    ) {
      entries.fault(
        `the entry is missing for producer ${producerId}'s aborted offsets ${firstOffset} to ${lastOffset}`,
      );
    }
  }

  #findEntryProblem(entry: AbortedTransaction, producerId: bigint, seenOffset: number): string | undefined {
    const { version, firstOffset, lastOffset, lastStableOffset } = entry;
    const previousMarker = this.#open.lastMarkers.get(producerId) ?? -1;
    if (version !== 0) return `has version ${version}, not 0`;
    if (entry.producerId !== producerId)
      return `names producer ${entry.producerId}, but the marker belongs to producer ${producerId}`;
    if (firstOffset > seenOffset)
      return `starts at ${firstOffset}, but the transaction had begun by ${seenOffset}`;
    if (firstOffset <= previousMarker)
      return `starts at ${firstOffset}, but the transaction began after ${previousMarker}`;
    if (lastStableOffset < 0 || lastStableOffset > lastOffset + 1)
      return `has the impossible last stable offset ${lastStableOffset}`;
    return undefined;
  }

  #reportMissingMarker({ lastOffset }: AbortedTransaction): void {
    this.#entries.fault(
      `the entry names an abort at offset ${lastOffset}, which is out of order or has no abort marker`,
    );
  }
}
