import { totalLag } from '../../admin/lag.ts';
import { countRecords, sumCounts } from '../../admin/remote/counts.ts';
import { summarizeGroups } from '../../admin/remote/group-summaries.ts';
import { commitOffsetChanges, listLags, planReset } from '../../admin/remote/group-offsets.ts';
import { deleteGroup, evictMembers, describeGroup, unknownGroupError } from '../../admin/remote/groups.ts';
import type { Position } from '../../admin/position.ts';
import { count, quote } from '../../host/wording.ts';
import type { Session } from './session.ts';
import { countCell, formatTable, printResult, printRows, printTable } from './table.ts';
import { type GroupsReport, printReport, watch, WATCH_BUDGET_BYTES } from './watch.ts';

interface ResetFlags {
  to: Position;
  topic?: string[];
  partition?: number;
  dryRun?: true;
}

type WatchSession = Session<{ watch?: true }>;

async function listReport({ cluster }: Session, budgetBytes?: number): Promise<GroupsReport> {
  const objects = await summarizeGroups(cluster, budgetBytes);
  const rows = objects.map((row) => ({ ...row, lag: countCell(row.lag, row.exact) }));
  return { objects, lines: formatTable(['group', 'type', 'state', 'members', 'lag'], rows) };
}

export async function list(session: WatchSession): Promise<void> {
  if (session.flags.watch) return watch(session, () => listReport(session, WATCH_BUDGET_BYTES));
  printReport(session, await listReport(session));
}

/** Returns undefined if there is no such group. */
async function describeReport(
  { cluster }: Session,
  name: string,
  budgetBytes?: number,
): Promise<GroupsReport | undefined> {
  const group = await describeGroup(cluster, name);
  if (!group) return undefined;
  const offsets = await listLags(cluster, group);
  const lag = totalLag(offsets);
  const positions = offsets.map(({ topic, partition, committed }) => ({
    topic,
    partition,
    from: committed ?? 0,
  }));
  const { records: unread, exact } = sumCounts(await countRecords(cluster, positions, budgetBytes));
  const members = group.members.map(({ memberId, clientId, host }) => ({ memberId, clientId, host }));

  const { type, state } = group;
  const lines = [
    `Group ${quote(name)} (${type}) is ${state}, with ${count(members.length, 'member')} and a lag of ${lag}.`,
  ];
  if (unread !== null && unread !== lag)
    lines.push(
      `Lag counts offsets after a commit. The group has ${exact ? '' : 'at most '}${count(unread, 'record')} to read.`,
    );
  lines.push('', ...formatTable(['topic', 'partition', 'committed', 'end', 'lag', 'memberId'], offsets));
  if (members.length > 0) lines.push('', ...formatTable(['memberId', 'clientId', 'host'], members));
  const object = { ...group, members, lag, offsets, unread, exact };
  return { objects: [object], lines };
}

export async function describe(session: WatchSession, name: string): Promise<void> {
  if (session.flags.watch) {
    const missing = { objects: [], lines: [`No group is named ${quote(name)}; waiting for it.`] };
    return watch(session, async () => (await describeReport(session, name, WATCH_BUDGET_BYTES)) ?? missing);
  }
  const report = await describeReport(session, name);
  if (!report) throw await unknownGroupError(session.cluster, name);
  printReport(session, report);
}

export async function reset(session: Session<ResetFlags>, group: string): Promise<void> {
  const { cluster, output, flags } = session;
  const changes = await planReset(cluster, group, { ...flags, topics: flags.topic });
  if (!flags.dryRun) await commitOffsetChanges(cluster, group, changes);
  printRows(session, ['topic', 'partition', 'previous', 'offset'], changes);
  if (flags.dryRun && !flags.json) output.line('This was a dry run, and nothing has changed.');
}

export async function evict(session: Session, group: string): Promise<void> {
  const { cluster, flags, output } = session;
  if (!(await describeGroup(cluster, group))) throw await unknownGroupError(cluster, group);
  const evicted = await evictMembers(cluster, group);
  const sentence =
    evicted.length === 0
      ? `Group ${quote(group)} has no member without a connection, so none was evicted.`
      : `Evicted ${count(evicted.length, 'member')} of group ${quote(group)}.`;
  printResult(session, { group, evicted }, sentence);
  if (flags.json || evicted.length === 0) return;
  output.line('');
  printTable(
    session,
    ['memberId'],
    evicted.map((memberId) => ({ memberId })),
  );
}

export async function remove(session: Session, group: string): Promise<void> {
  await deleteGroup(session.cluster, group);
  printResult(session, { group, deleted: true }, `Deleted group ${quote(group)}.`);
}
