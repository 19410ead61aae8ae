/** One client id: its refusals, what it writes and reads, and its connections. */
import { Cable, ScrollText } from 'lucide-preact';
import type { JSX } from 'preact';
import { Link } from 'wouter-preact';
import { useApi } from '../../api/queries.ts';
import type { ActivityEntry, Connection } from '../../api/types.ts';
import { requestsUrl } from '../../links.ts';
import { formatBytes, formatCount, plural } from '../../ui/format.ts';
import { Card, Facts, Page } from '../../ui/page.tsx';
import { Badge, Empty, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { GroupLink, Name, Time, TopicLink } from '../../ui/text.tsx';
import { FewLinks } from '../groups/links.tsx';
import { Findings, useFindings } from '../home/findings.tsx';
import { EntryTable } from '../requests/entries.tsx';
import { type Client, describeClient } from './clients.ts';
import { CONNECTIONS_MS, Names } from './list.tsx';

function roleOf({ writes, reads, group }: Connection): string {
  const roles = [
    writes.length > 0 && 'produces',
    reads.length > 0 && 'fetches',
    group !== null && 'group member',
  ];
  return roles.filter(Boolean).join(', ');
}

const CONNECTION_COLUMNS: Column<Connection>[] = [
  { header: 'Connection', sortBy: ({ id }) => id, cell: ({ id }) => `#${id}` },
  {
    header: 'State',
    cell: ({ closedAt, error, reason }) =>
      error !== null ? (
        <Badge tone="danger" title={reason ?? undefined}>
          {error}
        </Badge>
      ) : closedAt === null ? (
        <Badge tone="ok">open</Badge>
      ) : (
        <Badge>closed</Badge>
      ),
  },
  { header: 'Use', cell: (connection) => <Name text={roleOf(connection) || null} /> },
  { header: 'From', cell: ({ address }) => address },
  { header: 'To', wideOnly: true, cell: ({ nodeId, listener }) => `node ${nodeId}, ${listener}` },
  { header: 'Opened', wideOnly: true, cell: ({ openedAt }) => <Time ms={openedAt} /> },
  { header: 'Last request', wideOnly: true, cell: ({ lastRequestAt }) => <Time ms={lastRequestAt} /> },
  {
    header: 'Requests',
    kind: 'number',
    sortBy: (row) => row.requests,
    cell: (row) => formatCount(row.requests),
  },
  { header: 'Received', kind: 'number', wideOnly: true, cell: (row) => formatBytes(row.requestBytes) },
  { header: 'Sent', kind: 'number', wideOnly: true, cell: (row) => formatBytes(row.responseBytes) },
];

function TrafficCard({
  title,
  unit,
  traffic,
}: {
  title: string;
  unit: string;
  traffic: Client['writes'];
}): JSX.Element | null {
  if (traffic.size === 0) return null;
  return (
    <Card title={title}>
      <Table
        label={title}
        columns={[
          { header: 'Topic', cell: ([topic]) => <TopicLink topic={topic} /> },
          {
            header: unit,
            kind: 'number',
            sortBy: ([, row]) => row.records,
            cell: ([, row]) => formatCount(row.records),
          },
          { header: 'Size', kind: 'number', cell: ([, row]) => formatBytes(row.bytes) },
        ]}
        rows={[...traffic]}
        rowKey={([topic]) => topic}
        pageSize={10}
        empty={null}
      />
    </Card>
  );
}

function ClientView({ client }: { client: Client }): JSX.Element {
  const { software, principals, groups, connections, writes, reads } = client;
  const duplicates = connections.reduce((total, each) => total + each.duplicates, 0);
  return (
    <>
      <Card padded>
        <Facts
          items={[
            [
              'Software',
              software.length > 0 ? (
                <Names texts={software} />
              ) : (
                <span class="muted">The client has not named it.</span>
              ),
            ],
            ['Principal', <Names key="principals" texts={principals} />],
            groups.length > 0 && [
              'Groups',
              <FewLinks
                key="groups"
                max={10}
                links={groups.map((group) => (
                  <GroupLink key={group} group={group} />
                ))}
              />,
            ],
            duplicates > 0 && [
              'Retries',
              `${plural(duplicates, 'record')} came again, which the broker did not store twice`,
            ],
          ]}
        />
      </Card>
      {writes.size + reads.size > 0 && (
        <div class="columns">
          <TrafficCard title="Writes" unit="Records" traffic={writes} />
          <TrafficCard title="Reads" unit="Offsets" traffic={reads} />
        </div>
      )}
      <Card title="Connections">
        <Table
          label="Connections"
          columns={CONNECTION_COLUMNS}
          rows={connections.toReversed()}
          rowKey={({ id }) => id}
          pageSize={20}
          empty={null}
        />
      </Card>
    </>
  );
}

export function ClientPage({ clientId }: { clientId: string | null }): JSX.Element {
  const query = useApi('GET /api/connections', {}, { everyMs: CONNECTIONS_MS });
  const errors = useApi(
    'GET /api/activity',
    { clientId: clientId ?? undefined, errorsOnly: true },
    { everyMs: CONNECTIONS_MS },
  );
  const findings = useFindings(query.isFetched);
  const connections = query.data?.connections.filter((each) => each.clientId === clientId) ?? [];
  const client = connections.length > 0 ? describeClient(clientId, connections) : undefined;
  // A refusal that repeats gets a new id, and keeps its place by its first one.
  const refusals: ActivityEntry[] = (errors.data?.entries ?? [])
    .filter((entry) => entry.clientId === clientId)
    .sort((a, b) => b.firstId - a.firstId);
  return (
    <Page
      title={clientId ?? 'No client id'}
      parent={{ label: 'Clients', href: '/clients' }}
      status={
        query.data && (client?.openCount ? <Badge tone="ok">connected</Badge> : <Badge>disconnected</Badge>)
      }
      actions={
        clientId && (
          <Link href={requestsUrl({ clientId })} class="button" data-variant="quiet">
            <ScrollText />
            Requests
          </Link>
        )
      }
    >
      {clientId !== null && (
        <Findings findings={findings?.filter((finding) => finding.clientId === clientId)} />
      )}
      {client ? (
        <ClientView client={client} />
      ) : (
        <Card>
          <Loaded query={query}>
            {() => (
              <Empty icon={Cable} title="No connection has this client id">
                The broker lists the open connections, and the last 100 that closed.
              </Empty>
            )}
          </Loaded>
        </Card>
      )}
      {refusals.length > 0 && (
        <Card title="Refusals">
          <EntryTable label="Refusals" entries={refusals} withoutClient pageSize={10} empty={null} />
        </Card>
      )}
    </Page>
  );
}
