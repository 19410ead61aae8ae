import type { Caller } from './context.ts';
import type { CommitRequest } from './group.ts';

/**
 * Returns true from OffsetCommit v9 and TxnOffsetCommit v6 on. Older versions get ILLEGAL_GENERATION in place of
 * GROUP_ID_NOT_FOUND and STALE_MEMBER_EPOCH.
 */
export function supportsMemberEpochs({ producer }: CommitRequest, { version }: Caller): boolean {
  return version >= (producer ? 6 : 9);
}

/** Returns true for a TxnOffsetCommit that names no member. Versions before v3 cannot name one (KIP-447). */
export function isTransactionWithoutMember({ producer, memberId, groupInstanceId }: CommitRequest): boolean {
  return producer !== undefined && memberId === '' && groupInstanceId === null;
}
