/** Findings about the members that a group has now. They go away when those members change. */
import { listNames } from '../../admin/names.ts';
import { partitionOwners } from '../../admin/groups.ts';
import { committedOffset } from '../../admin/local/group-offsets.ts';
import { describeGroup } from '../../admin/local/groups.ts';
import { readCommitted } from '../../admin/local/records.ts';
import type { View } from '../../cluster/view.ts';
import type { MemberStatus } from '../../coordinator/group/group.ts';
import { count, quote } from '../../host/wording.ts';
import { partitionName } from '../../storage/names.ts';
import { memberName } from '../groups/wording.ts';
import type { Finding } from '../types.ts';
import { createFinding, type Sources } from './finding.ts';

/**
 * Overlapping subscriptions may differ for this long. A rolling deploy takes minutes, and members that subscribe to a
 * pattern notice a new topic up to `metadata.max.age.ms` apart, which is 5 minutes by default.
 */
const DEPLOY_MS = 6 * 60_000;

type Subscriber = MemberStatus & { readonly topics: ReadonlySet<string> };

interface StableGroup {
  readonly groupId: string;
  readonly type: string;
  /** The members that are connected and subscribe to something. An app that was killed and restarted counts once. */
  readonly members: readonly Subscriber[];
  readonly stableSince: number;
}

function* stableGroups({ view, activity: { groups } }: Sources): Generator<StableGroup> {
  for (const groupId of view.groupIds()) {
    const group = view.stateMachineFor(groupId)?.get(groupId);
    if (group?.state !== 'Stable') continue;
    const members = group
      .memberStatuses()
      .filter((each): each is Subscriber => each.isConnected && Boolean(each.topics?.size));
    const stableSince = groups.timelines.rebalances(groupId).at(-1)?.endedAt ?? groups.watchedSince;
    if (members.length > 1) yield { groupId, type: group.type, members, stableSince };
  }
}

const sortedTopics = ({ topics }: Subscriber): string[] => [...topics].sort();
const allTopics = (members: readonly Subscriber[]): string[] =>
  [...new Set(members.flatMap(sortedTopics))].sort();

/**
 * Returns a partition with unread records that no subscriber has. That happens with kafkajs, whose leader assigns only
 * its own topics, and assigns them to all members.
 */
function strandedPartition({ groupId, members }: StableGroup, view: View): string | undefined {
  const owners = partitionOwners(describeGroup(groupId, view)!);
  const subscriptions = new Map(members.map(({ memberId, topics }) => [memberId, topics]));
  for (const name of allTopics(members)) {
    const topic = view.image.topic(name);
    // A topic that every member subscribes to and none has is new, and is no result of the difference.
    if (!topic || members.every(({ topics }) => topics.has(name))) continue;
    for (const partition of view.leaderReplicas(topic)) {
      const owner = owners.get(name)?.get(partition.index);
      if (owner !== undefined && subscriptions.get(owner)?.has(name) !== false) continue;
      const [unread] = readCommitted(partition, committedOffset(groupId, topic, partition.index, view) ?? 0);
      if (unread) return partitionName({ topic: name, index: partition.index });
    }
  }
  return undefined;
}

/**
 * Two versions of one app share a topic, so a difference between them counts only if it lasts or strands records. Members
 * with no topic in common are two apps.
 */
export function* differentSubscriptions(evidence: Sources): Generator<Finding> {
  for (const group of stableGroups(evidence)) {
    const { groupId, members, stableSince } = group;
    const [first, ...others] = new Map(
      members.map((member) => [sortedTopics(member).join(' '), member]),
    ).values();
    if (!first || others.length === 0) continue;
    const stranger = others.find((other) => !sortedTopics(other).some((name) => first.topics.has(name)));
    const stranded = group.type === 'share' ? undefined : strandedPartition(group, evidence.view);
    if (!stranger && !stranded && evidence.nowMs - stableSince < DEPLOY_MS) continue;
    const [one, another] = [first, stranger ?? others[0]!].map(
      (member) => `${memberName(member)} subscribes to ${listNames('', sortedTopics(member))}`,
    );
    const harm = stranded ? ` No member reads ${stranded}, which has unread records.` : '';
    yield createFinding({
      code: 'different-subscriptions',
      evidence: `The members of group ${quote(groupId)} have different subscriptions: ${one}, and ${another}.${harm}`,
      fix: 'Give each app a group id of its own, or subscribe all members to the same topics.',
      topics: allTopics(members),
      group: groupId,
      time: stableSince,
    });
  }
}

/** Counts the members that have no partition because each topic has too few, as with the range assignor. */
function idleByTopic(groupId: string, members: readonly Subscriber[], view: View): number {
  const topics = allTopics(members);
  const sizes = topics.map((name) => view.image.topic(name)?.partitions.length ?? 0);
  const excess = members.length - sizes.reduce((most, size) => Math.max(most, size), 0);
  if (excess <= 0 || members.some((member) => member.topics.size < topics.length)) return 0;
  const idle = describeGroup(groupId, view)!.members.filter(({ partitions }) => partitions.length === 0);
  const connectedIds = new Set(members.map(({ memberId }) => memberId));
  return Math.min(excess, idle.filter(({ memberId }) => connectedIds.has(memberId)).length);
}

export function* idleMembers(evidence: Sources): Generator<Finding> {
  for (const { groupId, type, members, stableSince } of stableGroups(evidence)) {
    // The members of a share group share partitions, and a Streams member without one may keep standby tasks.
    if (type === 'share' || type === 'streams') continue;
    const topics = allTopics(members);
    const partitionCount = topics.reduce(
      (sum, name) => sum + (evidence.view.image.topic(name)?.partitions.length ?? 0),
      0,
    );
    if (partitionCount === 0) continue;
    const hasTooFew = members.length > partitionCount;
    const idleCount = hasTooFew
      ? members.length - partitionCount
      : idleByTopic(groupId, members, evidence.view);
    if (idleCount === 0) continue;
    const link = hasTooFew ? 'so' : 'but its assignor divides each topic by itself, so';
    yield createFinding({
      code: 'more-members-than-partitions',
      evidence: `Group ${quote(groupId)} has ${members.length} members for ${count(partitionCount, 'partition')} of ${listNames('', topics)}, ${link} ${count(idleCount, 'member gets', 'members get')} no records.`,
      fix: 'Add partitions, or run fewer consumers. If each consumer should see every record, give each a group id of its own.',
      topics,
      group: groupId,
      time: stableSince,
    });
  }
}
