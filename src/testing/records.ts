import type { View } from '../cluster/view.ts';
import type { Topic } from '../metadata/image.ts';
import type { Partition } from '../replica/partition.ts';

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
