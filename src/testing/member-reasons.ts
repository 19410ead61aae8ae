/** The clauses of a timeout that say what has happened to a group's members, and whom a rebalance waits for. */
import type { Timelines } from '../activity/groups/timelines.ts';
import { describeAwaited, describeCauses } from '../activity/groups/wording.ts';
import type { View } from '../cluster/view.ts';

/** Returns the causes of the group's latest rebalance, worded to continue a clause, or '' if they are not known. */
export function becauseOfLastRebalance(groupId: string, timelines: Timelines): string {
  const last = timelines.rebalances(groupId).at(-1);
  return last && last.outcome !== 'interrupted' ? `, because ${describeCauses(last)}` : '';
}

/** Returns the members that a rebalance waits for, as a further clause, or '' if there are none. */
export function waitsFor(groupId: string, view: View): string {
  const awaited = describeAwaited(view.stateMachineFor(groupId)?.get(groupId)?.memberStatuses() ?? []);
  return awaited ? `; it waits for ${awaited}` : '';
}

export function disconnectedMemberIds(groupId: string, view: View): Set<string> {
  const members = view.stateMachineFor(groupId)?.get(groupId)?.listMembers() ?? [];
  return new Set(members.flatMap(({ memberId, isConnected }) => (isConnected ? [] : memberId)));
}
