import { totalLag } from '../../admin/lag.ts';
import { commitOffsetChanges, listLags, planReset } from '../../admin/remote/group-offsets.ts';
import {
  deleteGroup,
  evictMembers,
  describeGroup,
  listGroups,
  unknownGroupError,
} from '../../admin/remote/groups.ts';
import type { Position } from '../../admin/remote/offsets.ts';
import { count, quote } from '../../host/wording.ts';
import type { Session } from './session.ts';
import { printResult, printRows, printTable } from './table.ts';

interface ResetFlags {
  to: Position;
  topic?: string[];
  partition?: number;
  dryRun?: true;
}

export async function list(session: Session): Promise<void> {
  printRows(session, ['group', 'type', 'state'], await listGroups(session.cluster));
}

export async function describe(session: Session, name: string): Promise<void> {
  const { cluster, output, flags } = session;
  const group = await describeGroup(cluster, name);
  if (!group) throw await unknownGroupError(cluster, name);
  const offsets = await listLags(cluster, group);
  const lag = totalLag(offsets);
  const members = group.members.map(({ memberId, clientId, host }) => ({ memberId, clientId, host }));
  if (flags.json) return output.line(JSON.stringify({ ...group, members, lag, offsets }));

  const { type, state } = group;
  output.line(
    `Group ${quote(name)} (${type}) is ${state}, with ${count(members.length, 'member')} and a lag of ${lag}.`,
  );
  output.line('');
  printTable(session, ['topic', 'partition', 'committed', 'end', 'lag', 'memberId'], offsets);
  if (members.length === 0) return;
  output.line('');
  printTable(session, ['memberId', 'clientId', 'host'], members);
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
