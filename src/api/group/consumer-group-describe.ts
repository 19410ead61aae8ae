/**
 * ConsumerGroupDescribe v0-1 (KIP-848). Each group has its own error code, and a group that is named twice is described
 * twice. A classic group gets GROUP_ID_NOT_FOUND, and clients then fall back to DescribeGroups.
 *
 * v1 adds the protocol that each member uses.
 */
import { describeConsumerGroup } from '../../coordinator/group/consumer/describe.ts';
import { consumerGroupNotFound, findConsumerGroup } from '../../coordinator/group/consumer/group.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  ConsumerGroupDescribe,
  type DescribedGroup,
} from '../../protocol/messages/consumer-group-describe.ts';
import { authorizedOperations } from '../access.ts';
import { handler } from '../handler.ts';
import { memoizeByKey } from '../memoize.ts';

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
        const group = findConsumerGroup(groups, groupId);
        if (group)
          return {
            reply: {
              ...describeConsumerGroup(group.stored, groups.context),
              authorizedOperations: operations,
            },
          };
        const { code, detail } = consumerGroupNotFound(groups, groupId);
        return { reply: { groupId, errorCode: code, errorMessage: detail } };
      },
      (errorCode) => ({ groupId, errorCode }),
    );
  }

  const once = memoizeByKey<Promise<Init<DescribedGroup>>>();
  return {
    groups: await Promise.all(request.groupIds.map((groupId) => once(groupId, () => describe(groupId)))),
  };
});
