/**
 * ShareGroupDescribe v1 (KIP-932). Each group has its own error code, and a group that is named twice is described twice.
 * A group of another type gets GROUP_ID_NOT_FOUND.
 */
import { describeShareGroup } from '../../coordinator/group/share/describe.ts';
import { requireShareGroup } from '../../coordinator/group/share/group.ts';
import { decide } from '../../coordinator/group/share/state-changes.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { type DescribedGroup, ShareGroupDescribe } from '../../protocol/messages/share-group-describe.ts';
import { authorizedOperations } from '../access.ts';
import { isFeatureAvailable } from '../feature-gate.ts';
import { handler } from '../handler.ts';
import { memoizeByKey } from '../memoize.ts';
import { DISABLED, SHARE_FEATURE, toOutcome } from './support.ts';

export const shareGroupDescribe = handler(ShareGroupDescribe, async (request, context) => {
  const { node } = context;

  async function describe(groupId: string): Promise<Init<DescribedGroup>> {
    if (!isFeatureAvailable(node, SHARE_FEATURE)) return { groupId, ...DISABLED };
    if (groupId === '') return { groupId, errorCode: ErrorCode.INVALID_GROUP_ID };
    return decide({ groups: node.groups, groupId }, (groups) => ({
      reply: {
        ...describeShareGroup(requireShareGroup(groups, groupId)),
        authorizedOperations: request.includeAuthorizedOperations
          ? authorizedOperations('GROUP', groupId, context)
          : undefined,
      },
    })).catch((error: unknown) => ({ groupId, ...toOutcome(error) }));
  }

  const once = memoizeByKey<Promise<Init<DescribedGroup>>>();
  return {
    groups: await Promise.all(request.groupIds.map((groupId) => once(groupId, () => describe(groupId)))),
  };
});
