/** A group's partitions and members. */
import { Layers, Users } from 'lucide-preact';
import type { JSX } from 'preact';
import { Link } from 'wouter-preact';
import type { AwaitedMember, FetchPosition, GroupDetails } from '../../api/types.ts';
import { formatCount, UNKNOWN } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Badge, Empty } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { ClientLink, Name, Time, TopicLink } from '../../ui/text.tsx';
import { FewLinks } from './links.tsx';

type Partition = GroupDetails['partitions'][number];
type Member = GroupDetails['members'][number];

export const keyOf = ({ topic, partition }: { topic: string; partition: number }): string =>
  `${topic} ${partition}`;

export const PLACE_COLUMNS: Column<Partition>[] = [
  {
    header: 'Topic',
    sortBy: ({ topic }) => topic,
    cell: ({ topic, end, lastStableOffset }) => (
      <div class="row">
        <TopicLink topic={topic} />
        {lastStableOffset !== end && (
          <Link href="/transactions">
            <Badge tone="warn">open transaction</Badge>
          </Link>
        )}
      </div>
    ),
  },
  { header: 'Partition', kind: 'number', sortBy: (row) => row.partition, cell: (row) => row.partition },
];

export const LAG_COLUMN: Column<Partition> = {
  header: 'Lag',
  kind: 'number',
  sortBy: ({ lag }) => lag,
  cell: ({ lag }) =>
    lag ? <strong>{formatCount(lag)}</strong> : <span class="muted">{formatCount(lag)}</span>,
};

export function PartitionsCard({
  details,
  positions,
}: {
  details: GroupDetails;
  positions: FetchPosition[];
}): JSX.Element {
  const fetched = new Map(positions.map((position) => [keyOf(position), position.fetchOffset]));
  const clientIds = new Map(details.members.map(({ memberId, clientId }) => [memberId, clientId]));
  const columns: Column<Partition>[] = [
    ...PLACE_COLUMNS,
    {
      header: 'Member',
      cell: ({ memberId }) =>
        memberId === null ? (
          <span class="muted">unassigned</span>
        ) : (
          <ClientLink clientId={clientIds.get(memberId) ?? null} />
        ),
    },
    { header: 'Last commit', wideOnly: true, cell: ({ committedAt }) => <Time ms={committedAt} /> },
    { header: 'Committed', kind: 'number', cell: ({ committed }) => formatCount(committed) },
    { header: 'Fetched', kind: 'number', cell: (row) => formatCount(fetched.get(keyOf(row))) },
    { header: 'End', kind: 'number', cell: ({ end }) => formatCount(end) },
    LAG_COLUMN,
  ];
  return (
    <Card title="Partitions" summary="Fetched is the offset that the member's latest Fetch asked for.">
      <Table
        label="Partitions"
        columns={columns}
        rows={details.partitions}
        rowKey={keyOf}
        pageSize={25}
        empty={
          <Empty icon={Layers} title="No assignments and no commits">
            A partition appears once a member is assigned to it, or the group commits an offset in it.
          </Empty>
        }
      />
    </Card>
  );
}

/** Writes 0, 1, 2, 5 as `0–2, 5`. */
function ranges(indexes: number[]): string {
  const present = new Set(indexes);
  const starts = indexes.filter((index) => !present.has(index - 1)).sort((a, b) => a - b);
  const ends = indexes.filter((index) => !present.has(index + 1)).sort((a, b) => a - b);
  return starts.map((start, at) => (start === ends[at] ? start : `${start}–${ends[at]}`)).join(', ');
}

function Assignment({ partitions }: Pick<Member, 'partitions'>): JSX.Element {
  const byTopic = new Map<string, number[]>();
  for (const { topic, partition } of partitions)
    if (!byTopic.get(topic)?.push(partition)) byTopic.set(topic, [partition]);
  const links = Array.from(byTopic, ([topic, indexes]) => (
    <span key={topic}>
      <TopicLink topic={topic} /> <span class="muted">{ranges(indexes)}</span>
    </span>
  ));
  return links.length > 0 ? <FewLinks links={links} max={6} /> : <span class="muted">no partitions</span>;
}

function Tasks({ ids }: { ids: string[] }): JSX.Element {
  const names = ids.map((id) => <Name key={id} text={id} />);
  return names.length > 0 ? <FewLinks links={names} max={12} /> : <span class="muted">none</span>;
}

const TASK_COLUMNS: Column<Member>[] = [
  { header: 'Active tasks', cell: ({ tasks }) => <Tasks ids={tasks?.active ?? []} /> },
  {
    header: 'Standby tasks',
    cell: ({ tasks }) => <Tasks ids={tasks ? [...tasks.standby, ...tasks.warmup] : []} />,
  },
  {
    header: 'Process',
    wideOnly: true,
    cell: ({ tasks }) => (
      <span class="mono muted">
        <Name text={tasks?.processId ?? null} />
      </span>
    ),
  },
];

export function MembersCard({
  details,
  awaited,
}: {
  details: GroupDetails;
  awaited: AwaitedMember[];
}): JSX.Element {
  const awaitedIds = new Set(awaited.map(({ memberId }) => memberId));
  const columns: (Column<Member> | false)[] = [
    {
      header: 'Client',
      sortBy: ({ clientId }) => clientId,
      cell: ({ clientId, memberId, isConnected }) => (
        <div class="row">
          <ClientLink clientId={clientId} />
          {!isConnected && <Badge tone="danger">disconnected</Badge>}
          {awaitedIds.has(memberId) && <Badge tone="warn">awaited</Badge>}
        </div>
      ),
    },
    !details.streams && {
      header: 'Assignment',
      cell: ({ partitions }) => <Assignment partitions={partitions} />,
    },
    ...(details.streams ? TASK_COLUMNS : []),
    details.members.some(({ instanceId }) => instanceId !== null) && {
      header: 'Instance id',
      cell: ({ instanceId }) => <Name text={instanceId} />,
    },
    { header: 'Host', cell: ({ host }) => host || UNKNOWN },
    {
      header: 'Member id',
      wideOnly: true,
      cell: ({ memberId }) => (
        <span class="mono muted">
          <Name text={memberId} />
        </span>
      ),
    },
  ];
  return (
    <Card title="Members">
      <Table
        label="Members"
        columns={columns}
        rows={details.members}
        rowKey={({ memberId }) => memberId}
        pageSize={10}
        empty={
          <Empty icon={Users} title="No members">
            No consumer is running with this group id.
          </Empty>
        }
      />
    </Card>
  );
}
