/**
 * ListGroups v0-5. It lists the groups that this node coordinates.
 *
 * v4 filters by state and v5 by type. Both filters ignore letter case, an empty one lets all through, and an
 * unknown name matches nothing.
 */
import { ErrorCode } from '../../protocol/errors.ts';
import { type ListedGroup, ListGroups } from '../../protocol/messages/list-groups.ts';
import { handler } from '../handler.ts';

function filter(names: readonly string[]): (name: string) => boolean {
  const wanted = new Set(names.map((name) => name.toLowerCase()));
  return (name) => wanted.size === 0 || wanted.has(name.toLowerCase());
}

export const listGroups = handler(ListGroups, async ({ statesFilter, typesFilter }, { node }) => {
  const wantsState = filter(statesFilter.map((state) => state.trim()));
  const wantsType = filter(typesFilter);
  const parts = await node.groups.runOnAll<ListedGroup[] | number>(
    (groups) => ({
      reply: groups
        .all()
        .map(({ id, protocolType, state, type }) => ({
          groupId: id,
          protocolType,
          groupState: state,
          groupType: type,
        }))
        .filter(({ groupState, groupType }) => wantsState(groupState) && wantsType(groupType)),
    }),
    // The groups of a partition that has moved are its new leader's to list.
    (errorCode) => (errorCode === ErrorCode.NOT_COORDINATOR ? [] : errorCode),
  );
  const errorCode = parts.find((part) => typeof part === 'number');
  return errorCode ? { errorCode } : { groups: parts.filter((part) => typeof part !== 'number').flat() };
});
