import { ErrorCode } from '../../../protocol/errors.ts';
import type { HeartbeatRequest } from '../../../protocol/messages/heartbeat.ts';
import type { Caller } from '../context.ts';
import type { ClassicGroup } from './group.ts';

/**
 * Renews the member's session, and returns the response's error code. REBALANCE_IN_PROGRESS tells the member to rejoin.
 */
export function heartbeat(group: ClassicGroup, request: HeartbeatRequest, caller: Caller): number {
  const member = group.members.validate(request);
  if (typeof member === 'number') return member;
  member.session.trackConnection(caller.peer);
  if (request.generationId !== group.generationId) return ErrorCode.ILLEGAL_GENERATION;
  member.renewSession();
  if (group.state !== 'PreparingRebalance') return ErrorCode.NONE;
  member.session.isRejoinExpected = true;
  return ErrorCode.REBALANCE_IN_PROGRESS;
}
