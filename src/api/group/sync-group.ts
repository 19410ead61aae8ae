/**
 * SyncGroup v0-5. The leader brings the assignment, and each member's call is held until that is in the log.
 *
 * v3 adds static members. v5 must name the protocol and its type, and they must be the group's.
 */
import type { SyncReply } from '../../coordinator/group/classic/member.ts';
import { syncGroup as sync } from '../../coordinator/group/classic/sync.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { SyncGroup } from '../../protocol/messages/sync-group.ts';
import { handler } from '../handler.ts';

export const syncGroup = handler(SyncGroup, (request, context) => {
  if (context.version >= 5 && (request.protocolType === null || request.protocolName === null))
    return { errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL };
  if (request.groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  return context.node.groups.park<SyncReply>(
    request.groupId,
    context.peer,
    (groups, answer) => sync(groups, request, context, answer),
    (errorCode) => ({ errorCode }),
  );
});
