/**
 * Heartbeat v0-4. It renews a member's session, and is how the member learns of a rebalance.
 *
 * v3 adds static members.
 */
import { heartbeat as renew } from '../../coordinator/group/classic/heartbeat.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { Heartbeat } from '../../protocol/messages/heartbeat.ts';
import { handler } from '../handler.ts';

export const heartbeat = handler(Heartbeat, (request, context) => {
  if (request.groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  return context.node.groups.run(
    request.groupId,
    (groups) => ({ reply: { errorCode: renew(groups, request, context) } }),
    (errorCode) => ({ errorCode }),
  );
});
