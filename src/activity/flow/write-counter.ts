/**
 * Counts what each writer has stored in each topic since the previous count. It reads the runs of offsets that `Writers`
 * keeps anyway, so a Produce pays nothing for it. Runs leave out transaction markers and dropped retries, and include
 * the test kit and producers that have disconnected.
 */
import type { View } from '../../cluster/view.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Client } from '../client.ts';
import type { WriteRun } from '../writers.ts';

/** `client` is undefined for records whose writers have all been forgotten already. */
type AddRecords = (topic: string, client: Client | undefined, records: number) => void;

interface NewOffsets {
  readonly from: number;
  /** The runs seen so far account for all offsets from here to `to`. A marker between two runs counts as accounted for. */
  coveredFrom: number;
  readonly to: number;
  readonly records: Map<Client, number>;
}

export class WriteCounter {
  /** The log end offsets at the previous count, by topic id and then by partition. Null stands for a missing leader. */
  #endOffsets: Map<string, (number | null)[]> | undefined;

  /** The first call only notes where the logs end. */
  count(runsNewestFirst: readonly WriteRun[], view: View, add: AddRecords): void {
    const before = this.#endOffsets;
    const added = new Map<string, Map<number, NewOffsets>>();
    this.#endOffsets = new Map();
    for (const topic of view.image.topics()) {
      if (isInternalTopic(topic.name)) continue;
      const previous = before?.get(topic.id) ?? [];
      const ends = topic.partitions.map((_, index) => {
        const leader = view.partition(topic, index);
        const from = previous[index] === undefined ? 0 : previous[index];
        if (!leader?.isLeader) return previous[index] ?? null;
        const to = leader.log.endOffset;
        if (before && from !== null && to > from) {
          const offsets = { from, coveredFrom: to, to, records: new Map() };
          added.set(topic.id, (added.get(topic.id) ?? new Map()).set(index, offsets));
        }
        return to;
      });
      this.#endOffsets.set(topic.id, ends);
    }

    for (const { topicId, partition, firstOffset, endOffset, client } of runsNewestFirst) {
      const offsets = added.get(topicId)?.get(partition);
      if (!offsets) continue;
      // After a truncation, a newer run has replaced the end of an older one.
      const records = Math.min(endOffset, offsets.coveredFrom) - Math.max(firstOffset, offsets.from);
      if (records > 0) offsets.records.set(client, (offsets.records.get(client) ?? 0) + records);
      offsets.coveredFrom = Math.min(offsets.coveredFrom, firstOffset);
    }

    for (const [topicId, partitions] of added) {
      const { name } = view.image.topicById(topicId)!;
      for (const { from, coveredFrom, to, records } of partitions.values()) {
        // Producers that take turns in a partition can fill the ring of runs between two counts. The dropped runs are
        // then taken to be like the remaining ones, which keeps the topic's total right.
        if (coveredFrom === to) add(name, undefined, to - from);
        const scale = (to - from) / (to - Math.max(from, coveredFrom));
        for (const [client, count] of records) add(name, client, Math.round(count * scale));
      }
    }
  }
}
