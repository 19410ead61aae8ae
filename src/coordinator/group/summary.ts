/** Read-only views of a group of any type, for code outside the coordinator. */
import { listDisconnectedMembers } from './evict.ts';
import type { GroupStore, GroupSummary } from './group.ts';

export function summarizeGroup(groups: GroupStore, groupId: string): GroupSummary | undefined {
  return groups.get(groupId)?.summarize();
}

export function countDisconnectedMembers(groups: GroupStore, groupId: string): number {
  return listDisconnectedMembers(groups.get(groupId)?.listMembers() ?? []).length;
}
