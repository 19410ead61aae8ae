/**
 * Routes the classic protocol's requests by the type of their group. A consumer group also serves these requests,
 * so that an application can change protocols without downtime (KIP-848).
 */
import { ErrorCode } from '../../protocol/errors.ts';
import type { HeartbeatRequest } from '../../protocol/messages/heartbeat.ts';
import type { MemberResponse } from '../../protocol/messages/leave-group.ts';
import { createGroupAndJoin } from './classic/join.ts';
import type { Caller, OptionalDecision, GroupDecision } from './context.ts';
import { groupTypeByName } from './group-types.ts';
import type { GroupStore, JoinCall, LeavingMember, SyncCall } from './group.ts';

export function classicGroupJoin(groups: GroupStore, call: JoinCall): OptionalDecision {
  const group = groups.get(call.request.groupId);
  if (!group) return createGroupAndJoin(groups, call);
  const { classicProtocol, becomesClassicWhenEmpty } = groupTypeByName(group.type);
  if (classicProtocol) return classicProtocol.join(group, call);
  if (becomesClassicWhenEmpty && group.state === 'Empty') return createGroupAndJoin(groups, call);
  call.respond({ errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL });
  return undefined;
}

export function classicGroupSync(groups: GroupStore, call: SyncCall): OptionalDecision {
  const group = groups.get(call.request.groupId);
  const protocol = group && groupTypeByName(group.type).classicProtocol;
  if (protocol) return protocol.sync(group, call);
  call.respond({ errorCode: ErrorCode.UNKNOWN_MEMBER_ID });
  return undefined;
}

/** Returns the response's error code. */
export function classicGroupHeartbeat(groups: GroupStore, request: HeartbeatRequest, caller: Caller): number {
  const group = groups.get(request.groupId);
  const protocol = group && groupTypeByName(group.type).classicProtocol;
  return protocol ? protocol.heartbeat(group, request, caller) : ErrorCode.UNKNOWN_MEMBER_ID;
}

export function classicGroupLeave(
  groups: GroupStore,
  groupId: string,
  members: readonly LeavingMember[],
): GroupDecision<MemberResponse[]> {
  const group = groups.get(groupId);
  if (group && groupTypeByName(group.type).classicProtocol) return group.leave(members, 'left');
  const errorCode = ErrorCode.UNKNOWN_MEMBER_ID;
  return {
    reply: members.map(({ memberId, groupInstanceId }) => ({ memberId, groupInstanceId, errorCode })),
  };
}
