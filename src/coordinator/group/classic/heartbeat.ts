import { ErrorCode } from '../../../protocol/errors.ts';
import type { HeartbeatRequest } from '../../../protocol/messages/heartbeat.ts';
import { heartbeatInConsumerGroup } from '../consumer/classic-calls.ts';
import type { Caller } from '../context.ts';
import type { Groups } from '../groups.ts';

/** Renews the member's session, and gives the reply's error code. */
export function heartbeat(groups: Groups, request: HeartbeatRequest, caller: Caller): number {
  const group = groups.get(request.groupId);
  if (!group) return ErrorCode.UNKNOWN_MEMBER_ID;
  if (group.type === 'consumer') return heartbeatInConsumerGroup(group, request, caller);
  const member = group.roster.identify(request);
  if (typeof member === 'number') return member;
  member.session.seenOn(caller.peer);
  if (request.generationId !== group.generation) return ErrorCode.ILLEGAL_GENERATION;
  member.renewSession();
  if (group.state !== 'PreparingRebalance') return ErrorCode.NONE;
  member.session.isCalledBack = true;
  return ErrorCode.REBALANCE_IN_PROGRESS;
}
