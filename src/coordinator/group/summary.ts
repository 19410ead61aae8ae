/** A group of either protocol, for readers outside the coordinator. */
import type { MetadataImage } from '../../metadata/image.ts';
import { classicAssignment } from '../../protocol/classic-assignment.ts';
import type { Uuid } from '../../protocol/uuid.ts';
import type { TopicPartition } from '../../storage/names.ts';
import { subscribedTopics } from './classic/subscriptions.ts';
import { disconnectedMembers } from './evict.ts';
import type { Groups } from './groups.ts';

export interface MemberSummary {
  readonly memberId: string;
  readonly clientId: string;
  readonly partitions: readonly TopicPartition[];
}

export interface GroupSummary {
  readonly state: string;
  /** Empty for a group that has only had offsets committed for it. */
  readonly protocolType: string;
  readonly members: readonly MemberSummary[];
  /** A topic that was made after the last rebalance is among these, and in no assignment. */
  readonly subscribed: Iterable<string>;
  readonly isInInitialDelay: boolean;
}

function partitionsOfTopic(image: MetadataImage, topicId: Uuid, indexes: Iterable<number>): TopicPartition[] {
  const topic = image.topicById(topicId)?.name;
  return topic === undefined ? [] : Array.from(indexes, (index) => ({ topic, index }));
}

export function summarizeGroup(groups: Groups, groupId: string): GroupSummary | undefined {
  const { image } = groups.context;
  const group = groups.get(groupId);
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
    partitions: (group.protocolType === 'consumer' ? classicAssignment(assignment) : []).flatMap(
      ({ topic, partitions }) => partitions.map((index) => ({ topic, index })),
    ),
  }));
  const { state, protocolType, isInInitialDelay } = group;
  return { state, protocolType, members, subscribed: subscribedTopics(group) ?? [], isInInitialDelay };
}

export function countDisconnectedMembers(groups: Groups, groupId: string): number {
  const group = groups.get(groupId);
  return group ? disconnectedMembers(group).length : 0;
}
