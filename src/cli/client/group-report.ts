/** What `ottla groups describe` says of each type of group. */
import { totalLag } from '../../admin/lag.ts';
import { countRecords, type RecordCount, sumCounts } from '../../admin/remote/counts.ts';
import { listLags } from '../../admin/remote/group-offsets.ts';
import { describeGroup, type RemoteGroupDescription } from '../../admin/remote/groups.ts';
import { countUnfinished, listShareLags } from '../../admin/remote/share-groups.ts';
import type { ClusterClient } from '../../client/cluster-client.ts';
import { count, quote } from '../../host/wording.ts';
import { partitionName } from '../../storage/names.ts';
import type { Session } from './session.ts';
import { formatTable } from './table.ts';
import type { GroupsReport } from './watch.ts';

/** A group's offsets, as objects and as a table. `lag` counts offsets, and `unread` counts records. */
interface Progress {
  readonly offsets: readonly object[];
  readonly table: string[];
  readonly lag: number;
  readonly unread: RecordCount;
  /** Says why `lag` may differ from `unread`. */
  readonly meaning: string;
}

async function commitProgress(
  cluster: ClusterClient,
  group: RemoteGroupDescription,
  budgetBytes?: number,
): Promise<Progress> {
  const offsets = await listLags(cluster, group);
  const positions = offsets.map(({ topic, partition, committed }) => ({
    topic,
    partition,
    from: committed ?? 0,
  }));
  return {
    offsets,
    table: formatTable(['topic', 'partition', 'committed', 'end', 'lag', 'memberId'], offsets),
    lag: totalLag(offsets),
    unread: sumCounts(await countRecords(cluster, positions, budgetBytes)),
    meaning: 'Lag counts offsets after a commit.',
  };
}

async function shareProgress(
  cluster: ClusterClient,
  { group }: RemoteGroupDescription,
  budgetBytes?: number,
): Promise<Progress> {
  const lags = await listShareLags(cluster, group);
  const offsets = lags.map(({ topic, partition, startOffset, end, lag }) => ({
    topic,
    partition,
    startOffset,
    end,
    lag,
  }));
  return {
    offsets,
    table: formatTable(['topic', 'partition', 'startOffset', 'end', 'lag'], offsets),
    lag: offsets.reduce((sum, { lag }) => sum + (lag ?? 0), 0),
    unread: countUnfinished(lags, await countRecords(cluster, lags, budgetBytes)),
    meaning: 'A partition has no lag until its first acknowledgement.',
  };
}

/** Returns the members as objects, and as a table. A consumer's partitions are in the table of offsets instead. */
function describeMembers({ type, members }: RemoteGroupDescription): { objects: object[]; table: string[] } {
  const columns = ['memberId', 'clientId', 'host'] as const;
  const plain = members.map(({ memberId, clientId, host }) => ({ memberId, clientId, host }));
  if (type === 'streams') {
    const tasks = members.map((member) => member.tasks!);
    const rows = tasks.map(({ active, standby }, index) => ({
      ...plain[index]!,
      activeTasks: active.join(),
      standbyTasks: standby.join(),
    }));
    const objects = plain.map((member, index) => ({ ...member, tasks: tasks[index] }));
    return { objects, table: formatTable([...columns, 'activeTasks', 'standbyTasks'], rows) };
  }
  if (type !== 'share') return { objects: plain, table: formatTable(columns, plain) };
  const objects = members.map(({ partitions }, index) => ({
    ...plain[index]!,
    partitions: partitions.map(({ topic, index: partition }) => ({ topic, partition })),
  }));
  const rows = members.map((member) => ({
    ...member,
    partitions: member.partitions.map(partitionName).join(),
  }));
  return { objects, table: formatTable([...columns, 'partitions'], rows) };
}

function topologyTable({ topology = [] }: RemoteGroupDescription): string[] {
  const rows = topology.map((each) => ({
    subtopology: each.id,
    reads: [...each.sourceTopics, ...each.repartitionSourceTopics].join(),
    repartitionsTo: each.repartitionSinkTopics.join(),
    changelogs: each.changelogTopics.join(),
  }));
  return formatTable(['subtopology', 'reads', 'repartitionsTo', 'changelogs'], rows);
}

/** Returns undefined if there is no such group. */
export async function describeReport(
  { cluster }: Session,
  name: string,
  budgetBytes?: number,
): Promise<GroupsReport | undefined> {
  const group = await describeGroup(cluster, name);
  if (!group) return undefined;
  const { type, state, notReady } = group;
  const progress = await (type === 'share' ? shareProgress : commitProgress)(cluster, group, budgetBytes);
  const {
    offsets,
    lag,
    unread: { records: unread, exact },
  } = progress;
  const members = describeMembers(group);
  const lines = [
    `Group ${quote(name)} (${type}) is ${state}, with ${count(group.members.length, 'member')} and a lag of ${lag}.`,
  ];
  if (notReady) lines.push(notReady);
  if (unread !== null && unread !== lag)
    lines.push(
      `${progress.meaning} The group has ${exact ? '' : 'at most '}${count(unread, 'record')} to read.`,
    );
  lines.push('', ...progress.table);
  if (group.members.length > 0) lines.push('', ...members.table);
  if (group.topology?.length) lines.push('', ...topologyTable(group));
  const object = { ...group, members: members.objects, lag, offsets, unread, exact };
  return { objects: [object], lines };
}
