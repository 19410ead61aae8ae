import type { OffsetCommitValue } from '../../protocol/messages/group-records.ts';
import { offsetTombstone } from './tombstones.ts';
import { type Uuid, ZERO_UUID } from '../../protocol/uuid.ts';
import type { OffsetRecord } from './records.ts';

export type CommittedOffset = Readonly<OffsetCommitValue>;
/** By topic name, then by partition. */
export type GroupOffsets = ReadonlyMap<string, ReadonlyMap<number, CommittedOffset>>;

const NO_OFFSETS: GroupOffsets = new Map();

/** False if the offset was committed for an earlier topic of the same name. Old records have no id to tell by. */
export function belongsTo(offset: CommittedOffset, topicId: Uuid): boolean {
  return offset.topicId === topicId || offset.topicId === ZERO_UUID || topicId === ZERO_UUID;
}

/** The committed offsets in one partition of `__consumer_offsets`. */
export class Offsets {
  /** No inner map is ever empty. */
  readonly #byGroup = new Map<string, Map<string, Map<number, CommittedOffset>>>();

  groupIds(): Iterable<string> {
    return this.#byGroup.keys();
  }

  of(groupId: string): GroupOffsets {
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
    for (const [topic, partitions] of this.of(groupId)) {
      for (const partition of partitions.keys()) yield offsetTombstone(groupId, topic, partition);
    }
  }

  /** An offset without a topic id proves nothing: its topic may have lived on another node of an adopted cluster. */
  *tombstonesForLostTopics(exists: (id: Uuid) => boolean): Iterable<OffsetRecord> {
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
        if (belongsTo(offset, id)) yield offsetTombstone(groupId, name, partition);
      }
    }
  }
}
