/**
 * JoinGroup v0-9. The response is delayed until every member has joined or the rebalance timeout passes.
 *
 * v0 has no rebalance timeout, so the session timeout is used instead. From v4 a new dynamic member first gets
 * MEMBER_ID_REQUIRED with its member id (KIP-394). v5 adds static members (KIP-345). From v7 a missing protocol name is
 * null instead of empty. From v9 a static leader that restarts is told to skip the assignment (KIP-814). Older versions
 * give it its previous member id as the leader's id, so that it acts as a follower.
 */
import { classicGroupJoin } from '../../coordinator/group/classic-requests.ts';
import type { JoinResponse } from '../../coordinator/group/group.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { JoinGroup, type JoinGroupRequest } from '../../protocol/messages/join-group.ts';
import { type Context, handler } from '../handler.ts';

function validateAndJoin(request: JoinGroupRequest, context: Context): JoinResponse | Promise<JoinResponse> {
  const { config, groups } = context.node;
  const { groupId, memberId, sessionTimeoutMs } = request;
  if (groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID, memberId };
  if (
    sessionTimeoutMs < config.get('group.min.session.timeout.ms') ||
    sessionTimeoutMs > config.get('group.max.session.timeout.ms')
  )
    return { errorCode: ErrorCode.INVALID_SESSION_TIMEOUT, memberId };

  return groups.park<JoinResponse>(
    groupId,
    context.peer,
    (machine, respond) => classicGroupJoin(machine, { request, caller: context, respond }),
    (errorCode) => ({ errorCode }),
  );
}

export const joinGroup = handler(JoinGroup, async (request, context) => {
  const rebalanceTimeoutMs = context.version === 0 ? request.sessionTimeoutMs : request.rebalanceTimeoutMs;
  const response = await validateAndJoin({ ...request, rebalanceTimeoutMs }, context);
  return { ...response, protocolName: response.protocolName || null };
});
