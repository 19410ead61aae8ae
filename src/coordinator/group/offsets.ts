import type { OffsetCommitValue } from '../../protocol/messages/group-records.ts';
import { type Uuid, ZERO_UUID } from '../../protocol/uuid.ts';
import type { OffsetRecord } from './record-types.ts';
import { offsetTombstone } from './tombstones.ts';

export type CommittedOffset = Readonly<OffsetCommitValue>;
/** The committed offsets of one group, by topic name and then by partition. */
export type GroupOffsets = ReadonlyMap<string, ReadonlyMap<number, CommittedOffset>>;

const NO_OFFSETS: GroupOffsets = new Map();

/**
 * Returns false if the offset was committed for a deleted topic that had the same name. An offset from an older record
 * version has no topic id, and matches any topic.
 */
export function matchesTopicId(offset: CommittedOffset, topicId: Uuid): boolean {
  return offset.topicId === topicId || offset.topicId === ZERO_UUID || topicId === ZERO_UUID;
}

/** The committed offsets in one partition of `__consumer_offsets`. Kafka keeps them in its `OffsetMetadataManager`. */
export class Offsets {
  /** The offsets by group id, topic name and partition. No inner map is empty. */
  readonly #byGroup = new Map<string, Map<string, Map<number, CommittedOffset>>>();

  groupIds(): Iterable<string> {
    return this.#byGroup.keys();
  }

  forGroup(groupId: string): GroupOffsets {
    return this.#byGroup.get(groupId) ?? NO_OFFSETS;
  }

  apply({ key: { group, topic, partition }, value }: OffsetRecord): void {
    const topics = this.#byGroup.get(group) ?? new Map<string, Map<number, CommittedOffset>>();
    const partitions = topics.get(topic) ?? new Map<number, CommittedOffset>();
    if (value) {
      this.#byGroup.set(group, topics.set(topic, partitions.set(partition, value)));
      return;
    }
    partitions.delete(partition);
    if (partitions.size === 0) topics.delete(topic);
    if (topics.size === 0) this.#byGroup.delete(group);
  }

  *tombstonesForGroup(groupId: string): Iterable<OffsetRecord> {
    for (const [topic, partitions] of this.forGroup(groupId)) {
      for (const partition of partitions.keys()) yield offsetTombstone(groupId, topic, partition);
    }
  }

  /**
   * Yields a tombstone for each offset whose topic id no longer exists. An offset without a topic id is kept, because
   * its topic may have been on another broker of the cluster that this data directory came from.
   */
  *tombstonesForUnknownTopics(exists: (id: Uuid) => boolean): Iterable<OffsetRecord> {
    for (const [groupId, topics] of this.#byGroup) {
      for (const [name, partitions] of topics) {
        for (const [partition, { topicId }] of partitions) {
          if (topicId !== ZERO_UUID && !exists(topicId)) yield offsetTombstone(groupId, name, partition);
        }
      }
    }
  }

  *tombstonesForTopic(name: string, id: Uuid): Iterable<OffsetRecord> {
    for (const [groupId, topics] of this.#byGroup) {
      for (const [partition, offset] of topics.get(name) ?? []) {
        if (matchesTopicId(offset, id)) yield offsetTombstone(groupId, name, partition);
      }
    }
  }
}
