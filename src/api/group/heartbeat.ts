/**
 * Heartbeat v0-4 renews a classic member's session. The response also tells the member when a rebalance has started.
 *
 * v3 adds static members.
 */
import { classicGroupHeartbeat } from '../../coordinator/group/classic-requests.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { Heartbeat } from '../../protocol/messages/heartbeat.ts';
import { handler } from '../handler.ts';

export const heartbeat = handler(Heartbeat, (request, context) => {
  if (request.groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  return context.node.groups.run(
    request.groupId,
    (groups) => ({ reply: { errorCode: classicGroupHeartbeat(groups, request, context) } }),
    // As in Kafka, a loading coordinator accepts every heartbeat. Clients do not retry COORDINATOR_LOAD_IN_PROGRESS here.
    (errorCode) => ({
      errorCode: errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS ? ErrorCode.NONE : errorCode,
    }),
  );
});
