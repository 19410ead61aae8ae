/**
 * DeleteGroups v0-3 deletes empty groups together with their offsets. Each group has its own error code, and a group
 * that is named twice appears once in the response.
 *
 * v3 adds an error message, which this broker leaves null.
 */
import { DeleteGroups } from '../../protocol/messages/delete-groups.ts';
import { handler } from '../handler.ts';

export const deleteGroups = handler(DeleteGroups, async ({ groupsNames }, { node }) => {
  const results = [...new Set(groupsNames)].map(async (groupId) => ({
    groupId,
    errorCode: await node.groups.run(
      groupId,
      (groups) => groups.delete(groupId),
      (errorCode) => errorCode,
    ),
  }));
  return { results: await Promise.all(results) };
});
