import type { RecordBatch } from '../../protocol/records/batch.ts';
import { markerIn } from '../../protocol/records/control.ts';
import type { AbortedTransaction } from '../transaction-index.ts';

/** Follows transactions through one reading of a log. Batches must come in their order. */
export class TransactionFates {
  /** By producer, newest first, so that those which have ended can be popped. */
  readonly #aborted = new Map<bigint, AbortedTransaction[]>();
  /** The producers that have had a batch since their last marker. */
  readonly #withData = new Set<bigint>();

  constructor(aborted: readonly AbortedTransaction[]) {
    for (const transaction of aborted.toReversed()) {
      const list = this.#aborted.get(transaction.producerId) ?? [];
      this.#aborted.set(transaction.producerId, list);
      list.push(transaction);
    }
  }

  /** For a batch of data. */
  isAborted(batch: RecordBatch): boolean {
    if (!batch.isTransactional) return false;
    this.#withData.add(batch.producerId);
    return this.#abortedAt(batch) !== undefined;
  }

  /**
   * For a control batch. A marker is spent once none of its transaction's batches is left. Until then an abort must
   * stay in the transaction index too.
   */
  end(batch: RecordBatch): { isSpent: boolean; indexEntry?: AbortedTransaction } {
    const marker = markerIn(batch);
    if (!marker) return { isSpent: batch.recordCount === 0 };
    if (!this.#withData.delete(batch.producerId)) return { isSpent: true };
    return { isSpent: false, indexEntry: marker.isCommit ? undefined : this.#abortedAt(batch) };
  }

  #abortedAt({ producerId, lastOffset }: RecordBatch): AbortedTransaction | undefined {
    const list = this.#aborted.get(producerId) ?? [];
    while ((list.at(-1)?.lastOffset ?? Infinity) < lastOffset) list.pop();
    const next = list.at(-1);
    return next && next.firstOffset <= lastOffset ? next : undefined;
  }
}
