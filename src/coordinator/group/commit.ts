import { ErrorCode } from '../../protocol/errors.ts';
import { supportsMemberEpochs } from './commit-request.ts';
import type { Caller, GroupDecision } from './context.ts';
import type { CommitRequest } from './group.ts';
import type { Groups } from './groups.ts';
import type { OffsetRecord } from './record-types.ts';

/** Stores either all the offsets or none of them. The reply is one error code that applies to every offset. */
export function commitOffsets(
  groups: Groups,
  request: CommitRequest,
  records: readonly OffsetRecord[],
  caller: Caller,
): GroupDecision<number> {
  const { groupId, producer } = request;
  const group = groups.get(groupId);
  if (group) {
    const reply = group.validateOffsetCommit(request, records, caller);
    return reply === ErrorCode.NONE ? { records, producer, reply } : { reply };
  }
  if (request.generationIdOrMemberEpoch >= 0) {
    const isNewVersion = supportsMemberEpochs(request, caller);
    return { reply: isNewVersion ? ErrorCode.GROUP_ID_NOT_FOUND : ErrorCode.ILLEGAL_GENERATION };
  }
  // Applying an offset creates its group. A request in which every partition was rejected creates the group too.
  if (records.length === 0) groups.ensureGroupExists(groupId);
  return { records, producer, reply: ErrorCode.NONE };
}
