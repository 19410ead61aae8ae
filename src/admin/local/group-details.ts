/** Lists and describes groups, with their lag in readable records. */
import type { Node } from '../../api/handler.ts';
import type { View } from '../../cluster/view.ts';
import type { GroupOffsets } from '../../coordinator/group/offsets.ts';
import { ConsumerGroupDescribe } from '../../protocol/messages/consumer-group-describe.ts';
import { DescribeGroups } from '../../protocol/messages/describe-groups.ts';
import { ShareGroupDescribe } from '../../protocol/messages/share-group-describe.ts';
import { StreamsGroupDescribe } from '../../protocol/messages/streams-group-describe.ts';
import { OFFSETS_TOPIC } from '../../protocol/topic-name.ts';
import { type GroupListing, type MemberDescription, partitionOwners } from '../groups.ts';
import { partitionLag } from '../lag.ts';
import { compareNames } from '../names.ts';
import { type MemberTasks, type StreamsDetails, tasksOf, topologyOf } from '../streams.ts';
import { countPartition, firstProblem, type Reading, sumOrNull } from './counts.ts';
import { usableOffset } from './group-offsets.ts';
import type { GroupPartition } from './group-partition.ts';
import { describeGroup, type LocalGroupDescription, requireGroupCoordinator } from './groups.ts';
import { callNode } from './requests.ts';
import { describeSharePartitions, describeShareSettings, type ShareDetails } from './share-details.ts';
import { showInt64 } from './shown-record.ts';
import { whyNotReady } from './streams-status.ts';

export type { GroupPartition };

export interface GroupSummary extends GroupListing {
  readonly protocolType: string;
  readonly members: number;
  /** The topics that the group subscribes to or has commits in. */
  readonly topics: string[];
  /** It is null if any partition cannot be read, and `problem` then says why. */
  readonly lag: number | null;
  readonly problem: string | null;
}

interface MemberOrigin {
  readonly host: string | null;
  readonly instanceId: string | null;
  readonly tasks: MemberTasks | null;
}

export interface GroupDetails extends Omit<GroupSummary, 'members'> {
  readonly coordinator: number;
  readonly members: (Omit<MemberDescription, 'partitions'> &
    MemberOrigin & {
      readonly isConnected: boolean;
      readonly partitions: { topic: string; partition: number }[];
    })[];
  readonly partitions: GroupPartition[];
  /** Each of these two is null for the other types of group. */
  readonly share: ShareDetails | null;
  readonly streams: StreamsDetails | null;
}

interface GroupState extends LocalGroupDescription {
  readonly commits: GroupOffsets;
}

function readGroup(groupId: string, view: View): GroupState | undefined {
  const group = describeGroup(groupId, view);
  return group && { ...group, commits: view.stateMachineFor(groupId)!.offsets.forGroup(groupId) };
}

/** Describes each existing partition that has a commit of the group or is assigned to a member. */
async function describePartitions(reading: Reading, group: GroupState): Promise<GroupPartition[]> {
  if (group.type === 'share') return describeSharePartitions(reading, group.group);
  const { view } = reading.paced;
  const { commits } = group;
  const owners = partitionOwners(group);
  const partitions: GroupPartition[] = [];
  for (const name of [...new Set([...commits.keys(), ...owners.keys()])].sort(compareNames)) {
    const topic = view.image.topic(name);
    const indexes = new Set([...(commits.get(name)?.keys() ?? []), ...(owners.get(name)?.keys() ?? [])]);
    for (const index of [...indexes].sort((a, b) => a - b)) {
      if (!topic?.partitions[index]) continue;
      const commit = commits.get(name)?.get(index);
      const committed = usableOffset(commit, topic);
      const memberId = owners.get(name)?.get(index) ?? null;
      if (committed === null && memberId === null) continue;
      const {
        records,
        sizeBytes: _,
        ...offsets
      } = await countPartition(reading, topic, index, committed ?? 0);
      partitions.push({
        topic: name,
        partition: index,
        committed: committed === null ? null : showInt64(commit!.offset),
        committedAt: committed === null ? null : showInt64(commit!.commitTimestamp),
        ...offsets,
        lag: records,
        offsetLag: partitionLag({ topic: name, index }, committed, offsets.end).lag,
        memberId,
        inFlight: [],
      });
    }
  }
  return partitions;
}

