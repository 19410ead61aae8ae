/** What only a Streams group has (KIP-1071): the topology that its members have sent. */
import type { JSX } from 'preact';
import type { GroupDetails } from '../../api/types.ts';
import { Card } from '../../ui/page.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Name, TopicLink } from '../../ui/text.tsx';
import { FewLinks } from './links.tsx';

type Subtopology = NonNullable<GroupDetails['streams']>['topology'][number];

function Topics({ names }: { names: string[] }): JSX.Element {
  const links = names.map((topic) => <TopicLink key={topic} topic={topic} />);
  return links.length > 0 ? <FewLinks links={links} max={6} /> : <span class="muted">none</span>;
}

const COLUMNS: Column<Subtopology>[] = [
  { header: 'Id', cell: ({ id }) => <Name text={id} /> },
  {
    header: 'Reads',
    cell: (row) => <Topics names={[...row.sourceTopics, ...row.repartitionSourceTopics]} />,
  },
  { header: 'Repartitions to', cell: (row) => <Topics names={row.repartitionSinkTopics} /> },
  { header: 'Changelogs', cell: (row) => <Topics names={row.changelogTopics} /> },
];

export function TopologyCard({ topology }: { topology: Subtopology[] }): JSX.Element | null {
  if (topology.length === 0) return null;
  return (
    <Card
      title="Subtopologies"
      summary="The task 1_0 runs subtopology 1 on partition 0 of the topics that it reads."
    >
      <Table
        label="Subtopologies"
        columns={COLUMNS}
        rows={topology}
        rowKey={({ id }) => id}
        pageSize={10}
        empty={null}
      />
    </Card>
  );
}
