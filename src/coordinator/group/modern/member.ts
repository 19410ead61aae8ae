import type { CausingMember, RebalanceCause } from '../events.ts';
import { NO_PARTITIONS, type PartitionEpochs } from './assignment.ts';

/** A heartbeat with this member epoch joins the group. */
export const JOIN_GROUP_MEMBER_EPOCH = 0;
/** A heartbeat with this member epoch leaves the group. */
export const LEAVE_GROUP_MEMBER_EPOCH = -1;
/**
 * A static member leaves with this epoch when it will restart. The group keeps its assignment until its session ends.
 */
export const LEAVE_GROUP_STATIC_MEMBER_EPOCH = -2;

/** The metadata that a member has in every group type that uses member epochs. */
export interface ModernMember {
  readonly clientId: string;
  /** Only a static member has an instance id. */
  readonly instanceId: string | null;
}

/** A member to remove from its group, and the reason. */
export interface Removal extends RebalanceCause {
  readonly member: CausingMember;
}

/** The states of a member's reconciliation, with the numbers that Kafka stores. */
export const MemberState = {
  STABLE: 0,
  /** The member must revoke partitions. It keeps its epoch until it reports that it has done so. */
  UNREVOKED_PARTITIONS: 1,
  /** The member has the new epoch, and waits for partitions that other members have not revoked yet. */
  UNRELEASED_PARTITIONS: 2,
} as const;

/** The partitions that a member owns now. Reconciliation moves this towards the member's target assignment. */
export interface CurrentAssignment {
  readonly memberEpoch: number;
  readonly previousMemberEpoch: number;
  /** The state is a `MemberState`, unless a later release of Kafka has stored a state that is unknown here. */
  readonly state: number;
  readonly assigned: PartitionEpochs;
  readonly pendingRevocation: PartitionEpochs;
}

export const NEW_MEMBER_ASSIGNMENT: CurrentAssignment = {
  memberEpoch: JOIN_GROUP_MEMBER_EPOCH,
  previousMemberEpoch: -1,
  state: MemberState.STABLE,
  assigned: NO_PARTITIONS,
  pendingRevocation: NO_PARTITIONS,
};
