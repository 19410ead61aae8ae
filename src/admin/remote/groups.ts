/** Lists, describes and deletes groups of every type over the wire. */
import { closestName, quote } from '../../host/wording.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { EVICT_MEMBER_ID } from '../../protocol/evict.ts';
import { ConsumerGroupDescribe } from '../../protocol/messages/consumer-group-describe.ts';
import { DeleteGroups } from '../../protocol/messages/delete-groups.ts';
import { DescribeGroups } from '../../protocol/messages/describe-groups.ts';
import { LeaveGroup } from '../../protocol/messages/leave-group.ts';
import { type ListedGroup, ListGroups } from '../../protocol/messages/list-groups.ts';
import { ShareGroupDescribe } from '../../protocol/messages/share-group-describe.ts';
import { StreamsGroupDescribe } from '../../protocol/messages/streams-group-describe.ts';
import type { ClusterClient } from '../../client/cluster-client.ts';
import type { Connection } from '../../client/connection.ts';
import { ClientError, throwIfError, onlyEntry, ResponseError } from '../../client/errors.ts';
import {
  decodeAssignedPartitions,
  type GroupDescription,
  type GroupListing,
  type MemberDescription,
  topicPartitions,
} from '../groups.ts';
import { compareNames } from '../names.ts';
import { type MemberTasks, type StreamsDetails, tasksOf, topologyOf } from '../streams.ts';
import { inferNotReady, inputPartitions } from './streams-groups.ts';

const GROUPS_AT_ONCE = 32;

interface RemoteMemberDescription extends MemberDescription {
  readonly host: string;
  readonly tasks?: MemberTasks;
}

/** Only a Streams group has `notReady` and `topology`. */
export type RemoteGroupDescription = GroupDescription<RemoteMemberDescription> & Partial<StreamsDetails>;

/** A broker on which a type of group is turned off returns UNSUPPORTED_VERSION. */
const isOfOtherType = ({ errorCode }: { errorCode: number }): boolean =>
  errorCode === ErrorCode.GROUP_ID_NOT_FOUND || errorCode === ErrorCode.UNSUPPORTED_VERSION;

/** Lists the groups of all brokers, sorted by id. */
export function listGroups(
  cluster: ClusterClient,
  isWanted: (group: ListedGroup) => boolean = () => true,
): Promise<GroupListing[]> {
  return cluster.withRetries(async () => {
    await cluster.metadata([]);
    const responses = await Promise.all(cluster.brokers().map((broker) => broker.call(ListGroups, {})));
    for (const response of responses) throwIfError('list the groups', response);
    // While a group moves to another coordinator, two brokers may list it.
    const byId = new Map(responses.flatMap(({ groups }) => groups).map((each) => [each.groupId, each]));
    return [...byId.values()]
      .filter(isWanted)
      .map((each) => ({
        group: each.groupId,
        type: each.groupType.toLowerCase() || 'classic',
        state: each.groupState,
      }))
      .sort((a, b) => compareNames(a.group, b.group));
  });
}

/**
 * Runs `work` for each group, a few at a time. If the broker refuses it for a group, as for one that the user may not
 * see, the result for that group is undefined.
 */
export async function mapGroups<T>(
  groups: readonly GroupListing[],
  work: (group: GroupListing) => Promise<T>,
): Promise<(T | undefined)[]> {
  const unlessRefused = (error: unknown): undefined => {
    if (!(error instanceof ResponseError) || error.isRetriable) throw error;
  };
  const results = [];
  for (let first = 0; first < groups.length; first += GROUPS_AT_ONCE) {
    const some = groups.slice(first, first + GROUPS_AT_ONCE);
    results.push(...(await Promise.all(some.map((group) => work(group).catch(unlessRefused)))));
  }
  return results;
}

/** Returns the error for a group that `describeGroup` did not find. */
export async function unknownGroupError(cluster: ClusterClient, group: string): Promise<ClientError> {
  const others = (await listGroups(cluster)).map((each) => each.group).filter((each) => each !== group);
  const closest = closestName(group, others);
  return new ClientError('unknown-group', `No group is named ${quote(group)}`, closest && quote(closest));
}

export function groupHasMembersError(group: string, action: string): ClientError {
  return new ClientError('group-has-members', `Cannot ${action} group ${quote(group)} while it has members`);
}

async function describeClassicGroup(
  coordinator: Connection,
  group: string,
): Promise<RemoteGroupDescription | undefined> {
  const found = onlyEntry((await coordinator.call(DescribeGroups, { groups: [group] })).groups);
  if (found.errorCode === ErrorCode.GROUP_ID_NOT_FOUND) return undefined;
  throwIfError(`describe group ${quote(group)}`, found);
  // Before version 4.0, Kafka reports a group that does not exist as Dead.
  if (found.groupState === 'Dead') return undefined;
  const members = found.members.map(({ memberId, clientId, clientHost, memberAssignment }) => ({
    memberId,
    clientId,
    host: clientHost,
    partitions: found.protocolType === 'consumer' ? decodeAssignedPartitions(memberAssignment) : [],
  }));
  return { group, type: 'classic', state: found.groupState, members };
}

