/**
 * SyncGroup v0-5. The group's leader sends the assignment. Each member's response is delayed until that assignment is
 * committed to the log.
 *
 * v3 adds static members. From v5 the request must give the protocol type and name, and both must match the group's.
 */
import { classicGroupSync } from '../../coordinator/group/classic-requests.ts';
import type { SyncResponse } from '../../coordinator/group/group.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { SyncGroup } from '../../protocol/messages/sync-group.ts';
import { handler } from '../handler.ts';

export const syncGroup = handler(SyncGroup, (request, context) => {
  if (context.version >= 5 && (request.protocolType === null || request.protocolName === null))
    return { errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL };
  if (request.groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  return context.node.groups.park<SyncResponse>(
    request.groupId,
    context.peer,
    (groups, respond) => classicGroupSync(groups, { request, caller: context, respond }),
    // As in Kafka, a loading coordinator has lost the rebalance that was under way, so the member must join again.
    (errorCode) => ({
      errorCode:
        errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS ? ErrorCode.REBALANCE_IN_PROGRESS : errorCode,
    }),
  );
});
