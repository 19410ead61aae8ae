/**
 * LeaveGroup v0-5. Those who stay rebalance at once.
 *
 * Before v3 it names one member, whose error is the reply's. From v3 it names any number, each with its own error,
 * and a static member may be named by its instance id alone. One reserved member id carries `ottla groups evict`.
 */
import { leaveGroup as leave } from '../../coordinator/group/classic/leave.ts';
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
      const decision = leave(groups, groupId, isBatch ? members : [{ memberId, groupInstanceId: null }]);
      const results = decision.reply;
      return { ...decision, reply: isBatch ? { members: results } : { errorCode: results[0]?.errorCode } };
    },
    (errorCode) => ({ errorCode }),
  );
});
