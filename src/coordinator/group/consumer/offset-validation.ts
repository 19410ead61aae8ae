/** Fences the offset commits and fetches of a consumer group by member epoch. Each function returns an error code. */
import { ErrorCode } from '../../../protocol/errors.ts';
import { isTransactionWithoutMember, supportsMemberEpochs } from '../commit-request.ts';
import type { Caller } from '../context.ts';
import type { CommitRequest } from '../group.ts';
import type { CurrentAssignment } from '../modern/member.ts';
import type { OffsetRecord } from '../record-types.ts';
import type { ConsumerGroupState } from './state.ts';

/**
 * A commit can race with the heartbeat that increases its member's epoch. An older epoch is therefore accepted if the
 * member has owned every committed partition continuously since that epoch (KIP-1251).
 */
function isValidCommitEpoch(
  current: CurrentAssignment,
  epoch: number,
  records: readonly OffsetRecord[],
): boolean {
  const { memberEpoch, assigned, pendingRevocation } = current;
  const wasOwned = ({ key: { partition }, value }: OffsetRecord): boolean => {
    const topicId = value?.topicId ?? '';
    const assignedAt =
      assigned.get(topicId)?.get(partition) ?? pendingRevocation.get(topicId)?.get(partition);
    return assignedAt !== undefined && assignedAt <= epoch;
  };
  return epoch === memberEpoch || (epoch < memberEpoch && records.every(wasOwned));
}

export function validateOffsetCommit(
  group: ConsumerGroupState,
  request: CommitRequest,
  records: readonly OffsetRecord[],
  caller: Caller,
): number {
  const { generationIdOrMemberEpoch: epoch, memberId, producer } = request;
  // Admin tools, and consumers that assign their partitions manually, commit without being members.
  if (epoch < 0 && group.members.size === 0) return ErrorCode.NONE;
  if (epoch === -1 && isTransactionWithoutMember(request)) return ErrorCode.NONE;
  const member = group.members.get(memberId);
  if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
  const isClassic = member.classicMemberMetadata !== null;
  const isNewVersion = supportsMemberEpochs(request, caller);
  if (!isClassic && !isNewVersion && !producer) return ErrorCode.UNSUPPORTED_VERSION;
  if (isValidCommitEpoch(group.currentAssignment(memberId), epoch, records)) return ErrorCode.NONE;
  return isNewVersion && !isClassic ? ErrorCode.STALE_MEMBER_EPOCH : ErrorCode.ILLEGAL_GENERATION;
}

export function validateOffsetFetch(
  group: ConsumerGroupState,
  memberId: string | null,
  memberEpoch: number,
): number {
  // Admin tools fetch without a member id. Kafka returns UNKNOWN_SERVER_ERROR if such a request has an epoch.
  if (memberId === null) return memberEpoch < 0 ? ErrorCode.NONE : ErrorCode.UNKNOWN_SERVER_ERROR;
  const member = group.members.get(memberId);
  if (!member) return ErrorCode.UNKNOWN_MEMBER_ID;
  if (group.currentAssignment(memberId).memberEpoch === memberEpoch) return ErrorCode.NONE;
  return member.classicMemberMetadata ? ErrorCode.ILLEGAL_GENERATION : ErrorCode.STALE_MEMBER_EPOCH;
}
