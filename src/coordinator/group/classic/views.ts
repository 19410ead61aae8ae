/** Builds the responses and the record that show a classic group's current state. */
import type { Init } from '../../../protocol/codec/schema.ts';
import type { DescribedGroup } from '../../../protocol/messages/describe-groups.ts';
import type { JoinResponse, SyncResponse } from '../group.ts';
import type { MemberTable } from './member-table.ts';
import { type ClassicMember, NO_BYTES } from './member.ts';
import { type ClassicGroupRecord, classicRecord } from './records.ts';

export type ClassicGroupState = 'Empty' | 'PreparingRebalance' | 'CompletingRebalance' | 'Stable' | 'Dead';

export interface ClassicGroupView {
  readonly id: string;
  readonly state: ClassicGroupState;
  readonly stateTimestampMs: number;
  readonly generationId: number;
  readonly protocolType: string;
  readonly protocolName: string | null;
  readonly members: MemberTable;
}

/** Only the leader's response lists the members, because the leader computes the assignment. */
export function joinResponse(group: ClassicGroupView, member: ClassicMember): JoinResponse {
  const { generationId, protocolType, protocolName, members } = group;
  return {
    generationId,
    protocolType,
    protocolName,
    leader: members.leader?.memberId,
    memberId: member.memberId,
    members: (member === members.leader ? members.all() : []).map((each) => ({
      memberId: each.memberId,
      groupInstanceId: each.groupInstanceId,
      metadata: each.metadata(protocolName),
    })),
  };
}

export function syncResponse(
  { protocolType, protocolName }: ClassicGroupView,
  { assignment }: ClassicMember,
): SyncResponse {
  return { protocolType, protocolName, assignment };
}

/** DescribeGroups shows the protocol name and the members' metadata only while the group is Stable. */
export function describeClassicGroup(group: ClassicGroupView): Init<DescribedGroup> {
  const protocolName = group.state === 'Stable' ? group.protocolName : null;
  return {
    groupId: group.id,
    groupState: group.state,
    protocolType: group.protocolType,
    protocolData: protocolName ?? '',
    members: group.members.all().map((member) => ({
      memberId: member.memberId,
      groupInstanceId: member.groupInstanceId,
      ...member.client,
      memberMetadata: member.metadata(protocolName),
      memberAssignment: member.assignment,
    })),
  };
}

export function groupMetadataRecord(
  group: ClassicGroupView,
  getAssignment = (member: ClassicMember): Buffer => member.assignment,
): ClassicGroupRecord {
  return classicRecord(group.id, {
    protocolType: group.protocolType,
    generation: group.generationId,
    protocol: group.protocolName,
    leader: group.members.leader?.memberId ?? null,
    currentStateTimestamp: BigInt(group.stateTimestampMs),
    members: group.members.all().map((member) => ({
      memberId: member.memberId,
      groupInstanceId: member.groupInstanceId,
      ...member.client,
      rebalanceTimeout: member.settings.rebalanceTimeoutMs,
      sessionTimeout: member.settings.sessionTimeoutMs,
      subscription: member.metadata(group.protocolName) ?? NO_BYTES,
      assignment: getAssignment(member),
    })),
  });
}
