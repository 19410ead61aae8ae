/** Fences the offset commits and fetches of a group by member epoch. Each function returns an error code. */
import { ErrorCode } from '../../../protocol/errors.ts';
import { isTransactionWithoutMember, supportsMemberEpochs } from '../commit-request.ts';
import type { Caller } from '../context.ts';
import type { CommitRequest } from '../group.ts';
import type { CurrentAssignment } from './member.ts';
import type { OffsetRecord } from '../record-types.ts';
import type { ModernGroupState } from './state.ts';

/** Returns the key under which a current assignment holds the partition of this offset. */
type AssignmentKey = (record: OffsetRecord) => string;

/**
 * A commit can race with the heartbeat that increases its member's epoch. An older epoch is therefore accepted if the
 * member has owned every committed partition continuously since that epoch (KIP-1251).
 */
function isValidCommitEpoch(
  current: CurrentAssignment,
  epoch: number,
  records: readonly OffsetRecord[],
  keyOf: AssignmentKey,
): boolean {
  const { memberEpoch, assigned, pendingRevocation } = current;
  const wasOwned = (record: OffsetRecord): boolean => {
    const [key, { partition }] = [keyOf(record), record.key];
    const assignedAt = assigned.get(key)?.get(partition) ?? pendingRevocation.get(key)?.get(partition);
    return assignedAt !== undefined && assignedAt <= epoch;
  };
  return epoch === memberEpoch || (epoch < memberEpoch && records.every(wasOwned));
}

/** `isClassic` is true if the sender is a member that uses the classic protocol. */
export function validateOffsetCommit(
  group: ModernGroupState,
  request: CommitRequest,
  records: readonly OffsetRecord[],
  caller: Caller,
  isClassic: boolean,
  keyOf: AssignmentKey,
): number {
  const { generationIdOrMemberEpoch: epoch, memberId, producer } = request;
  // Admin tools, and consumers that assign their partitions manually, commit without being members.
  if (epoch < 0 && group.members.size === 0) return ErrorCode.NONE;
  if (epoch === -1 && isTransactionWithoutMember(request)) return ErrorCode.NONE;
  if (!group.members.has(memberId)) return ErrorCode.UNKNOWN_MEMBER_ID;
  const isNewVersion = supportsMemberEpochs(request, caller);
  if (!isClassic && !isNewVersion && !producer) return ErrorCode.UNSUPPORTED_VERSION;
  if (isValidCommitEpoch(group.currentAssignment(memberId), epoch, records, keyOf)) return ErrorCode.NONE;
  return isNewVersion && !isClassic ? ErrorCode.STALE_MEMBER_EPOCH : ErrorCode.ILLEGAL_GENERATION;
}

export function validateOffsetFetch(
  group: ModernGroupState,
  memberId: string | null,
  memberEpoch: number,
  isClassic: boolean,
): number {
  // Admin tools fetch without a member id. Kafka returns UNKNOWN_SERVER_ERROR if such a request has an epoch.
  if (memberId === null) return memberEpoch < 0 ? ErrorCode.NONE : ErrorCode.UNKNOWN_SERVER_ERROR;
  if (!group.members.has(memberId)) return ErrorCode.UNKNOWN_MEMBER_ID;
  if (group.currentAssignment(memberId).memberEpoch === memberEpoch) return ErrorCode.NONE;
  return isClassic ? ErrorCode.ILLEGAL_GENERATION : ErrorCode.STALE_MEMBER_EPOCH;
}
