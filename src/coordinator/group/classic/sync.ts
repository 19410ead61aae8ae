import { ErrorCode } from '../../../protocol/errors.ts';
import type { SyncGroupRequest } from '../../../protocol/messages/sync-group.ts';
import { syncConsumerGroup } from '../consumer/classic-calls.ts';
import type { Answer, Caller, Effect } from '../context.ts';
import type { Groups } from '../groups.ts';
import { coordinatorErrorCode } from '../../runtime/write-errors.ts';
import type { ClassicGroup } from './group.ts';
import { type Member, NO_BYTES, type SyncReply } from './member.ts';
import { groupRecord, syncReply } from './views.ts';

/** Nobody learns of an assignment before it is in the log. A member that the leader left out gets an empty one. */
function storeAssignment(group: ClassicGroup, { assignments, generationId }: SyncGroupRequest): Effect {
  const byMemberId = new Map(assignments.map(({ memberId, assignment }) => [memberId, assignment]));
  const assignmentOf = (member: Member): Buffer => byMemberId.get(member.memberId) ?? NO_BYTES;
  return {
    records: [groupRecord(group, assignmentOf)],
    reply: undefined,
    settled(error) {
      if (group.state !== 'CompletingRebalance' || group.generation !== generationId) return undefined;
      const members = group.roster.members();
      if (error) {
        group.context.logger.warn(
          { group: group.id, error: error.errorName },
          'Could not store an assignment',
        );
        for (const member of members) member.answerSync({ errorCode: coordinatorErrorCode(error) });
        return group.rebalance('the assignment was not stored');
      }
      group.stabilize();
      for (const member of members) {
        member.assign(assignmentOf(member), group, false);
        member.answerSync(syncReply(group, member));
      }
      return undefined;
    },
  };
}

function checkSync(
  group: ClassicGroup,
  { generationId, protocolType, protocolName }: SyncGroupRequest,
): number {
  const agrees = (claimed: string | null, actual: string | null): boolean =>
    claimed === null || actual === null || claimed === actual;
  if (generationId !== group.generation) return ErrorCode.ILLEGAL_GENERATION;
  if (!agrees(protocolType, group.protocolType) || !agrees(protocolName, group.protocolName))
    return ErrorCode.INCONSISTENT_GROUP_PROTOCOL;
  return group.state === 'PreparingRebalance' ? ErrorCode.REBALANCE_IN_PROGRESS : ErrorCode.NONE;
}

export function syncGroup(
  groups: Groups,
  request: SyncGroupRequest,
  caller: Caller,
  answer: Answer<SyncReply>,
): Effect {
  const refuse = (errorCode: number): undefined => {
    answer({ errorCode });
  };
  const group = groups.get(request.groupId);
  if (!group) return refuse(ErrorCode.UNKNOWN_MEMBER_ID);
  if (group.type === 'consumer') {
    answer(syncConsumerGroup(groups, group, request, caller));
    return undefined;
  }
  const member = group.roster.identify(request);
  if (typeof member === 'number') return refuse(member);
  member.session.seenOn(caller.peer);
  const errorCode = checkSync(group, request);
  if (errorCode === ErrorCode.REBALANCE_IN_PROGRESS) member.session.isCalledBack = true;
  if (errorCode !== ErrorCode.NONE) return refuse(errorCode);

  member.owesSync = false;
  if (group.state === 'Stable') {
    answer(syncReply(group, member));
    return undefined;
  }
  member.sync.park(answer);
  return member === group.roster.leader ? storeAssignment(group, request) : undefined;
}
