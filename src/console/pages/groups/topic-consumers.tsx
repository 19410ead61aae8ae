/** Who writes and who reads one topic. */
import { Send, Users } from 'lucide-preact';
import type { JSX } from 'preact';
import { Link } from 'wouter-preact';
import type { Output } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import type { Flow } from '../../api/types.ts';
import { requestsUrl } from '../../links.ts';
import { formatCount } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Badge, Empty, Loaded } from '../../ui/states.tsx';
import { Table } from '../../ui/table.tsx';
import { ClientLink, GroupLink, Time } from '../../ui/text.tsx';
import { Findings, useFindings } from '../home/findings.tsx';
import { OWN_WRITERS, rateOf, showRate, useFlow } from '../home/flow.ts';
import { FewLinks } from './links.tsx';
import { GroupState } from './state.tsx';

type Origin = NonNullable<Output<'GET /api/topics/{topic}/origin'>['origin']>;

const ORIGINS: Record<Origin['how'], string> = {
  'auto-created': 'Auto-created for the client ',
  CreateTopics: 'Created by the client ',
  start: "Created by the broker's start",
  kit: 'Created by the console or the test kit',
  broker: 'Created by the broker',
};

const Presence = ({ isConnected }: { isConnected: boolean }): JSX.Element =>
  isConnected ? <Badge tone="ok">connected</Badge> : <Badge>disconnected</Badge>;

function Writers({ flow, topic }: { flow: Flow; topic: string }): JSX.Element {
  const keyOf = ({ source, clientId }: Flow['writers'][number]): string => JSON.stringify([source, clientId]);
  return (
    <Table
      label="Producers"
      columns={[
        {
          header: 'Client',
          cell: ({ source, clientId }) =>
            source === 'client' ? <ClientLink clientId={clientId} /> : OWN_WRITERS[source],
        },
        {
          header: 'State',
          cell: ({ source, isConnected }) => source === 'client' && <Presence isConnected={isConnected} />,
        },
        { header: 'Records written', kind: 'number', cell: ({ records }) => showRate(rateOf(flow, records)) },
      ]}
      rows={flow.writers
        .filter((writer) => writer.topic === topic)
        .sort((a, b) => keyOf(a).localeCompare(keyOf(b)))}
      rowKey={keyOf}
      empty={
        <Empty icon={Send} title="No producers seen">
          A client appears here when it writes to this topic.
        </Empty>
      }
    />
  );
}

function Readers({ flow, topic }: { flow: Flow; topic: string }): JSX.Element {
  const groups = flow.groups.flatMap(({ group, state, clientIds, topics }) =>
    topics
      .filter((each) => each.topic === topic)
      .map(({ lag, records }) => ({
        key: `group ${group}`,
        name: <GroupLink group={group} />,
        state: <GroupState state={state} />,
        clientIds: [...new Set<string | null>(clientIds)],
        lag,
        records,
      })),
  );
  const others = flow.readers
    .filter((reader) => reader.topic === topic)
    .map(({ clientId, isConnected, records }) => ({
      key: `client ${clientId}`,
      name: <span class="muted">no group</span>,
      state: <Presence isConnected={isConnected} />,
      clientIds: [clientId],
      lag: null,
      records,
    }));
  return (
    <Table
      label="Consumers"
      columns={[
        { header: 'Group', cell: ({ name }) => name },
        { header: 'State', cell: ({ state }) => state },
        {
          header: 'Clients',
          cell: ({ clientIds }) => (
            <FewLinks
              links={clientIds.map((id) => (
                <ClientLink key={id} clientId={id} />
              ))}
            />
          ),
        },
        { header: 'Lag', kind: 'number', sortBy: ({ lag }) => lag, cell: ({ lag }) => formatCount(lag) },
        { header: 'Records read', kind: 'number', cell: ({ records }) => showRate(rateOf(flow, records)) },
      ]}
      rows={[...groups, ...others]}
      rowKey={({ key }) => key}
      empty={
        <Empty icon={Users} title="No consumers seen">
          A group appears here when it subscribes to this topic, and any other client when it fetches from it.
        </Empty>
      }
    />
  );
}

export function TopicConsumers({ topic }: { topic: string }): JSX.Element {
  const query = useFlow();
  const origin = useApi('GET /api/topics/{topic}/origin', { topic }, { everyMs: false }).data?.origin;
  const findings = useFindings(query.isFetched);
  return (
    <>
      <Findings findings={findings?.filter(({ topics }) => topics.includes(topic))} />
      <Card title="Producers">
        <Loaded query={query}>{(flow) => <Writers flow={flow} topic={topic} />}</Loaded>
      </Card>
      <Card title="Consumers">
        <Loaded query={query}>{(flow) => <Readers flow={flow} topic={topic} />}</Loaded>
      </Card>
      <p class="muted">
        {origin && (
          <>
            {ORIGINS[origin.how]}
            {ORIGINS[origin.how].endsWith(' ') && <ClientLink clientId={origin.clientId} />} at{' '}
            <Time ms={origin.time} />.{' '}
          </>
        )}
        <Link href={requestsUrl({ topic })}>See this topic's requests</Link>
      </p>
    </>
  );
}
