/** The broker's own facts, listeners and settings. */
import type { JSX } from 'preact';
import { useRoute } from 'wouter-preact';
import { useApi, useBrokerQuery } from '../../api/queries.ts';
import type { Broker } from '../../api/types.ts';
import { CopyButton } from '../../ui/code.tsx';
import { Card, Facts, NotFound, Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Table } from '../../ui/table.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { SettingsTable } from './table.tsx';

const FORMS = { lone: 'One broker', local: 'A local cluster', quorum: "A broker under Kafka's controllers" };

const copyable = (label: string, text: string, shown = text): [string, JSX.Element] => [
  label,
  <span class="settings-copy">
    <code>{shown}</code> <CopyButton text={text} label={`Copy: ${label}`} />
  </span>,
];

function BrokerFacts({ broker }: { broker: Broker }): JSX.Element {
  const { version, kafkaVersion, form, profile, clusterId, brokers, ca, nodes } = broker;
  return (
    <div class="columns">
      <Card title="Broker" padded>
        <Facts
          items={[
            ['Version', `Ottla ${version}`],
            ['Runs as', `${FORMS[form]}, with the ${profile} profile`],
            kafkaVersion !== undefined && ['Clients see', `Kafka ${kafkaVersion}`],
            copyable('Cluster id', clusterId),
            copyable('Bootstrap servers', brokers.join(',')),
            copyable('Schema registry', `${location.origin}/registry`),
            copyable('HTTP API', `${location.origin}/api/openapi.json`),
            ca !== '' && copyable('CA certificate', ca, 'ca.pem'),
          ]}
        />
      </Card>
      <Card title="Listeners">
        <Table
          label="Listeners"
          rows={nodes.flatMap(({ id, listeners }) => listeners.map((listener) => ({ id, ...listener })))}
          rowKey={({ id, name }) => `${id} ${name}`}
          pageSize={6}
          empty={<Empty title="No listeners" />}
          columns={[
            { header: 'Node', cell: ({ id }) => id },
            { header: 'Name', cell: ({ name }) => name },
            { header: 'Protocol', cell: ({ protocol }) => protocol },
            { header: 'Address', cell: ({ address }) => <code>{address}</code> },
          ]}
        />
      </Card>
    </div>
  );
}

function NodeSettings({ nodes }: Pick<Broker, 'nodes'>): JSX.Element {
  const [wanted, setWanted] = useUrlState('node');
  const running = nodes.filter(({ state }) => state === 'up').map(({ id }) => id);
  const node = running.find((id) => String(id) === wanted) ?? running[0];
  const query = useApi('GET /api/settings', { node }, { enabled: node !== undefined });
  if (node === undefined)
    return (
      <Card>
        <Empty title="Every node is down or isolated">Start or rejoin one to read its settings.</Empty>
      </Card>
    );
  return (
    <SettingsTable
      query={query}
      title="Broker settings"
      summary="They are read-only here."
      tools={
        nodes.length > 1 && (
          <select aria-label="Node" value={node} onChange={(event) => setWanted(event.currentTarget.value)}>
            {running.map((id) => (
              <option key={id} value={id}>
                Node {id}
              </option>
            ))}
          </select>
        )
      }
    />
  );
}

export function SettingsSection(): JSX.Element {
  const query = useBrokerQuery();
  if (!useRoute('/settings')[0]) return <NotFound />;
  return (
    <Page title="Settings">
      <Loaded query={query}>
        {(broker) => (
          <>
            <BrokerFacts broker={broker} />
            <NodeSettings nodes={broker.nodes} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
