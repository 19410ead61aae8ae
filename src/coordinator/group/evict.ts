import type { Identity } from './classic/member.ts';
import { leaveGroup } from './classic/leave.ts';
import { removeMembers } from './consumer/leave.ts';
import type { GroupDecision } from './context.ts';
import type { Group, Groups } from './groups.ts';

/** The members, static ones too, that have no open connection to their coordinator. */
export function disconnectedMembers(group: Group): Identity[] {
  if (group.type === 'consumer') {
    return [...group.stored.members]
      .filter(([memberId]) => !group.presence(memberId)?.session.isConnected)
      .map(([memberId, { instanceId }]) => ({ memberId, groupInstanceId: instanceId }));
  }
  return group.roster
    .members()
    .filter(({ session }) => !session.isConnected)
    .map(({ memberId, groupInstanceId }) => ({ memberId, groupInstanceId }));
}

/** Ends their sessions, as if they had left, and replies with who they were. This works in both profiles. */
export function evictDisconnected(groups: Groups, groupId: string): GroupDecision<Identity[]> {
  const group = groups.get(groupId);
  if (!group) return { reply: [] };
  const evicted = disconnectedMembers(group);
  // A member id that was handed out and never used holds up a rebalance too.
  const pending = [...(group.type === 'classic' ? group.roster.pending : [])]
    .filter(([, session]) => !session.isConnected)
    .map(([memberId]) => ({ memberId, groupInstanceId: null }));
  const decision = leaveGroup(groups, groupId, [...evicted, ...pending]);
  return {
    ...decision,
    reply: evicted,
    settled(error) {
      for (const { memberId: member } of error ? [] : evicted)
        groups.context.logger.info(
          { group: groupId, member, reason: 'a user asked for it' },
          'Evicted a member',
        );
      return decision.settled?.(error);
    },
  };
}

/** Removes every member, as if it had left. */
export function removeAllMembers(groups: Groups, groupId: string): GroupDecision<unknown> {
  const group = groups.get(groupId);
  if (!group || group.state === 'Empty') return { reply: undefined };
  return group.type === 'consumer'
    ? removeMembers(groups, group, [...group.stored.members.keys()])
    : leaveGroup(groups, groupId, group.roster.members());
}