async function describeConsumerGroup(
  coordinator: Connection,
  group: string,
): Promise<RemoteGroupDescription | undefined> {
  if (!(await coordinator.supports(ConsumerGroupDescribe))) return undefined;
  const found = onlyEntry((await coordinator.call(ConsumerGroupDescribe, { groupIds: [group] })).groups);
  if (isOfOtherType(found)) return undefined;
  throwIfError(`describe group ${quote(group)}`, found);
  const members = found.members.map(({ memberId, clientId, clientHost, assignment }) => ({
    memberId,
    clientId,
    host: clientHost,
    partitions: assignment.topicPartitions.flatMap((each) =>
      topicPartitions(each.topicName, each.partitions),
    ),
  }));
  return { group, type: 'consumer', state: found.groupState, members };
}

async function describeShareGroup(
  coordinator: Connection,
  group: string,
): Promise<RemoteGroupDescription | undefined> {
  if (!(await coordinator.supports(ShareGroupDescribe))) return undefined;
  const found = onlyEntry((await coordinator.call(ShareGroupDescribe, { groupIds: [group] })).groups);
  if (isOfOtherType(found)) return undefined;
  throwIfError(`describe group ${quote(group)}`, found);
  const members = found.members.map(({ memberId, clientId, clientHost, assignment }) => ({
    memberId,
    clientId,
    host: clientHost,
    partitions: assignment.topicPartitions.flatMap((each) =>
      topicPartitions(each.topicName, each.partitions),
    ),
  }));
  return { group, type: 'share', state: found.groupState, members };
}

async function describeStreamsGroup(
  cluster: ClusterClient,
  coordinator: Connection,
  group: string,
): Promise<RemoteGroupDescription | undefined> {
  if (!(await coordinator.supports(StreamsGroupDescribe))) return undefined;
  const found = onlyEntry((await coordinator.call(StreamsGroupDescribe, { groupIds: [group] })).groups);
  if (isOfOtherType(found)) return undefined;
  throwIfError(`describe group ${quote(group)}`, found);
  const topology = topologyOf(found);
  const inputs = topology.flatMap((each) => [...each.sourceTopics, ...each.repartitionSourceTopics]);
  const { topics } = await cluster.metadata([
    ...new Set([...inputs, ...topology.flatMap((each) => each.changelogTopics)]),
  ]);
  const counts = new Map(topics.map(({ name, partitions }) => [name, partitions.length]));
  const members = found.members.map((member) => ({
    memberId: member.memberId,
    clientId: member.clientId,
    host: member.clientHost,
    partitions: inputPartitions(member.assignment.activeTasks, topology, counts),
    tasks: tasksOf(member),
  }));
  const notReady = found.groupState === 'NotReady' ? inferNotReady(topology, counts) : null;
  return { group, type: 'streams', state: found.groupState, members, notReady, topology };
}

/** Describes a group of any type, with its members sorted by id. Returns undefined if there is none. */
export function describeGroup(
  cluster: ClusterClient,
  group: string,
): Promise<RemoteGroupDescription | undefined> {
  return cluster.withRetries(async () => {
    const coordinator = await cluster.coordinator(group);
    const found =
      (await describeConsumerGroup(coordinator, group)) ??
      (await describeClassicGroup(coordinator, group)) ??
      (await describeShareGroup(coordinator, group)) ??
      (await describeStreamsGroup(cluster, coordinator, group));
    return (
      found && { ...found, members: found.members.toSorted((a, b) => compareNames(a.memberId, b.memberId)) }
    );
  });
}

/**
 * Removes the members that have no connection to their coordinator, and returns their ids. The request is a
 * LeaveGroup with a reserved member id, which only Ottla understands.
 */
export function evictMembers(cluster: ClusterClient, group: string): Promise<string[]> {
  return cluster.withRetries(async () => {
    const coordinator = await cluster.coordinator(group);
    const request = { groupId: group, memberId: EVICT_MEMBER_ID, members: [{ memberId: EVICT_MEMBER_ID }] };
    const response = await coordinator.call(LeaveGroup, request);
    const action = `evict members of group ${quote(group)}`;
    // Before LeaveGroup v3, a member's error is the top-level error of the response.
    const outcome = response.errorCode === ErrorCode.NONE ? onlyEntry(response.members) : response;
    if (outcome.errorCode === ErrorCode.UNKNOWN_MEMBER_ID) {
      throw new ClientError(
        'eviction-unsupported',
        `Cannot ${action}: this broker is Apache Kafka or an older Ottla, which cannot tell which members have no connection. No member was removed`,
      );
    }
    throwIfError(action, outcome);
    return response.members
      .slice(1)
      .map(({ memberId }) => memberId)
      .sort(compareNames);
  });
}

export function deleteGroup(cluster: ClusterClient, group: string): Promise<void> {
  return cluster.withRetries(async () => {
    const coordinator = await cluster.coordinator(group);
    const result = onlyEntry((await coordinator.call(DeleteGroups, { groupsNames: [group] })).results);
    if (result.errorCode === ErrorCode.GROUP_ID_NOT_FOUND) throw await unknownGroupError(cluster, group);
    if (result.errorCode === ErrorCode.NON_EMPTY_GROUP) throw groupHasMembersError(group, 'delete');
    throwIfError(`delete group ${quote(group)}`, result);
  });
}
