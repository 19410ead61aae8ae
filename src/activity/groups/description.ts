/** Describes one group's rebalances, awaited members and fetch positions as plain JSON. */
import { committedOffset } from '../../admin/local/group-offsets.ts';
import { requireGroupCoordinator } from '../../admin/local/groups.ts';
import { compareNames } from '../../admin/names.ts';
import type { View } from '../../cluster/view.ts';
import type { CausingMember } from '../../coordinator/group/events.ts';
import type { AwaitedStep, Group } from '../../coordinator/group/group.ts';
import type { ConsumerTracker } from './consumer-tracker.ts';
import type { GroupActivity } from './group-activity.ts';
import type { Cause, Rebalance } from './timelines.ts';
import { describeCause, describeRebalance } from './wording.ts';

interface RebalanceDescription extends Omit<Rebalance, 'startedMs' | 'causes' | 'outcome'> {
  message: string;
  outcome: NonNullable<Rebalance['outcome']> | 'in-progress';
  causes: (Omit<Cause, 'followsFault'> & { message: string })[];
}

interface Position {
  topic: string;
  partition: number;
  memberId: string;
  clientId: string;
  committed: number | null;
  fetchOffset: number | null;
  firstFetchOffset: number | null;
  end: number | null;
}

export interface GroupActivityDescription {
  group: string;
  state: string;
  rebalances: RebalanceDescription[];
  awaited: (CausingMember & { step: AwaitedStep; isConnected: boolean })[];
  positions: Position[];
}

function rebalanceDescription(groupId: string, rebalance: Readonly<Rebalance>): RebalanceDescription {
  const { startedMs: _, causes, outcome, ...fields } = rebalance;
  return {
    message: describeRebalance(groupId, rebalance),
    ...fields,
    outcome: outcome ?? 'in-progress',
    causes: causes.map((cause) => {
      const { followsFault: _, ...shown } = cause;
      return { ...shown, message: describeCause(cause) };
    }),
  };
}

function positions(group: Group, consumers: ConsumerTracker, view: View): Position[] {
  // A share group has no positions: its members take single records from partitions that they share.
  if (group.type === 'share') return [];
  consumers.refresh();
  const starts = consumers.histories.get(group.id)?.starts;
  const rows = group.summarize().members.flatMap((member) =>
    member.partitions.flatMap(({ topic: name, index }): Position[] => {
      const topic = view.image.topic(name);
      if (!topic?.partitions[index]) return [];
      const { memberId, clientId } = member;
      const committed = committedOffset(group.id, topic, index, view);
      const fetchOffset = consumers.fetchPosition(group.id, member, { topic: name, index });
      const start = starts?.get(topic.id);
      const firstFetchOffset = start?.isCertain ? (start.offsets.get(index) ?? null) : null;
      const leader = view.partition(topic, index);
      const end = leader?.isLeader ? leader.highWatermark : null;
      return [
        { topic: name, partition: index, memberId, clientId, committed, fetchOffset, firstFetchOffset, end },
      ];
    }),
  );
  return rows.sort((a, b) => compareNames(a.topic, b.topic) || a.partition - b.partition);
}

/** Throws UserError if the group does not exist, or if its coordinator is not available. */
export function describeGroupActivity(
  groupId: string,
  { timelines, consumers }: GroupActivity,
  view: View,
): GroupActivityDescription {
  const group = requireGroupCoordinator(groupId, view).groups.stateMachineFor(groupId)!.get(groupId)!;
  return {
    group: groupId,
    state: group.state,
    rebalances: timelines.rebalances(groupId).map((each) => rebalanceDescription(groupId, each)),
    awaited: group
      .memberStatuses()
      .flatMap(({ memberId, clientId, groupInstanceId, awaitedStep: step, isConnected }) =>
        step ? { memberId, clientId, groupInstanceId, step, isConnected } : [],
      ),
    positions: positions(group, consumers, view),
  };
}
