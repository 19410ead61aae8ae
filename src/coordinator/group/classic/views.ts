/** A classic group as its members, its describers and the log see it. */
import type { Init } from '../../../protocol/codec/schema.ts';
import type { DescribedGroup } from '../../../protocol/messages/describe-groups.ts';
import type { ClassicGroupRecord } from '../records.ts';
import type { ClassicGroup } from './group.ts';
import { type JoinReply, type Member, NO_BYTES, type SyncReply } from './member.ts';

/** Only the leader, who computes the assignment, is told of the other members. */
export function joinReply(group: ClassicGroup, member: Member): JoinReply {
  const { protocolType, protocolName, roster } = group;
  const members = member === roster.leader ? roster.members() : [];
  return {
    generationId: group.generation,
    protocolType,
    protocolName,
    leader: roster.leader?.memberId,
    memberId: member.memberId,
    members: members.map((each) => ({
      memberId: each.memberId,
      groupInstanceId: each.groupInstanceId,
      metadata: each.metadata(protocolName),
    })),
  };
}

export function syncReply({ protocolType, protocolName }: ClassicGroup, { assignment }: Member): SyncReply {
  return { protocolType, protocolName, assignment };
}

/** The protocol, and the members' metadata for it, are shown only once they are settled. */
export function description(group: ClassicGroup): Init<DescribedGroup> {
  const protocolName = group.state === 'Stable' ? group.protocolName : null;
  return {
    groupId: group.id,
    groupState: group.state,
    protocolType: group.protocolType,
    protocolData: protocolName ?? '',
    members: group.roster.members().map((member) => ({
      memberId: member.memberId,
      groupInstanceId: member.groupInstanceId,
      ...member.client,
      memberMetadata: member.metadata(protocolName),
      memberAssignment: member.assignment,
    })),
  };
}

export function groupRecord(
  group: ClassicGroup,
  assignmentOf = (member: Member): Buffer => member.assignment,
): ClassicGroupRecord {
  const value = {
    protocolType: group.protocolType,
    generation: group.generation,
    protocol: group.protocolName,
    leader: group.roster.leader?.memberId ?? null,
    currentStateTimestamp: BigInt(group.stateSinceMs),
    members: group.roster.members().map((member) => ({
      memberId: member.memberId,
      groupInstanceId: member.groupInstanceId,
      ...member.client,
      rebalanceTimeout: member.terms.rebalanceTimeoutMs,
      sessionTimeout: member.terms.sessionTimeoutMs,
      subscription: member.metadata(group.protocolName) ?? NO_BYTES,
      assignment: assignmentOf(member),
    })),
  };
  return { kind: 'classic-group', key: { group: group.id }, value };
}
