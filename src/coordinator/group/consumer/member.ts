/** A member of a consumer group has a record for its metadata and a record for its current assignment. */
import { readPartitionEpochs, writePartitionEpochs } from '../modern/assignment.ts';
import type { CurrentAssignment } from '../modern/member.ts';
import type { PartValues } from './records.ts';

/**
 * A member's metadata and subscription. Its topic names are sorted and distinct. Only a member that uses the classic
 * protocol has `classicMemberMetadata`.
 */
export type ConsumerGroupMember = Readonly<PartValues['member']>;

/** The metadata of a member before its first heartbeat is applied. */
export const NEW_MEMBER: ConsumerGroupMember = {
  instanceId: null,
  rackId: null,
  clientId: '',
  clientHost: '',
  subscribedTopicNames: [],
  subscribedTopicRegex: '',
  rebalanceTimeoutMs: -1,
  serverAssignor: null,
  classicMemberMetadata: null,
};

export function normalizeTopicNames(names: readonly string[]): string[] {
  return [...new Set(names)].sort();
}

export function readCurrentAssignment(value: PartValues['current']): CurrentAssignment {
  return {
    memberEpoch: value.memberEpoch,
    previousMemberEpoch: value.previousMemberEpoch,
    state: value.state,
    assigned: readPartitionEpochs(value.assignedPartitions, value.memberEpoch),
    pendingRevocation: readPartitionEpochs(value.partitionsPendingRevocation, value.memberEpoch),
  };
}

export function writeCurrentAssignment(current: CurrentAssignment): PartValues['current'] {
  return {
    memberEpoch: current.memberEpoch,
    previousMemberEpoch: current.previousMemberEpoch,
    state: current.state,
    assignedPartitions: writePartitionEpochs(current.assigned),
    partitionsPendingRevocation: writePartitionEpochs(current.pendingRevocation),
  };
}
