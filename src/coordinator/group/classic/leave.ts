import { ErrorCode } from '../../../protocol/errors.ts';
import type { MemberResponse } from '../../../protocol/messages/leave-group.ts';
import { leaveConsumerGroup } from '../consumer/classic-calls.ts';
import type { GroupDecision } from '../context.ts';
import type { Groups } from '../groups.ts';
import type { Identity } from './member.ts';
import type { Roster } from './roster.ts';

function remove(roster: Roster, identity: Identity): number {
  if (roster.removePending(identity.memberId)) return ErrorCode.NONE;
  // An operator removes a static member by its instance id alone.
  const member =
    identity.memberId === ''
      ? (roster.staticMember(identity.groupInstanceId) ?? ErrorCode.UNKNOWN_MEMBER_ID)
      : roster.identify(identity);
  if (typeof member === 'number') return member;
  roster.remove(member);
  return ErrorCode.NONE;
}

/** Members leave or fail one by one, and those who stay rebalance once. */
export function leaveGroup(
  groups: Groups,
  groupId: string,
  leavers: readonly Identity[],
): GroupDecision<MemberResponse[]> {
  const group = groups.get(groupId);
  if (group?.type === 'consumer') return leaveConsumerGroup(groups, group, leavers);
  const reply = leavers.map((leaver) => ({
    memberId: leaver.memberId,
    groupInstanceId: leaver.groupInstanceId,
    errorCode: group ? remove(group.roster, leaver) : ErrorCode.UNKNOWN_MEMBER_ID,
  }));
  const anyLeft = reply.some(({ errorCode }) => errorCode === ErrorCode.NONE);
  if (!group || !anyLeft || group.state === 'Empty') return { reply };
  return { ...group.rebalance('a member left'), reply };
}
