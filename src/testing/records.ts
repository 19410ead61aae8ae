import type { View } from '../cluster/view.ts';
import type { Topic } from '../metadata/image.ts';
import type { LogRecord } from '../protocol/records/batch.ts';
import type { Partition } from '../replica/partition.ts';
import type { AbortedTransaction } from '../storage/transaction-index.ts';

/** What a `read_committed` consumer gets from that offset on. Each record is good only until the next. */
export function* committedRecords(
  { log, lastStableOffset }: Partition,
  fromOffset: number,
): Generator<LogRecord> {
  const first = Math.max(fromOffset, log.startOffset);
  if (first >= lastStableOffset) return;
  // By producer, and newest first, so that those which have ended can be popped.
  const aborted = new Map<bigint, AbortedTransaction[]>();
  for (const each of log.segments
    .between(first, Infinity)
    .flatMap((segment) => segment.aborted)
    .reverse()) {
    if (!aborted.get(each.producerId)?.push(each)) aborted.set(each.producerId, [each]);
  }
  for (const batch of log.batches(first)) {
    const { baseOffset } = batch;
    if (baseOffset >= lastStableOffset) return;
    if (batch.isControl) continue;
    const later = batch.isTransactional ? (aborted.get(batch.producerId) ?? []) : [];
    while ((later.at(-1)?.lastOffset ?? Infinity) < baseOffset) later.pop();
    if ((later.at(-1)?.firstOffset ?? Infinity) <= baseOffset) continue;
    for (const record of batch.records()) if (record.offset >= first) yield record;
  }
}

interface Mark {
  readonly offset: number;
  readonly epoch: number;
}

/** Where the kit's view of each partition begins: `clear()` hides what lies before. */
export class Horizon {
  /** Rises whenever what was read before no longer holds. */
  version = 0;
  /** By topic id, then by partition: the end that each replica had, since any may come to lead. */
  readonly #marks = new Map<string, Mark[][]>();

  /** A failover may have cut off what lay before a mark, and put later records in its place. */
  of({ id }: Topic, { index, log }: Partition): number {
    const offsets = (this.#marks.get(id)?.[index] ?? []).map(({ offset, epoch }) =>
      Math.min(offset, log.epochs.endOf(epoch, offset)?.endOffset ?? offset),
    );
    return Math.max(0, ...offsets);
  }

  moveToEnds(view: View): void {
    this.reset();
    for (const topic of view.image.topics()) {
      const marks = topic.partitions.map((_, index) =>
        view
          .replicasOf(topic, index)
          .map(({ log }) => ({ offset: log.endOffset, epoch: log.epochs.latest ?? -1 })),
      );
      this.#marks.set(topic.id, marks);
    }
  }

  reset(): void {
    this.#marks.clear();
    this.version++;
  }
}
