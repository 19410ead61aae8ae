/** Remembers what each group has read and where it began, also after its members have gone. */
import { readCommitted } from '../../admin/local/records.ts';
import { BoundedMap } from '../../host/bounded-map.ts';
import type { Topic } from '../../metadata/image.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import type { Partition } from '../../replica/partition.ts';
import type { TopicPartition } from '../../storage/names.ts';
import { nameBytes } from '../bounds.ts';

const MAX_BYTES = 400 * 1024;
const MAX_STARTS_PER_GROUP = 1000;
const HISTORY_BYTES = 600;
const TOPIC_START_BYTES = 350;
const ROW_BYTES = 50;

/** Where a group began to read a topic in which it had no committed offset. */
export interface TopicStart {
  /** The broker's date at the first fetch. */
  readonly time: number;
  /** The offset of the first fetch, by partition. A later member that also finds no commit replaces it. */
  readonly offsets: Map<number, number>;
  /**
   * Whether the group has surely read nothing below `offsets`. It is false once the group has moved back or has started
   * again elsewhere, and if another group could have sent the fetch.
   */
  isCertain: boolean;
  /**
   * Whether the app chose these offsets by a seek. A consumer that leaves them to `auto.offset.reset` first asks for its
   * group's commits.
   */
  readonly isSought: boolean;
}

export interface GroupHistory {
  readonly groupId: string;
  /** The topics of the group's latest assignments. */
  topics: ReadonlySet<string>;
  readonly starts: Map<Uuid, TopicStart>;
  startCount: number;
  /** Whether the group has sent an OffsetFetch since its first assignment. */
  hasAskedForCommits: boolean;
  /** An upper bound for the memory of `topics`. */
  topicBytes: number;
}

export class GroupHistories {
  readonly #byGroupId = new BoundedMap<string, GroupHistory>(MAX_BYTES);

  get(groupId: string): Readonly<GroupHistory> | undefined {
    return this.#byGroupId.get(groupId);
  }

  all(): readonly Readonly<GroupHistory>[] {
    return this.#byGroupId.values();
  }

  clear(): void {
    this.#byGroupId.clear();
  }

  /** `isAlone` tells whether the member that got these partitions is the group's only one. */
  onAssignment(groupId: string, partitions: readonly TopicPartition[], isAlone: boolean): void {
    const history = this.#byGroupId.get(groupId) ?? {
      groupId,
      topics: new Set<string>(),
      starts: new Map(),
      startCount: 0,
      hasAskedForCommits: false,
      topicBytes: 0,
    };
    history.topics = new Set([...(isAlone ? [] : history.topics), ...partitions.map(({ topic }) => topic)]);
    history.topicBytes = [...history.topics].reduce((sum, name) => sum + ROW_BYTES + nameBytes(name), 0);
    this.#store(history);
  }

  onStart(
    groupId: string,
    topic: Topic,
    index: number,
    offset: number,
    isCertain: boolean,
    nowMs: number,
  ): void {
    const history = this.#byGroupId.get(groupId);
    if (!history) return;
    const known = history.starts.get(topic.id);
    const earlier = known?.offsets.get(index);
    if (earlier === undefined && history.startCount === MAX_STARTS_PER_GROUP) return;
    const isSought = !history.hasAskedForCommits;
    const start = known ?? { time: nowMs, offsets: new Map<number, number>(), isCertain, isSought };
    start.isCertain &&= isCertain && (earlier ?? offset) === offset;
    start.offsets.set(index, offset);
    history.starts.set(topic.id, start);
    if (earlier === undefined) history.startCount++;
    this.#store(history);
  }

  onRewind(groupId: string, topic: Topic): void {
    const start = this.#byGroupId.get(groupId)?.starts.get(topic.id);
    if (start) start.isCertain = false;
  }

  /** Fetches will go unseen for a time, in which any group may move back. */
  onGap(): void {
    for (const { starts } of this.all()) for (const start of starts.values()) start.isCertain = false;
  }

  onOffsetFetch(groupId: string): void {
    const history = this.#byGroupId.get(groupId);
    if (history) history.hasAskedForCommits = true;
  }

  #store(history: GroupHistory): void {
    const { groupId, starts, startCount, topicBytes } = history;
    const startBytes = starts.size * TOPIC_START_BYTES + startCount * ROW_BYTES;
    const bytes = HISTORY_BYTES + 2 * groupId.length + topicBytes + startBytes;
    // A group that is too large to keep must not push all the others out.
    if (bytes > MAX_BYTES / 2) this.#byGroupId.delete(groupId);
    else this.#byGroupId.set(groupId, history, bytes);
  }
}

/** Returns the offset of the last readable record that is at or after `firstOffset`, and before `endOffset`. */
export function lastRecordBefore(
  partition: Partition,
  firstOffset: number,
  endOffset: number,
): number | undefined {
  const first = Math.max(firstOffset, partition.log.startOffset);
  // Look back in growing steps, because the wanted record is usually the one just before the end.
  for (let lookback = 1, from = endOffset; from > first; lookback *= 8) {
    from = Math.max(first, endOffset - lookback);
    let last;
    for (const { offset } of readCommitted(partition, from)) {
      if (offset >= endOffset) break;
      last = offset;
    }
    if (last !== undefined) return last;
  }
  return undefined;
}