function summarize(description: LocalGroupDescription, partitions: readonly GroupPartition[]): GroupSummary {
  const { group, type, state, protocolType, members, subscribed } = description;
  return {
    group,
    type,
    state,
    protocolType,
    members: members.length,
    topics: [...new Set([...subscribed, ...partitions.map(({ topic }) => topic)])].sort(compareNames),
    lag: sumOrNull(partitions.map(({ lag }) => lag)),
    problem: firstProblem(partitions),
  };
}

/** Returns a sentence if a coordinator cannot be read, so that a list of its `things` may be incomplete. */
export function listingProblem(view: View, topic: string, things: string): string | null {
  const [outage] = view.listingOutages(topic);
  return outage ? `Some ${things} may be missing, because ${outage.reason}.` : null;
}

/** Yields the groups in the order of their ids. A group whose coordinator moves meanwhile is left out. */
export async function* describeEachGroup(reading: Reading): AsyncGenerator<{
  summary: GroupSummary;
  members: readonly MemberDescription[];
  partitions: GroupPartition[];
}> {
  const { paced } = reading;
  for (const groupId of paced.view.groupIds().sort(compareNames)) {
    if (paced.spend(2048)) await paced.pause();
    const group = readGroup(groupId, paced.view);
    if (!group) continue;
    const partitions = await describePartitions(reading, group);
    yield { summary: summarize(group, partitions), members: group.members, partitions };
  }
}

export async function listGroups(
  reading: Reading,
): Promise<{ groups: GroupSummary[]; problem: string | null }> {
  const problem = (): string | null => listingProblem(reading.paced.view, OFFSETS_TOPIC, 'groups');
  const problemBefore = problem();
  const groups = [];
  for await (const { summary } of describeEachGroup(reading)) groups.push(summary);
  return { groups, problem: problemBefore ?? problem() };
}

/** Returns what only the describe request of the group's own type tells. */
async function askCoordinator(
  node: Node,
  { group, type }: GroupListing,
  view: View,
): Promise<{ origins: Map<string, MemberOrigin>; streams: StreamsDetails | null }> {
  let members: (Partial<MemberOrigin> & { memberId: string; clientHost: string })[];
  let streams: StreamsDetails | null = null;
  const request = { groupIds: [group] };
  if (type === 'classic') {
    const [found] = (await callNode(node, DescribeGroups, { groups: [group] })).groups;
    members = found!.members.map((member) => ({ ...member, instanceId: member.groupInstanceId }));
  } else if (type === 'streams') {
    const notReady = whyNotReady(group, view);
    const [found] = (await callNode(node, StreamsGroupDescribe, request)).groups;
    members = found!.members.map((member) => ({ ...member, tasks: tasksOf(member) }));
    streams = { notReady, topology: topologyOf(found!) };
  } else if (type === 'share')
    members = (await callNode(node, ShareGroupDescribe, request)).groups[0]!.members;
  else members = (await callNode(node, ConsumerGroupDescribe, request)).groups[0]!.members;
  // Kafka writes a host as Java prints an address, with a slash before it.
  const origins = members.map(
    ({ memberId, clientHost, instanceId = null, tasks = null }) =>
      [memberId, { host: clientHost.replace(/^\//, ''), instanceId, tasks }] as const,
  );
  return { origins: new Map(origins), streams };
}

export async function describeGroupFully(reading: Reading, groupId: string): Promise<GroupDetails> {
  const { paced } = reading;
  const { group, members, ...details } = await paced.check(async (view) => {
    const node = requireGroupCoordinator(groupId, view);
    const found = readGroup(groupId, view)!;
    const connections = view.stateMachineFor(groupId)!.get(groupId)!.listMembers();
    const connected = new Set(connections.filter((each) => each.isConnected).map((each) => each.memberId));
    const { origins, streams } = await askCoordinator(node, found, view);
    const described = found.members.map(({ memberId, clientId, partitions }) => ({
      memberId,
      clientId,
      ...(origins.get(memberId) ?? { host: null, instanceId: null, tasks: null }),
      isConnected: connected.has(memberId),
      partitions: partitions.map(({ topic, index }) => ({ topic, partition: index })),
    }));
    const share = found.type === 'share' ? describeShareSettings(groupId, view) : null;
    return { coordinator: node.nodeId, group: found, members: described, share, streams };
  });
  const partitions = await describePartitions(reading, group);
  members.sort((a, b) => compareNames(a.memberId, b.memberId));
  return { ...summarize(group, partitions), ...details, members, partitions };
}
