/** Who may commit and fetch a consumer group's offsets. Each check gives an error code. */
import { ErrorCode } from '../../../protocol/errors.ts';
import type { OffsetRecord } from '../records.ts';
import type { Subscription } from './member.ts';
import type { StoredGroup } from './stored.ts';

const wrongEpoch = (member: Subscription): number =>
  member.classicMemberMetadata ? ErrorCode.ILLEGAL_GENERATION : ErrorCode.STALE_MEMBER_EPOCH;

/**
 * A commit may cross the heartbeat that raises its member's epoch. So an earlier epoch passes, for partitions that
 * the member has held without a break since then.
 */
export function checkMemberCommit(
  group: StoredGroup,
  memberId: string,
  memberEpoch: number,
  records: readonly OffsetRecord[],
): number {
  const member = group.members.get(memberId);
  if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
  const { epoch, assigned, revoking } = group.progressOf(memberId);
  const wasHeld = ({ key: { partition }, value }: OffsetRecord): boolean => {
    const topicId = value?.topicId ?? '';
    const since = assigned.get(topicId)?.get(partition) ?? revoking.get(topicId)?.get(partition);
    return since !== undefined && since <= memberEpoch;
  };
  const isAllowed = memberEpoch === epoch || (memberEpoch < epoch && records.every(wasHeld));
  return isAllowed ? ErrorCode.NONE : wrongEpoch(member);
}

/** Tools fetch without being members. */
export function checkFetch(group: StoredGroup, memberId: string | null, memberEpoch: number): number {
  // Kafka has no better code for an epoch without a member.
  if (memberId === null) return memberEpoch < 0 ? ErrorCode.NONE : ErrorCode.UNKNOWN_SERVER_ERROR;
  const member = group.members.get(memberId);
  if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
  return group.progressOf(memberId).epoch === memberEpoch ? ErrorCode.NONE : wrongEpoch(member);
}
