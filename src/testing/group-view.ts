/** A group of either protocol, as the kit sees it. */
import type { View } from '../cluster/view.ts';
import {
  countDisconnectedMembers,
  type GroupSummary,
  type MemberSummary,
  summarizeGroup,
} from '../coordinator/group/summary.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { classicAssignment } from '../protocol/classic-assignment.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { TopicPartition } from '../storage/names.ts';

export type MemberView = MemberSummary;
export type GroupView = GroupSummary;

/** Nothing for an assignment that is not a consumer's. */
export function partitionsInAssignment(assignment: Buffer): TopicPartition[] {
  return classicAssignment(assignment).flatMap(({ topic, partitions }) =>
    partitions.map((index) => ({ topic, index })),
  );
}

export function partitionsOfTopic(
  image: MetadataImage,
  topicId: Uuid,
  indexes: Iterable<number>,
): TopicPartition[] {
  const topic = image.topicById(topicId)?.name;
  return topic === undefined ? [] : Array.from(indexes, (index) => ({ topic, index }));
}

export function groupViewOf(groupId: string, view: View): GroupView | undefined {
  const groups = view.machineFor(groupId);
  return groups && summarizeGroup(groups, groupId);
}

export function disconnectedCount(groupId: string, view: View): number {
  const groups = view.machineFor(groupId);
  return groups ? countDisconnectedMembers(groups, groupId) : 0;
}

export function committedOffset(
  groupId: string,
  { topic, index }: TopicPartition,
  view: View,
): number | null {
  const offset = view.machineFor(groupId)?.offsets.of(groupId).get(topic)?.get(index)?.offset ?? -1n;
  return offset < 0n ? null : Number(offset);
}
