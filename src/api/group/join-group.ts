/**
 * JoinGroup v0-9. The call is held until every member has joined, or the rebalance timeout passes.
 *
 * v0 has no rebalance timeout, so the session timeout serves as one. From v4 a new dynamic member is first sent back
 * with an id (MEMBER_ID_REQUIRED). v5 adds static members. From v7 a missing protocol name is null, not empty.
 * From v9 a static leader that returns is told to skip the assignment; before, it is shown its old id as the leader.
 */
import { joinGroup as join } from '../../coordinator/group/classic/join.ts';
import type { JoinReply } from '../../coordinator/group/classic/member.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { JoinGroup, type JoinGroupRequest } from '../../protocol/messages/join-group.ts';
import { type Context, handler } from '../handler.ts';

function joinOrRefuse(request: JoinGroupRequest, context: Context): JoinReply | Promise<JoinReply> {
  const { config, groups } = context.node;
  const { groupId, memberId, sessionTimeoutMs } = request;
  if (groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID, memberId };
  if (
    sessionTimeoutMs < config.get('group.min.session.timeout.ms') ||
    sessionTimeoutMs > config.get('group.max.session.timeout.ms')
  )
    return { errorCode: ErrorCode.INVALID_SESSION_TIMEOUT, memberId };

  return groups.park<JoinReply>(
    groupId,
    context.peer,
    (machine, answer) => join(machine, { request, caller: context, answer }),
    (errorCode) => ({ errorCode }),
  );
}

export const joinGroup = handler(JoinGroup, async (request, context) => {
  const rebalanceTimeoutMs = context.version === 0 ? request.sessionTimeoutMs : request.rebalanceTimeoutMs;
  const reply = await joinOrRefuse({ ...request, rebalanceTimeoutMs }, context);
  return { ...reply, protocolName: reply.protocolName || null };
});
