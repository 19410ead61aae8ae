/**
 * StreamsGroupDescribe v0-1 (KIP-1071). Each group has its own error code, and a group that is named twice is described
 * twice.
 *
 * v1 adds the assignor's name, and the topology's description (KIP-1331), which only a Kafka with a plugin stores.
 */
import { describeStreamsGroup } from '../../coordinator/group/streams/describe.ts';
import { findStreamsGroup, streamsGroupNotFound } from '../../coordinator/group/streams/group.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { type DescribedGroup, StreamsGroupDescribe } from '../../protocol/messages/streams-group-describe.ts';
import { authorizedOperations } from '../access.ts';
import { handler } from '../handler.ts';
import { memoizeByKey } from '../memoize.ts';
import { areStreamsGroupsEnabled } from './feature.ts';

const DescriptionStatus = { NOT_REQUESTED: 0, NOT_STORED: 1 } as const;

export const streamsGroupDescribe = handler(StreamsGroupDescribe, async (request, context) => {
  const { node } = context;
  const isEnabled = areStreamsGroupsEnabled(node);

  async function describe(groupId: string): Promise<Init<DescribedGroup>> {
    if (!isEnabled) return { groupId, errorCode: ErrorCode.UNSUPPORTED_VERSION };
    if (groupId === '') return { groupId, errorCode: ErrorCode.INVALID_GROUP_ID };
    const described = await node.groups.run<Init<DescribedGroup>>(
      groupId,
      (groups) => {
        const group = findStreamsGroup(groups, groupId);
        if (group) return { reply: describeStreamsGroup(group) };
        const { code, detail } = streamsGroupNotFound(groups, groupId);
        return { reply: { groupId, errorCode: code, errorMessage: detail } };
      },
      (errorCode) => ({ groupId, errorCode }),
    );
    if (described.errorCode) return described;
    return {
      ...described,
      authorizedOperations: request.includeAuthorizedOperations
        ? authorizedOperations('GROUP', groupId, context)
        : undefined,
      topologyDescriptionStatus:
        DescriptionStatus[request.includeTopologyDescription ? 'NOT_STORED' : 'NOT_REQUESTED'],
    };
  }

  const once = memoizeByKey<Promise<Init<DescribedGroup>>>();
  return {
    groups: await Promise.all(request.groupIds.map((groupId) => once(groupId, () => describe(groupId)))),
  };
});
