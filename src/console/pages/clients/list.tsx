import { Cable, SearchX } from 'lucide-preact';
import type { JSX } from 'preact';
import { Link } from 'wouter-preact';
import { useApi } from '../../api/queries.ts';
import { Checkbox, FilterInput, matchesFilter } from '../../ui/form.tsx';
import { formatCount, plural } from '../../ui/format.ts';
import { Card, Page } from '../../ui/page.tsx';
import { Badge, Empty, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { ClientLink, Name, Time, TopicLink } from '../../ui/text.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { FewLinks } from '../groups/links.tsx';
import { type Client, listClients } from './clients.ts';

/** The page of the connections that never sent a client id, such as those whose TLS handshake failed. */
export const UNNAMED_PATH = '/clients/unnamed';
export const CONNECTIONS_MS = 1500;

export const Names = ({ texts }: { texts: string[] }): JSX.Element => (
  <FewLinks
    max={2}
    links={texts.map((text) => (
      <Name key={text} text={text} />
    ))}
  />
);

const topicLinks = (traffic: Client['writes']): JSX.Element => (
  <FewLinks
    max={2}
    links={Array.from(traffic.keys(), (topic) => (
      <TopicLink key={topic} topic={topic} />
    ))}
  />
);

const columnsFor = (clients: Client[]): (Column<Client> | false)[] => [
  {
    header: 'Client',
    sortBy: ({ clientId }) => clientId ?? '',
    cell: ({ clientId, refusals }) => (
      <div class="row">
        {clientId === null ? (
          <Name text="No client id" href={UNNAMED_PATH} />
        ) : (
          <ClientLink clientId={clientId} />
        )}
        {refusals > 0 && <Badge tone="danger">{plural(refusals, 'refusal')}</Badge>}
      </div>
    ),
  },
  { header: 'Writes', cell: ({ writes }) => topicLinks(writes) },
  { header: 'Reads', cell: ({ reads }) => topicLinks(reads) },
  { header: 'Software', wideOnly: true, cell: ({ software }) => <Names texts={software} /> },
  clients.some(({ principals }) => principals.some((each) => each !== 'User:ANONYMOUS')) && {
    header: 'Principal',
    wideOnly: true,
    cell: ({ principals }) => <Names texts={principals} />,
  },
  {
    header: 'Connections',
    kind: 'number',
    sortBy: ({ openCount }) => openCount,
    cell: ({ openCount }) => (openCount > 0 ? formatCount(openCount) : <span class="muted">closed</span>),
  },
  {
    header: 'Last request',
    kind: 'number',
    wideOnly: true,
    cell: ({ lastSeenAt }) => <Time ms={lastSeenAt} />,
  },
];

export function ClientList(): JSX.Element {
  const [filter, setFilter] = useUrlState('filter');
  const [connected, setConnected] = useUrlState('connected');
  const query = useApi('GET /api/connections', {}, { everyMs: CONNECTIONS_MS });
  const clients = listClients(query.data?.connections ?? []);
  const isWanted = ({ clientId, openCount, software, principals, groups, writes, reads }: Client): boolean =>
    (connected === '' || openCount > 0) &&
    matchesFilter(filter, clientId, ...software, ...principals, ...groups, ...writes.keys(), ...reads.keys());
  const empty =
    clients.length > 0 ? (
      <Empty icon={SearchX} title="No client matches the filter" />
    ) : (
      <Empty icon={Cable} title="No client has connected">
        The overview has <Link href="/?connect=true">code that connects to this broker</Link>.
      </Empty>
    );
  return (
    <Page title="Clients" summary="The open connections and the last 100 that closed, by client id.">
      <div class="row">
        <FilterInput label="Filter clients" value={filter} onChange={setFilter} />
        <span class="grow" />
        <Checkbox
          label="Connected only"
          checked={connected !== ''}
          onChange={(on) => setConnected(on ? 'true' : '')}
        />
      </div>
      <Card>
        <Loaded query={query}>
          {() => (
            <Table
              label="Clients"
              columns={columnsFor(clients)}
              rows={clients.filter(isWanted)}
              rowKey={({ clientId }) => JSON.stringify(clientId)}
              empty={empty}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
