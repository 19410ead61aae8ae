/** A group of either protocol, as the kit sees it. */
import type { View } from '../cluster/view.ts';
import { subscribedTopics } from '../coordinator/group/classic/subscriptions.ts';
import { disconnectedMembers } from '../coordinator/group/evict.ts';
import type { MetadataImage } from '../metadata/image.ts';
import { classicAssignment } from '../protocol/classic-assignment.ts';
import type { Uuid } from '../protocol/uuid.ts';
import type { TopicPartition } from '../storage/names.ts';

export interface MemberView {
  readonly memberId: string;
  readonly clientId: string;
  readonly partitions: readonly TopicPartition[];
}

export interface GroupView {
  readonly state: string;
  /** Empty for a group that has only had offsets committed for it. */
  readonly protocolType: string;
  readonly members: readonly MemberView[];
  /** A topic that was made after the last rebalance is among these, and in no assignment. */
  readonly subscribed: Iterable<string>;
  readonly isInInitialDelay: boolean;
}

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
  const { image } = view;
  const group = view.machineFor(groupId)?.get(groupId);
  if (group?.type === 'consumer') {
    const members = [...group.stored.members].map(([memberId, { clientId }]) => {
      const { assigned } = group.stored.progressOf(memberId);
      const partitions = [...assigned].flatMap(([id, epochs]) => partitionsOfTopic(image, id, epochs.keys()));
      return { memberId, clientId, partitions };
    });
    const subscribed = group.stored.subscribedTopics();
    return { state: group.state, protocolType: 'consumer', members, subscribed, isInInitialDelay: false };
  }
  if (!group) return undefined;
  const members = group.roster.members().map(({ memberId, client, assignment }) => ({
    memberId,
    clientId: client.clientId,
    partitions: group.protocolType === 'consumer' ? partitionsInAssignment(assignment) : [],
  }));
  const { state, protocolType, isInInitialDelay } = group;
  return { state, protocolType, members, subscribed: subscribedTopics(group) ?? [], isInInitialDelay };
}

export function disconnectedCount(groupId: string, view: View): number {
  const group = view.machineFor(groupId)?.get(groupId);
  return group ? disconnectedMembers(group).length : 0;
}

export function committedOffset(
  groupId: string,
  { topic, index }: TopicPartition,
  view: View,
): number | null {
  const offset = view.machineFor(groupId)?.offsets.of(groupId).get(topic)?.get(index)?.offset ?? -1n;
  return offset < 0n ? null : Number(offset);
}
