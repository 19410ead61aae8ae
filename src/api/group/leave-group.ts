/**
 * LeaveGroup v0-5. The remaining members rebalance at once.
 *
 * Before v3 the request names one member, and the response has that member's error code. From v3 it names any number of
 * members, each gets its own error code, and a static member may be named by its instance id alone.
 *
 * `ottla groups evict` sends the reserved id `EVICT_MEMBER_ID`, which removes every member that has no connection.
 */
import { classicGroupLeave } from '../../coordinator/group/classic-requests.ts';
import { evictDisconnected } from '../../coordinator/group/evict.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { EVICT_MEMBER_ID } from '../../protocol/evict.ts';
import { LeaveGroup, type LeaveGroupResponse } from '../../protocol/messages/leave-group.ts';
import { handler } from '../handler.ts';

export const leaveGroup = handler(LeaveGroup, ({ groupId, memberId, members }, { node, version }) => {
  if (groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  const isBatch = version >= 3;
  return node.groups.run<Init<LeaveGroupResponse>>(
    groupId,
    (groups) => {
      if (members.length === 1 && members[0]?.memberId === EVICT_MEMBER_ID) {
        const eviction = evictDisconnected(groups, groupId);
        return { ...eviction, reply: { members: [...members, ...eviction.reply] } };
      }
      const leaving = isBatch ? members : [{ memberId, groupInstanceId: null }];
      const decision = classicGroupLeave(groups, groupId, leaving);
      const results = decision.reply;
      return { ...decision, reply: isBatch ? { members: results } : { errorCode: results[0]?.errorCode } };
    },
    (errorCode) => ({ errorCode }),
  );
});
