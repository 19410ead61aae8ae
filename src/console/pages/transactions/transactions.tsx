/** The open transactions, the partitions that each holds back, and who waits behind it. */
import { GitCommitHorizontal } from 'lucide-preact';
import type { JSX } from 'preact';
import { brokerNow, currentData, useApi } from '../../api/queries.ts';
import type { Flow, Transaction } from '../../api/types.ts';
import { recordUrl } from '../../links.ts';
import { formatCount, formatDuration, UNKNOWN, visible } from '../../ui/format.ts';
import { Card, Facts, Page } from '../../ui/page.tsx';
import { Badge, Empty, Loaded, Notice } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { ClientLink, GroupLink, Name, Time, TopicLink } from '../../ui/text.tsx';
import { FewLinks } from '../groups/links.tsx';
import { Findings, useFindings } from '../home/findings.tsx';
import { useFlow } from '../home/flow.ts';

const POLL_MS = 1000;
const MAX_SHOWN = 30;

type HeldPartition = Transaction['partitions'][number];

function Blocked({
  partition,
  readers,
}: {
  partition: HeldPartition;
  readers: Flow['readers'];
}): JSX.Element {
  const { topic, groups, firstOffset } = partition;
  const others = readers.filter(
    (reader) => firstOffset !== null && reader.isConnected && reader.topic === topic,
  );
  const links = [
    ...groups.map((group) => <GroupLink key={`group ${group}`} group={group} />),
    ...others.map(({ clientId }) => (
      <span key={`client ${clientId}`}>
        <ClientLink clientId={clientId} /> <span class="muted">no group</span>
      </span>
    )),
  ];
  return links.length > 0 ? <FewLinks max={5} links={links} /> : <span class="muted">nobody</span>;
}

function Age({ transaction: { startedAt, timeoutMs } }: { transaction: Transaction }): JSX.Element {
  if (startedAt === null || timeoutMs === null) return <>{UNKNOWN}</>;
  const ageMs = Math.max(0, brokerNow() - startedAt);
  return (
    <>
      {formatDuration(ageMs)}{' '}
      <span class="muted">
        of its timeout of {formatDuration(timeoutMs)}, since <Time ms={startedAt} />
      </span>
    </>
  );
}

function TransactionCard({
  transaction,
  readers,
}: {
  transaction: Transaction;
  readers: Flow['readers'];
}): JSX.Element {
  const { transactionalId, producerId, state, client, partitions } = transaction;
  const columns: Column<HeldPartition>[] = [
    { header: 'Topic', cell: ({ topic }) => <TopicLink topic={topic} /> },
    { header: 'Partition', kind: 'number', cell: ({ partition }) => partition },
    {
      header: 'Held from offset',
      kind: 'number',
      cell: ({ topic, partition, firstOffset }) =>
        firstOffset === null ? (
          UNKNOWN
        ) : (
          <Name text={formatCount(firstOffset)} href={recordUrl(topic, partition, firstOffset)} />
        ),
    },
    { header: 'Offsets held', kind: 'number', cell: ({ heldOffsets }) => formatCount(heldOffsets) },
    {
      header: 'Blocks, if read_committed',
      cell: (partition) => <Blocked partition={partition} readers={readers} />,
    },
  ];
  return (
    <Card
      title={transactionalId === null ? `Producer id ${producerId}` : visible(transactionalId)}
      actions={
        state === null ? (
          <Badge tone="danger">unknown to its coordinator</Badge>
        ) : (
          <Badge tone="info">{state}</Badge>
        )
      }
    >
      <div class="card-body">
        <Facts
          items={[
            ['Open for', <Age key="age" transaction={transaction} />],
            client !== null && [
              'Client',
              <div key="client" class="row">
                <ClientLink clientId={client.clientId} />
                {!client.isConnected && <Badge tone="danger">disconnected</Badge>}
                <span class="muted">
                  last wrote at <Time ms={client.lastWriteAt} />
                </span>
              </div>,
            ],
            ['Producer id', producerId],
          ]}
        />
      </div>
      <Table
        label={`Partitions of producer id ${producerId}`}
        columns={columns}
        rows={partitions}
        rowKey={({ topic, partition }) => `${topic} ${partition}`}
        pageSize={10}
        empty={null}
      />
    </Card>
  );
}

export function TransactionsPage(): JSX.Element {
  const query = useApi('GET /api/transactions', {}, { everyMs: POLL_MS });
  const { data: flow } = useFlow();
  const findings = useFindings(query.isFetched);
  const { transactions = [], problem } = currentData(query) ?? {};
  return (
    <Page
      title="Transactions"
      summary="Until a transaction ends, read_committed consumers stop at its first record in each partition."
    >
      {problem && <Notice tone="warn">{problem}</Notice>}
      <Findings findings={findings?.filter(({ code }) => code === 'open-transaction')} />
      {transactions.slice(0, MAX_SHOWN).map((transaction) => (
        <TransactionCard
          key={transaction.producerId}
          transaction={transaction}
          readers={flow?.readers ?? []}
        />
      ))}
      {transactions.length > MAX_SHOWN && (
        <p class="muted">
          These are the oldest {MAX_SHOWN} of {formatCount(transactions.length)} open transactions.
        </p>
      )}
      {transactions.length === 0 && (
        <Card>
          <Loaded query={query}>
            {() => (
              <Empty icon={GitCommitHorizontal} title="No transaction is open">
                A transaction appears here from its first write until it commits or aborts.
              </Empty>
            )}
          </Loaded>
        </Card>
      )}
    </Page>
  );
}
