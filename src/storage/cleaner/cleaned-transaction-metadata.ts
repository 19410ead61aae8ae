import type { RecordBatch } from '../../protocol/records/batch.ts';
import { readMarker } from '../../protocol/records/control.ts';
import type { AbortedTransaction } from '../transaction-index.ts';

/**
 * Tracks transactions during one read of a log, so that the cleaner knows which batches are aborted and which markers
 * are no longer needed. Batches must be passed in offset order. Kafka's class has the same name.
 */
export class CleanedTransactionMetadata {
  /**
   * The aborted transactions of each producer id, newest first, so that those which the read has passed can be popped.
   */
  readonly #aborted = new Map<bigint, AbortedTransaction[]>();
  /** The ids of the producers that have had a transactional batch since their last marker. */
  readonly #producersWithData = new Set<bigint>();

  constructor(aborted: readonly AbortedTransaction[]) {
    for (const transaction of aborted.toReversed()) {
      const list = this.#aborted.get(transaction.producerId) ?? [];
      this.#aborted.set(transaction.producerId, list);
      list.push(transaction);
    }
  }

  /** Notes a data batch, and returns whether it belongs to an aborted transaction. */
  isAborted(batch: RecordBatch): boolean {
    if (!batch.isTransactional) return false;
    this.#producersWithData.add(batch.producerId);
    return this.#abortedAt(batch) !== undefined;
  }

  /**
   * Notes a control batch. A marker becomes discardable once none of its transaction's batches is left in the log.
   * Until then, an abort marker must also keep its entry in the transaction index, which is returned as `indexEntry`.
   */
  onControlBatch(batch: RecordBatch): { isDiscardable: boolean; indexEntry?: AbortedTransaction } {
    const marker = readMarker(batch);
    if (!marker) return { isDiscardable: batch.recordCount === 0 };
    if (!this.#producersWithData.delete(batch.producerId)) return { isDiscardable: true };
    return { isDiscardable: false, indexEntry: marker.isCommit ? undefined : this.#abortedAt(batch) };
  }

  #abortedAt({ producerId, lastOffset }: RecordBatch): AbortedTransaction | undefined {
    const list = this.#aborted.get(producerId) ?? [];
    while ((list.at(-1)?.lastOffset ?? Infinity) < lastOffset) list.pop();
    const next = list.at(-1);
    return next && next.firstOffset <= lastOffset ? next : undefined;
  }
}
