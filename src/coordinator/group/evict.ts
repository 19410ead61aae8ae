/**
 * Removes members at a user's request, for `ottla groups evict` and Ottla's API for tests. Kafka has no such operation.
 */
import type { GroupDecision } from './context.ts';
import type { GroupStore, MemberConnection } from './group.ts';
import type { MemberIdentity } from './member-identity.ts';

export function listDisconnectedMembers(members: readonly MemberConnection[]): MemberIdentity[] {
  return members
    .filter(({ isConnected }) => !isConnected)
    .map(({ memberId, groupInstanceId }) => ({ memberId, groupInstanceId }));
}

/**
 * Removes every member that has no open connection to its coordinator, as if it had sent LeaveGroup. This includes
 * static members, and also works under `--strict`. The reply lists the removed members.
 */
export function evictDisconnected(groups: GroupStore, groupId: string): GroupDecision<MemberIdentity[]> {
  const group = groups.get(groupId);
  if (!group) return { reply: [] };
  const evicted = listDisconnectedMembers(group.listMembers());
  // A rebalance also waits for pending members, so they are removed too. The reply does not list them.
  const pending = listDisconnectedMembers(group.listPendingMembers());
  return { ...group.leave([...evicted, ...pending], 'evicted'), reply: evicted };
}

/** Removes every member of the group, as if each had sent LeaveGroup. */
export function removeAllMembers(groups: GroupStore, groupId: string): GroupDecision<unknown> {
  const group = groups.get(groupId);
  return group && group.state !== 'Empty'
    ? group.leave(group.listMembers(), 'evicted')
    : { reply: undefined };
}
