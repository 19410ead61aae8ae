import { ControlType } from '../../protocol/records/control.ts';
import { REBUILD_INDEXES } from '../../storage/damage.ts';
import {
  ABORTED_ENTRY_BYTES,
  type AbortedTransaction,
  decodeTransactionIndex,
} from '../../storage/transaction-index.ts';
import type { BatchFacts } from './batch-facts.ts';
import type { Tools } from './context.ts';
import { EntryReader } from './entry-reader.ts';
import type { IndexCheck, IndexOfSegment } from './indexes.ts';

const FIX = `read_committed consumers may see aborted records or miss committed ones. ${REBUILD_INDEXES}`;

/** What a log's batches so far say of its producers' transactions. It spans segments. */
export class OpenTransactions {
  /** By producer: the first offset that still has a record. */
  readonly firstOffsets = new Map<bigint, number>();
  /** By producer. */
  readonly lastMarkers = new Map<bigint, number>();
}

/**
 * Each entry needs its abort marker, and each abort of records that are still there needs its entry. Retention and
 * compaction take a transaction's first records, so an entry may start before those that we saw.
 */
export class TransactionIndexCheck implements IndexCheck {
  readonly #entries: EntryReader<AbortedTransaction>;
  readonly #isComplete: boolean;
  readonly #open: OpenTransactions;
  #followsDamage = false;

  constructor(tools: Tools, { path, exists, isComplete }: IndexOfSegment, open: OpenTransactions) {
    this.#isComplete = isComplete;
    this.#open = open;
    this.#entries = new EntryReader(tools, path, exists, {
      entryBytes: ABORTED_ENTRY_BYTES,
      decode: (bytes) => decodeTransactionIndex(bytes)[0] as AbortedTransaction,
      isPadded: false,
      fix: FIX,
    });
  }

  batch(batch: BatchFacts): void {
    const entries = this.#entries;
    for (let entry; (entry = entries.entry) && entry.lastOffset < batch.baseOffset; entries.next()) {
      if (!this.#followsDamage) this.#refuseUnmarked(entry);
    }
    this.#followsDamage = false;
    const producerId = batch.transactionOf;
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

  damage(): void {
    this.#followsDamage = true;
    // Any of them may have ended in what was lost.
    this.#open.firstOffsets.clear();
  }

  finish(): void {
    if (this.#followsDamage) return;
    for (let entry; (entry = this.#entries.entry); this.#entries.next()) this.#refuseUnmarked(entry);
  }

  close(): void {
    this.#entries.close();
  }

  #checkAbort({ lastOffset, controlType }: BatchFacts, producerId: bigint): void {
    const entries = this.#entries;
    const { entry } = entries;
    const firstOffset = this.#open.firstOffsets.get(producerId);
    if (entry?.lastOffset === lastOffset) {
      const problem = this.#problemWith(entry, producerId, firstOffset ?? lastOffset);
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

  #problemWith(entry: AbortedTransaction, producerId: bigint, seenOffset: number): string | undefined {
    const { version, firstOffset, lastOffset, lastStableOffset } = entry;
    const previousMarker = this.#open.lastMarkers.get(producerId) ?? -1;
    if (version !== 0) return `has version ${version}, not 0`;
    if (entry.producerId !== producerId)
      return `names producer ${entry.producerId}, but the marker is of ${producerId}`;
    if (firstOffset > seenOffset)
      return `starts at ${firstOffset}, but the transaction had begun by ${seenOffset}`;
    if (firstOffset <= previousMarker)
      return `starts at ${firstOffset}, but the transaction began after ${previousMarker}`;
    if (lastStableOffset < 0 || lastStableOffset > lastOffset + 1)
      return `has the impossible last stable offset ${lastStableOffset}`;
    return undefined;
  }

  #refuseUnmarked({ lastOffset }: AbortedTransaction): void {
    this.#entries.fault(
      `the entry names an abort at offset ${lastOffset}, which is out of order or has no abort marker`,
    );
  }
}
