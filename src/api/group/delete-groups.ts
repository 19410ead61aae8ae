/**
 * DeleteGroups v0-3 deletes empty groups together with their offsets or their share state. Each group has its own error
 * code, and a group that is named twice appears once in the response.
 *
 * v3 adds an error message, which this broker leaves null.
 */
import { Lazy } from '../../host/lazy.ts';
import { DeleteGroups } from '../../protocol/messages/delete-groups.ts';
import { handler, type Node } from '../handler.ts';

const DELETE_SHARE_GROUP = new Lazy(
  async () => (await import('../share-group/delete-offsets.ts')).deleteShareGroup,
);

function deleteGroup(node: Node, groupId: string): number | Promise<number> {
  if (node.groups.stateMachineFor(groupId)?.get(groupId)?.type === 'share')
    return DELETE_SHARE_GROUP.use((deleteShareGroup) => deleteShareGroup(node, groupId));
  return node.groups.run(
    groupId,
    (groups) => groups.delete(groupId),
    (errorCode) => errorCode,
  );
}

export const deleteGroups = handler(DeleteGroups, async ({ groupsNames }, { node }) => {
  const results = [...new Set(groupsNames)].map(async (groupId) => ({
    groupId,
    errorCode: await deleteGroup(node, groupId),
  }));
  return { results: await Promise.all(results) };
});
