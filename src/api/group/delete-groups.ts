/**
 * DeleteGroups v0-3. An empty group goes with all its offsets. Groups fail independently, and one that is named
 * twice is answered once.
 *
 * v3 has room for a message, which stays null.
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
