import type { View } from '../cluster/view.ts';
import type { Topic } from '../metadata/image.ts';
import type { Partition } from '../replica/partition.ts';

interface LogEnd {
  readonly offset: number;
  readonly epoch: number;
}

/**
 * The offset in each partition at which the test kit starts to read. `clear()` moves it to the log end offset, which
 * hides the earlier records from the test kit without deleting them.
 */
export class OffsetBaseline {
  #resetCount = 0;
  /** How often each topic has been purged, by topic id. */
  readonly #purgeCounts = new Map<string, number>();
  /**
   * The log end that each replica had, by topic id and then by partition. Any replica may become the leader
   * later.
   */
  readonly #logEnds = new Map<string, LogEnd[][]>();

  /**
   * Returns the first offset that is not hidden. A failover may have truncated the log below a recorded log end offset,
   * and written new records there. So each recorded offset is limited to the end offset of its leader epoch.
   */
  startOffset({ id }: Topic, { index, log }: Partition): number {
    const offsets = (this.#logEnds.get(id)?.[index] ?? []).map(({ offset, epoch }) =>
      Math.min(offset, log.epochs.endOf(epoch, offset)?.endOffset ?? offset),
    );
    return Math.max(0, ...offsets);
  }

  /** Changes whenever the topic's records are hidden or purged, so that readers discard those that they hold. */
  versionOf({ id }: Topic): string {
    return `${this.#resetCount}.${this.#purgeCounts.get(id) ?? 0}`;
  }

  onPurge({ id }: Topic): void {
    this.#purgeCounts.set(id, (this.#purgeCounts.get(id) ?? 0) + 1);
  }

  moveToLogEnds(view: View): void {
    this.reset();
    for (const topic of view.image.topics()) {
      const logEnds = topic.partitions.map((_, index) =>
        view
          .allReplicas(topic, index)
          .map(({ log }) => ({ offset: log.endOffset, epoch: log.epochs.latest ?? -1 })),
      );
      this.#logEnds.set(topic.id, logEnds);
    }
  }

  reset(): void {
    this.#logEnds.clear();
    this.#purgeCounts.clear();
    this.#resetCount++;
  }
}
