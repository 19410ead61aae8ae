/**
 * The description of a group, which is the same for every type of group,
 * and the same whether it was read over the wire or from a coordinator's state. Kafka's matching class is
 * `ConsumerGroupDescription`.
 */
import { decodeClassicAssignment } from '../protocol/classic-assignment.ts';
import type { TopicPartition } from '../storage/names.ts';

export interface GroupListing {
  readonly group: string;
  /** The group's type in lower case, which is `classic`, `consumer`, `share` or `streams`. */
  readonly type: string;
  /** Kafka's name for the state, such as `Stable` or `Empty`. */
  readonly state: string;
}

export interface MemberDescription {
  readonly memberId: string;
  readonly clientId: string;
  /** The partitions that are assigned to the member now. */
  readonly partitions: readonly TopicPartition[];
}

/**
 * A group and its members. Code that knows more about the members, such as their hosts, passes its own `Member` type.
 */
export interface GroupDescription<Member extends MemberDescription = MemberDescription> extends GroupListing {
  readonly members: readonly Member[];
}

export function topicPartitions(topic: string, indexes: readonly number[]): TopicPartition[] {
  return indexes.map((index) => ({ topic, index }));
}

/** Decodes a classic member's assignment. Returns no partitions if the bytes are not a consumer's assignment. */
export function decodeAssignedPartitions(assignment: Buffer): TopicPartition[] {
  return decodeClassicAssignment(assignment).flatMap(({ topic, partitions }) =>
    topicPartitions(topic, partitions),
  );
}

/** Returns the id of the member to which each partition is assigned, by topic and then by partition. */
export function partitionOwners({ members }: GroupDescription): Map<string, Map<number, string>> {
  const owners = new Map<string, Map<number, string>>();
  for (const { memberId, partitions } of members) {
    for (const { topic, index } of partitions)
      owners.set(topic, (owners.get(topic) ?? new Map<number, string>()).set(index, memberId));
  }
  return owners;
}
