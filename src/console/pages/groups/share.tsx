/** What only a share group has (KIP-932): start offsets, records in flight, and the settings that govern them. */
import { Inbox, Layers } from 'lucide-preact';
import type { JSX } from 'preact';
import type { GroupDetails } from '../../api/types.ts';
import { formatCount, formatDuration } from '../../ui/format.ts';
import { Card, Facts } from '../../ui/page.tsx';
import { Badge, Empty } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { ClientLink, Name, TopicLink } from '../../ui/text.tsx';
import { sum } from '../home/flow.ts';
import { keyOf, LAG_COLUMN, PLACE_COLUMNS } from './tables.tsx';

type Partition = GroupDetails['partitions'][number];
type Range = Partition['inFlight'][number] & Pick<Partition, 'topic' | 'partition'>;
type Settings = NonNullable<GroupDetails['share']>;

const TONES = {
  available: 'warn',
  acquired: 'info',
  acknowledged: 'ok',
  archiving: 'neutral',
  archived: 'neutral',
} as const;

const countIn = ({ inFlight }: Partition, wanted: Range['state']): number =>
  sum(
    inFlight.map(({ state, firstOffset, lastOffset }) =>
      state === wanted ? lastOffset - firstOffset + 1 : 0,
    ),
  );

function SharePartitionsCard({ details: { members, partitions } }: { details: GroupDetails }): JSX.Element {
  const memberCounts = new Map<string, number>();
  for (const key of members.flatMap((member) => member.partitions.map(keyOf)))
    memberCounts.set(key, (memberCounts.get(key) ?? 0) + 1);
  const columns: Column<Partition>[] = [
    ...PLACE_COLUMNS,
    { header: 'Members', kind: 'number', wideOnly: true, cell: (row) => memberCounts.get(keyOf(row)) ?? 0 },
    { header: 'Start offset', kind: 'number', cell: ({ committed }) => formatCount(committed) },
    { header: 'Locked', kind: 'number', cell: (row) => formatCount(countIn(row, 'acquired')) },
    { header: 'End', kind: 'number', cell: ({ end }) => formatCount(end) },
    LAG_COLUMN,
  ];
  return (
    <Card title="Partitions" summary="The group has finished with every record below the start offset.">
      <Table
        label="Partitions"
        columns={columns}
        rows={partitions}
        rowKey={keyOf}
        pageSize={25}
        empty={
          <Empty icon={Layers} title="No partitions">
            A partition appears once a member subscribes to its topic.
          </Empty>
        }
      />
    </Card>
  );
}

function InFlightCard({ details, limit }: { details: GroupDetails; limit: number }): JSX.Element {
  const clientIds = new Map(details.members.map(({ memberId, clientId }) => [memberId, clientId]));
  const columns: Column<Range>[] = [
    { header: 'Partition', cell: ({ topic, partition }) => <Name text={`${topic}-${partition}`} /> },
    {
      header: 'Offsets',
      cell: ({ firstOffset, lastOffset }) =>
        [...new Set([firstOffset, lastOffset])].map((offset) => formatCount(offset)).join('–'),
    },
    {
      header: 'State',
      sortBy: ({ state }) => state,
      cell: ({ state }) => <Badge tone={TONES[state]}>{state}</Badge>,
    },
    {
      header: 'Held by',
      cell: ({ memberId }) =>
        memberId !== null &&
        (clientIds.has(memberId) ? (
          <ClientLink clientId={clientIds.get(memberId)!} />
        ) : (
          <Name text={memberId} />
        )),
    },
    {
      header: 'Lock ends in',
      kind: 'number',
      wideOnly: true,
      cell: ({ lockExpiresInMs }) => lockExpiresInMs !== null && formatDuration(lockExpiresInMs),
    },
    {
      header: 'Deliveries',
      kind: 'number',
      sortBy: ({ deliveryCount }) => deliveryCount,
      cell: ({ deliveryCount }) => `${deliveryCount} of ${limit}`,
    },
  ];
  const rows = details.partitions.flatMap(({ topic, partition, inFlight }) =>
    inFlight.map((range) => ({ topic, partition, ...range })),
  );
  return (
    <Card
      title="In flight"
      summary="The delivered records from the start offset on. An available one is delivered again."
    >
      <Table
        label="In flight"
        columns={columns}
        rows={rows}
        rowKey={(row) => `${keyOf(row)} ${row.firstOffset}`}
        pageSize={25}
        empty={
          <Empty icon={Inbox} title="No records in flight">
            A record appears when a member acquires it, and stays until all earlier ones are finished with.
          </Empty>
        }
      />
    </Card>
  );
}

export function ShareCards({
  details,
  settings,
}: {
  details: GroupDetails;
  settings: Settings;
}): JSX.Element {
  const { autoOffsetReset, isolationLevel, lockDurationMs, deliveryCountLimit, deadLetterTopic } = settings;
  return (
    <>
      <SharePartitionsCard details={details} />
      <InFlightCard details={details} limit={deliveryCountLimit} />
      <Card
        title="Delivery"
        summary="These are settings of the group, which its consumers cannot set."
        padded
      >
        <Facts
          items={[
            ['Starts at', <Name key="start" text={autoOffsetReset} />],
            ['Isolation level', isolationLevel],
            ['Lock duration', formatDuration(lockDurationMs)],
            ['Delivery limit', deliveryCountLimit],
            [
              'Dead letters',
              deadLetterTopic === null ? 'none' : <TopicLink key="dead" topic={deadLetterTopic} />,
            ],
          ]}
        />
      </Card>
    </>
  );
}
