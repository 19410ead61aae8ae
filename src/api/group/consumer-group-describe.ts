/**
 * ConsumerGroupDescribe v0-1. Groups fail independently, and one that is named twice is described twice. A classic
 * group is GROUP_ID_NOT_FOUND, upon which clients ask DescribeGroups.
 *
 * v1 tells each member's protocol.
 */
import { notAConsumerGroup } from '../../coordinator/group/consumer/heartbeat.ts';
import { description } from '../../coordinator/group/consumer/views.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  ConsumerGroupDescribe,
  type DescribedGroup,
} from '../../protocol/messages/consumer-group-describe.ts';
import { authorizedOperations } from '../access.ts';
import { handler } from '../handler.ts';
import { onceEach } from '../once-each.ts';

export const consumerGroupDescribe = handler(ConsumerGroupDescribe, async (request, context) => {
  const { node } = context;

  async function describe(groupId: string): Promise<Init<DescribedGroup>> {
    if (!node.groups.settings.isEnabled) return { groupId, errorCode: ErrorCode.UNSUPPORTED_VERSION };
    if (groupId === '') return { groupId, errorCode: ErrorCode.INVALID_GROUP_ID };
    const operations = request.includeAuthorizedOperations
      ? authorizedOperations('GROUP', groupId, context)
      : undefined;
    return node.groups.run<Init<DescribedGroup>>(
      groupId,
      (groups) => {
        const group = groups.consumerGroup(groupId);
        if (group)
          return {
            reply: { ...description(group.stored, groups.context), authorizedOperations: operations },
          };
        const { code, detail } = notAConsumerGroup(groups, groupId);
        return { reply: { groupId, errorCode: code, errorMessage: detail } };
      },
      (errorCode) => ({ groupId, errorCode }),
    );
  }

  const once = onceEach<Promise<Init<DescribedGroup>>>();
  return {
    groups: await Promise.all(request.groupIds.map((groupId) => once(groupId, () => describe(groupId)))),
  };
});
