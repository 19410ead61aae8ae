/**
 * The `simple` assignor of share groups (KIP-932). Every member gets a partition, and every partition a member. With
 * more members than partitions, each partition is shared by the same number of members. A member keeps what it can of
 * its previous assignment.
 *
 * If all members subscribe to the same topics, their partitions are spread as one pool. Otherwise each topic is spread
 * over its own subscribers.
 */
import type { Uuid } from '../../../protocol/uuid.ts';
import { toAssignment } from '../modern/assignment.ts';
import type { AssignorMember, TargetAssignment } from '../modern/assignor.ts';

export const SIMPLE_ASSIGNOR = 'simple';

export interface AssignableTopic {
  readonly name: string;
  readonly id: Uuid;
  readonly partitions: readonly number[];
}

interface SharedPartition {
  readonly topicId: Uuid;
  readonly index: number;
  readonly memberIds: Set<string>;
}

function spread(members: readonly AssignorMember[], topics: readonly AssignableTopic[]): SharedPartition[] {
  const byTopic = new Map(
    topics.map(({ id: topicId, partitions }) => [
      topicId,
      new Map(partitions.map((index) => [index, { topicId, index, memberIds: new Set<string>() }])),
    ]),
  );
  const partitions = [...byTopic.values()].flatMap((ofTopic) => [...ofTopic.values()]);
  if (partitions.length === 0) return [];
  const membersPerPartition = Math.ceil(members.length / partitions.length);
  const placeCount = membersPerPartition * partitions.length;

  // Where the places do not divide evenly, the members that had the most partitions get one more.
  const loads = members
    .map(({ id, target }) => {
      const previous = [...target].flatMap(([topicId, indexes]) =>
        indexes.flatMap((index) => byTopic.get(topicId)?.get(index) ?? []),
      );
      return { id, previous };
    })
    .sort((one, other) => other.previous.length - one.previous.length)
    .map((member, rank) => ({
      ...member,
      wanted: Math.floor(placeCount / members.length) + (rank < placeCount % members.length ? 1 : 0),
    }));
  for (const load of loads) {
    for (const { memberIds } of load.previous) {
      if (load.wanted === 0 || memberIds.size === membersPerPartition) continue;
      memberIds.add(load.id);
      load.wanted--;
    }
  }

  // The members that want more take turns. Adding a member to the set again moves it to the end.
  const turns = new Set(loads.filter(({ wanted }) => wanted > 0));
  for (const { memberIds } of partitions) {
    for (const load of turns) {
      if (memberIds.size === membersPerPartition) break;
      if (memberIds.has(load.id)) continue;
      memberIds.add(load.id);
      turns.delete(load);
      if (--load.wanted > 0) turns.add(load);
    }
  }
  return partitions;
}

/** `topics` are the subscribed topics that exist. */
export function assignSimple(
  members: readonly AssignorMember[],
  topics: readonly AssignableTopic[],
): TargetAssignment {
  const subscribedCount = new Set(members.flatMap(({ topicNames }) => [...topicNames])).size;
  const shared = members.every(({ topicNames }) => topicNames.size === subscribedCount)
    ? spread(members, topics)
    : topics.flatMap((topic) => {
        const subscribers = members
          .filter(({ topicNames }) => topicNames.has(topic.name))
          .map((member) => ({ ...member, target: new Map([[topic.id, member.target.get(topic.id) ?? []]]) }));
        return spread(subscribers, [topic]);
      });

  const byMember = new Map(members.map(({ id }) => [id, new Map<Uuid, number[]>()]));
  for (const { topicId, index, memberIds } of shared) {
    for (const memberId of memberIds) {
      const ofMember = byMember.get(memberId)!;
      if (!ofMember.get(topicId)?.push(index)) ofMember.set(topicId, [index]);
    }
  }
  return new Map(
    [...byMember].map(([id, ofMember]) => [
      id,
      toAssignment([...ofMember].map(([topicId, partitions]) => ({ topicId, partitions }))),
    ]),
  );
}
