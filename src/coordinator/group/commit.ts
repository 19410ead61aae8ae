import { ErrorCode } from '../../protocol/errors.ts';
import type { OffsetCommitRequest } from '../../protocol/messages/offset-commit.ts';
import type { ProducerEpoch } from '../../protocol/records/control.ts';
import { coordinatorErrorCode } from '../runtime/write-errors.ts';
import type { ClassicGroup } from './classic/group.ts';
import { checkMemberCommit } from './consumer/fencing.ts';
import type { StoredGroup } from './consumer/stored.ts';
import type { Caller, GroupDecision } from './context.ts';
import type { Group, Groups } from './groups.ts';
import type { OffsetRecord } from './records.ts';

export interface Committer extends Pick<
  OffsetCommitRequest,
  'groupId' | 'generationIdOrMemberEpoch' | 'memberId' | 'groupInstanceId'
> {
  /** Set for TxnOffsetCommit, whose offsets count only once this producer's transaction commits. */
  readonly producer?: ProducerEpoch;
}

/** Before OffsetCommit v9 and TxnOffsetCommit v6, a missing group or a stale epoch passes for a wrong generation. */
function knowsEpochs({ producer }: Committer, { version }: Caller): boolean {
  return version >= (producer ? 6 : 9);
}

function needsNoMember(group: Group, request: Committer): boolean {
  const { generationIdOrMemberEpoch: generation, memberId, groupInstanceId, producer } = request;
  if (generation >= 0) return false;
  // Tools, and consumers that assign partitions by hand, commit without being members.
  if (group.state === 'Empty') return true;
  // Before v3 a transaction cannot name the member for which it commits.
  const isAnonymous = memberId === '' && groupInstanceId === null;
  return producer !== undefined && isAnonymous && (group.type === 'classic' || generation === -1);
}

function checkConsumer(
  group: StoredGroup,
  request: Committer,
  records: readonly OffsetRecord[],
  caller: Caller,
): number {
  const { generationIdOrMemberEpoch: epoch, memberId, producer } = request;
  const errorCode = checkMemberCommit(group, memberId, epoch, records);
  if (knowsEpochs(request, caller)) return errorCode;
  if (!producer && group.members.get(memberId)?.classicMemberMetadata === null)
    return ErrorCode.UNSUPPORTED_VERSION;
  return errorCode === ErrorCode.STALE_MEMBER_EPOCH ? ErrorCode.ILLEGAL_GENERATION : errorCode;
}

function checkClassic(group: ClassicGroup, request: Committer, caller: Caller): number {
  const { generationIdOrMemberEpoch: generation, producer } = request;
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
    if (needsNoMember(group, request)) return { records, producer, reply: ErrorCode.NONE };
    const reply =
      group.type === 'classic'
        ? checkClassic(group, request, caller)
        : checkConsumer(group.stored, request, records, caller);
    return reply === ErrorCode.NONE ? { records, producer, reply } : { reply };
  }
  if (request.generationIdOrMemberEpoch >= 0) {
    const saysNotFound = knowsEpochs(request, caller);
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
