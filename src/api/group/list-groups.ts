/**
 * ListGroups v0-5 lists the groups that this broker coordinates.
 *
 * v4 adds a filter by state, and v5 a filter by type. Both ignore letter case. An empty filter matches every group, and
 * an unknown name matches none.
 */
import { ErrorCode } from '../../protocol/errors.ts';
import { type ListedGroup, ListGroups } from '../../protocol/messages/list-groups.ts';
import { handler } from '../handler.ts';

function nameFilter(names: readonly string[]): (name: string) => boolean {
  const wanted = new Set(names.map((name) => name.toLowerCase()));
  return (name) => wanted.size === 0 || wanted.has(name.toLowerCase());
}

/** Kafka's filter knows a Streams group's state NotReady only by this name. */
const filterName = (state: string): string => (state === 'NotReady' ? 'not_ready' : state);

export const listGroups = handler(ListGroups, async ({ statesFilter, typesFilter }, { node }) => {
  const matchesState = nameFilter(statesFilter.map((state) => state.trim()));
  const matchesType = nameFilter(typesFilter);
  const results = await node.groups.runOnAll<ListedGroup[] | number>(
    (groups) => ({
      reply: groups
        .all()
        .map(({ id, protocolType, state, type }) => ({
          groupId: id,
          protocolType,
          groupState: state,
          groupType: type,
        }))
        .filter(
          ({ groupState, groupType }) => matchesState(filterName(groupState)) && matchesType(groupType),
        ),
    }),
    // If this broker no longer leads a partition of `__consumer_offsets`, the new leader lists the groups in it.
    (errorCode) => (errorCode === ErrorCode.NOT_COORDINATOR ? [] : errorCode),
  );
  const errorCode = results.find((result) => typeof result === 'number');
  return errorCode
    ? { errorCode }
    : { groups: results.filter((result) => typeof result !== 'number').flat() };
});
