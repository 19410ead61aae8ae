import type { Node } from '../api/handler.ts';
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

/** Where the kit's view of each partition begins: `clear()` hides what lies before. */
export class Horizon {
  /** Rises whenever what was read before no longer holds. */
  version = 0;
  /** By topic id, then by partition. */
  readonly #offsets = new Map<string, Map<number, number>>();

  of({ id }: Topic, { index }: Partition): number {
    return this.#offsets.get(id)?.get(index) ?? 0;
  }

  moveToEnds({ image, replicas }: Node): void {
    this.reset();
    for (const { id } of image.topics())
      this.#offsets.set(
        id,
        new Map(replicas.partitionsOf(id).map(({ index, log }) => [index, log.endOffset])),
      );
  }

  reset(): void {
    this.#offsets.clear();
    this.version++;
  }
}
