/** Groups and their members, in the classic protocol and that of KIP-848. */
import { closestName, quote } from '../host/wording.ts';
import { UserError } from '../host/errors.ts';
import { classicAssignment } from '../protocol/classic-assignment.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { EVICT_MEMBER_ID } from '../protocol/evict.ts';
import type { TopicPartition } from '../protocol/messages/consumer-assignment.ts';
import { ConsumerGroupDescribe } from '../protocol/messages/consumer-group-describe.ts';
import { DeleteGroups } from '../protocol/messages/delete-groups.ts';
import { DescribeGroups } from '../protocol/messages/describe-groups.ts';
import { LeaveGroup } from '../protocol/messages/leave-group.ts';
import { ListGroups } from '../protocol/messages/list-groups.ts';
import type { Cluster } from './cluster.ts';
import type { Connection } from './connection.ts';
import { check, sole } from './errors.ts';
import { compareNames } from './topics.ts';

export interface GroupSummary {
  readonly group: string;
  readonly type: string;
  readonly state: string;
}

export interface Member {
  readonly memberId: string;
  readonly clientId: string;
  readonly host: string;
  readonly assignment: TopicPartition[];
}

export interface Group extends GroupSummary {
  readonly members: Member[];
}

export function listGroups(cluster: Cluster): Promise<GroupSummary[]> {
  return cluster.retrying(async () => {
    await cluster.metadata([]);
    const replies = await Promise.all(cluster.brokers().map((broker) => broker.call(ListGroups, {})));
    for (const reply of replies) check('list the groups', reply);
    // While a group moves, two brokers may list it.
    const byId = new Map(replies.flatMap(({ groups }) => groups).map((each) => [each.groupId, each]));
    return [...byId.values()]
      .map((each) => ({
        group: each.groupId,
        type: each.groupType.toLowerCase() || 'classic',
        state: each.groupState,
      }))
      .sort((a, b) => compareNames(a.group, b.group));
  });
}

export async function noSuchGroup(cluster: Cluster, group: string): Promise<UserError> {
  const types = new Map((await listGroups(cluster)).map((each) => [each.group, each.type]));
  const meant = closestName(group, types.keys());
  const message =
    meant === group
      ? `${quote(group)} is a ${types.get(group)} group; use Kafka's own tool for those.`
      : `No group is named ${quote(group)}; ${meant ? `did you mean ${quote(meant)}?` : 'see ottla groups.'}`;
  return new UserError('OTTLA_UNKNOWN_GROUP', message);
}

export function groupIsLive(group: string, action: string): UserError {
  return new UserError(
    'OTTLA_GROUP_IS_LIVE',
    `Cannot ${action} group ${quote(group)} while it has members; stop its consumers first. One that was killed stays until its session times out; on Ottla, ottla groups evict ends that at once.`,
  );
}

async function classicGroup(coordinator: Connection, group: string): Promise<Group | undefined> {
  const found = sole((await coordinator.call(DescribeGroups, { groups: [group] })).groups);
  if (found.errorCode === ErrorCode.GROUP_ID_NOT_FOUND) return undefined;
  check(`describe group ${quote(group)}`, found);
  // How Kafka before 4.0 says that there is none.
  if (found.groupState === 'Dead') return undefined;
  const members = found.members.map(({ memberId, clientId, clientHost, memberAssignment }) => ({
    memberId,
    clientId,
    host: clientHost,
    assignment: found.protocolType === 'consumer' ? classicAssignment(memberAssignment) : [],
  }));
  return { group, type: 'classic', state: found.groupState, members };
}

async function consumerGroup(coordinator: Connection, group: string): Promise<Group | undefined> {
  if (!(await coordinator.supports(ConsumerGroupDescribe))) return undefined;
  const found = sole((await coordinator.call(ConsumerGroupDescribe, { groupIds: [group] })).groups);
  // The second comes from a broker that has the protocol turned off.
  if (found.errorCode === ErrorCode.GROUP_ID_NOT_FOUND || found.errorCode === ErrorCode.UNSUPPORTED_VERSION)
    return undefined;
  check(`describe group ${quote(group)}`, found);
  const members = found.members.map(({ memberId, clientId, clientHost, assignment }) => ({
    memberId,
    clientId,
    host: clientHost,
    assignment: assignment.topicPartitions.map(({ topicName, partitions }) => ({
      topic: topicName,
      partitions,
    })),
  }));
  return { group, type: 'consumer', state: found.groupState, members };
}

export function findGroup(cluster: Cluster, group: string): Promise<Group | undefined> {
  return cluster.retrying(async () => {
    const coordinator = await cluster.coordinator(group);
    const found = (await consumerGroup(coordinator, group)) ?? (await classicGroup(coordinator, group));
    found?.members.sort((a, b) => compareNames(a.memberId, b.memberId));
    return found;
  });
}

/** Ends the sessions of the members that have no connection, and gives their ids. Only Ottla can do this. */
export function evictMembers(cluster: Cluster, group: string): Promise<string[]> {
  return cluster.retrying(async () => {
    const coordinator = await cluster.coordinator(group);
    const request = { groupId: group, memberId: EVICT_MEMBER_ID, members: [{ memberId: EVICT_MEMBER_ID }] };
    const reply = await coordinator.call(LeaveGroup, request);
    const action = `evict members of group ${quote(group)}`;
    // Before v3 the member's error is the reply's.
    const outcome = reply.errorCode === ErrorCode.NONE ? sole(reply.members) : reply;
    if (outcome.errorCode === ErrorCode.UNKNOWN_MEMBER_ID) {
      throw new UserError(
        'OTTLA_REFUSED',
        `Cannot ${action}: this broker is Apache Kafka or an older Ottla, which cannot tell which members have no connection. Nobody was removed; wait for their sessions to time out.`,
      );
    }
    check(action, outcome);
    return reply.members
      .slice(1)
      .map(({ memberId }) => memberId)
      .sort(compareNames);
  });
}

export function deleteGroup(cluster: Cluster, group: string): Promise<void> {
  return cluster.retrying(async () => {
    const coordinator = await cluster.coordinator(group);
    const result = sole((await coordinator.call(DeleteGroups, { groupsNames: [group] })).results);
    if (result.errorCode === ErrorCode.GROUP_ID_NOT_FOUND) throw await noSuchGroup(cluster, group);
    if (result.errorCode === ErrorCode.NON_EMPTY_GROUP) throw groupIsLive(group, 'delete');
    check(`delete group ${quote(group)}`, result);
  });
}
