import { ErrorCode } from '../../protocol/errors.ts';
import type { OffsetCommitRequest } from '../../protocol/messages/offset-commit.ts';
import type { ClassicGroup } from './classic/group.ts';
import type { Caller, GroupDecision } from './context.ts';
import type { Groups } from './groups.ts';
import type { OffsetRecord } from './records.ts';
import { coordinatorErrorCode } from './write-errors.ts';

type Committer = Pick<
  OffsetCommitRequest,
  'groupId' | 'generationIdOrMemberEpoch' | 'memberId' | 'groupInstanceId'
>;

/** From this version of OffsetCommit on, a missing group is not passed off as a wrong generation. */
const FIRST_VERSION_WITH_NOT_FOUND = 9;

function checkCommitter(group: ClassicGroup, request: Committer, caller: Caller): number {
  const generation = request.generationIdOrMemberEpoch;
  // Tools, and consumers that assign partitions by hand, commit without being members.
  if (generation < 0 && group.state === 'Empty') return ErrorCode.NONE;
  const member = group.roster.identify(request);
  if (typeof member === 'number') return member;
  member.session.seenOn(caller.peer);
  if (generation !== group.generation) return ErrorCode.ILLEGAL_GENERATION;
  // It has the new generation, but cannot know yet which partitions are its own.
  if (group.state === 'CompletingRebalance') return ErrorCode.REBALANCE_IN_PROGRESS;
  member.renewSession();
  return ErrorCode.NONE;
}

/** Stores all the offsets or none, and replies with the error code that they share. */
export function commitOffsets(
  groups: Groups,
  request: Committer,
  records: readonly OffsetRecord[],
  caller: Caller,
): GroupDecision<number> {
  const group = groups.get(request.groupId);
  if (group) {
    const reply = checkCommitter(group, request, caller);
    return reply === ErrorCode.NONE ? { records, reply } : { reply };
  }
  if (request.generationIdOrMemberEpoch >= 0) {
    const saysNotFound = caller.version >= FIRST_VERSION_WITH_NOT_FOUND;
    return { reply: saysNotFound ? ErrorCode.GROUP_ID_NOT_FOUND : ErrorCode.ILLEGAL_GENERATION };
  }
  groups.create(request.groupId);
  return {
    records,
    reply: ErrorCode.NONE,
    settled(error) {
      if (error) groups.dropIfUnwritten(request.groupId, coordinatorErrorCode(error));
      return undefined;
    },
  };
}
