import { alterGroup } from '../../admin/remote/alter-topic.ts';
import { summarizeGroups } from '../../admin/remote/group-summaries.ts';
import { resetOffsets } from '../../admin/remote/group-offsets.ts';
import { deleteGroup, evictMembers, describeGroup, unknownGroupError } from '../../admin/remote/groups.ts';
import type { Position } from '../../admin/position.ts';
import { badSetting } from '../../config/errors.ts';
import { GROUP_SETTINGS } from '../../config/tables/group.ts';
import { closestName, count, quote } from '../../host/wording.ts';
import { describeReport } from './group-report.ts';
import type { Session } from './session.ts';
import { printChanges, settingChanges, type SettingFlags } from './setting-changes.ts';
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
  const changes = await resetOffsets(cluster, group, { ...flags, topics: flags.topic });
  printRows(session, ['topic', 'partition', 'previous', 'offset'], changes);
  if (flags.dryRun && !flags.json) output.line('This was a dry run, and nothing has changed.');
}

export async function alter(session: Session<SettingFlags>, group: string): Promise<void> {
  const { cluster, output, flags } = session;
  const changes = settingChanges(flags);
  if (changes.size === 0)
    throw badSetting('Nothing to alter; give --config name=value or --delete-config name.');
  // A broker accepts the removal of a misspelt setting, and the user would believe that it has worked.
  const unknown = flags.deleteConfig?.find((name) => !Object.hasOwn(GROUP_SETTINGS, name));
  if (unknown !== undefined) {
    const closest = closestName(unknown, Object.keys(GROUP_SETTINGS));
    throw badSetting(
      `A group has no setting ${quote(unknown)}; ${closest ? `did you mean ${closest}?` : 'check its name.'}`,
    );
  }
  await alterGroup(cluster, group, changes);
  if (flags.json) output.line(JSON.stringify({ group, changes: Object.fromEntries(changes) }));
  else printChanges(session, `group ${quote(group)}`, changes);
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
