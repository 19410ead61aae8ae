/**
 * DescribeGroups v0-6. Groups fail independently, and one that is named twice is described twice.
 *
 * A group that is unknown, or not a classic one, is Dead, and from v6 also GROUP_ID_NOT_FOUND.
 * v3 adds authorized operations, v4 instance ids.
 */
import { description } from '../../coordinator/group/classic/views.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { type DescribedGroup, DescribeGroups } from '../../protocol/messages/describe-groups.ts';
import { authorizedOperations } from '../access.ts';
import { handler } from '../handler.ts';
import { onceEach } from '../once-each.ts';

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
        const group = groups.get(groupId);
        return { reply: group?.type === 'classic' ? description(group) : unknownGroup(groupId, version) };
      },
      (errorCode) => ({ groupId, errorCode }),
    );
    if (described.errorCode || !request.includeAuthorizedOperations) return described;
    return { ...described, authorizedOperations: authorizedOperations('GROUP', groupId, context) };
  }

  const once = onceEach<Promise<Init<DescribedGroup>>>();
  return {
    groups: await Promise.all(request.groups.map((groupId) => once(groupId, () => describe(groupId)))),
  };
});
