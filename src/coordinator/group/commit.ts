import { ErrorCode } from '../../protocol/errors.ts';
import type { OffsetCommitRequest } from '../../protocol/messages/offset-commit.ts';
import type { ProducerEpoch } from '../../protocol/records/control.ts';
import type { ClassicGroup } from './classic/group.ts';
import type { Caller, GroupDecision } from './context.ts';
import type { Groups } from './groups.ts';
import type { OffsetRecord } from './records.ts';
import { coordinatorErrorCode } from '../write-errors.ts';

export interface Committer extends Pick<
  OffsetCommitRequest,
  'groupId' | 'generationIdOrMemberEpoch' | 'memberId' | 'groupInstanceId'
> {
  /** Set for TxnOffsetCommit, whose offsets count only once this producer's transaction commits. */
  readonly producer?: ProducerEpoch;
}

/** From these versions on, a missing group is not passed off as a wrong generation. */
const FIRST_VERSION_WITH_NOT_FOUND = { plain: 9, transactional: 6 };

function checkCommitter(group: ClassicGroup, request: Committer, caller: Caller): number {
  const { generationIdOrMemberEpoch: generation, memberId, groupInstanceId, producer } = request;
  // Tools, and consumers that assign partitions by hand, commit without being members.
  if (generation < 0 && group.state === 'Empty') return ErrorCode.NONE;
  // Before v3 a transaction cannot name the member for which it commits.
  if (producer && generation < 0 && memberId === '' && groupInstanceId === null) return ErrorCode.NONE;
  const member = group.roster.identify(request);
  if (typeof member === 'number') return member;
  // A producer's connection says nothing of the member's life.
  if (!producer) member.session.seenOn(caller.peer);
  if (generation !== group.generation) return ErrorCode.ILLEGAL_GENERATION;
  if (producer) return ErrorCode.NONE;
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
  const { producer } = request;
  const group = groups.get(request.groupId);
  if (group) {
    const reply = checkCommitter(group, request, caller);
    return reply === ErrorCode.NONE ? { records, producer, reply } : { reply };
  }
  if (request.generationIdOrMemberEpoch >= 0) {
    const saysNotFound = caller.version >= FIRST_VERSION_WITH_NOT_FOUND[producer ? 'transactional' : 'plain'];
    return { reply: saysNotFound ? ErrorCode.GROUP_ID_NOT_FOUND : ErrorCode.ILLEGAL_GENERATION };
  }
  groups.create(request.groupId);
  return {
    records,
    producer,
    reply: ErrorCode.NONE,
    settled(error) {
      if (error) groups.dropIfUnwritten(request.groupId, coordinatorErrorCode(error));
      return undefined;
    },
  };
}
