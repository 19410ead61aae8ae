/**
 * DescribeGroups v0-6 describes classic groups. Each group has its own error code, and a group that is named twice is
 * described twice. A group that does not exist or has another type is reported as Dead.
 *
 * v3 adds authorized operations, and v4 adds instance ids. From v6 a Dead group also gets GROUP_ID_NOT_FOUND.
 */
import { findClassicGroup } from '../../coordinator/group/classic/group.ts';
import { describeClassicGroup } from '../../coordinator/group/classic/views.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { type DescribedGroup, DescribeGroups } from '../../protocol/messages/describe-groups.ts';
import { authorizedOperations } from '../access.ts';
import { handler } from '../handler.ts';
import { memoizeByKey } from '../memoize.ts';

function unknownGroup(groupId: string, version: number): Init<DescribedGroup> {
  const dead = { groupId, groupState: 'Dead' };
  if (version < 6) return dead;
  return {
    ...dead,
    errorCode: ErrorCode.GROUP_ID_NOT_FOUND,
    errorMessage: 'There is no classic group with this id.',
  };
}

export const describeGroups = handler(DescribeGroups, async (request, context) => {
  const { node, version } = context;

  async function describe(groupId: string): Promise<Init<DescribedGroup>> {
    const described = await node.groups.run(
      groupId,
      (groups) => {
        const group = findClassicGroup(groups, groupId);
        return { reply: group ? describeClassicGroup(group) : unknownGroup(groupId, version) };
      },
      (errorCode) => ({ groupId, errorCode }),
    );
    if (described.errorCode || !request.includeAuthorizedOperations) return described;
    return { ...described, authorizedOperations: authorizedOperations('GROUP', groupId, context) };
  }

  const once = memoizeByKey<Promise<Init<DescribedGroup>>>();
  return {
    groups: await Promise.all(request.groups.map((groupId) => once(groupId, () => describe(groupId)))),
  };
});
