import { Plus, RotateCcw, X, Zap } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useApi } from '../../api/queries.ts';
import type { Fault, FaultOptions } from '../../api/types.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { formatCount } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Badge, Empty, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { ClientLink, GroupLink, TopicLink } from '../../ui/text.tsx';
import { act } from '../../ui/toasts.tsx';
import { addFault, describeEffect, describeFault, removeFaults } from './fault-actions.ts';
import { FaultDialog } from './fault-dialog.tsx';

const COMMON_FAULTS: Record<string, FaultOptions> = {
  'Fail one produce': { api: 'Produce', error: 'NOT_ENOUGH_REPLICAS', times: 1 },
  'Lose one produce response': { api: 'Produce', disconnect: 'after', times: 1 },
  'Slow down produces': { api: 'Produce', delayMs: 2000 },
  'Slow down fetches': { api: 'Fetch', delayMs: 2000 },
  'Fail commits': { api: 'OffsetCommit', error: 'COORDINATOR_NOT_AVAILABLE' },
};

function Scope({ topic, partition, group, clientId }: Fault): JSX.Element {
  if ([topic, partition, group, clientId].every((each) => each === undefined))
    return <span class="muted">Every client</span>;
  const part = (noun: string, name: JSX.Element | number): JSX.Element => (
    <span class="nowrap">
      <span class="muted">{noun}</span> {name}
    </span>
  );
  return (
    <div class="row controls-scope">
      {topic !== undefined && part('topic', <TopicLink topic={topic} />)}
      {partition !== undefined && part('partition', partition)}
      {group !== undefined && part('group', <GroupLink group={group} />)}
      {clientId !== undefined && part('client', <ClientLink clientId={clientId} />)}
    </div>
  );
}

function optionsOf(fault: Fault): FaultOptions {
  const { api, topic, partition, group, clientId, times, error, delayMs, disconnect } = fault;
  return { api, topic, partition, group, clientId, times, error, delayMs, disconnect };
}

const COLUMNS: Column<Fault>[] = [
  {
    header: 'Fault',
    cell: (fault) => (
      <span class={`controls-fault ${fault.active ? '' : 'muted'}`}>{describeEffect(fault)}</span>
    ),
  },
  { header: 'Applies to', cell: Scope },
  {
    header: 'State',
    cell: ({ active }) => <Badge tone={active ? 'warn' : 'neutral'}>{active ? 'active' : 'ended'}</Badge>,
  },
  {
    header: 'Hits',
    kind: 'number',
    cell: ({ hits, times }) => formatCount(hits) + (times === undefined ? '' : ` of ${formatCount(times)}`),
  },
  {
    header: 'Actions',
    kind: 'actions',
    cell: (fault) =>
      fault.active ? (
        <IconButton
          icon={X}
          label={`Remove: ${describeFault(fault)}`}
          onClick={() => void removeFaults(fault)}
        />
      ) : (
        <IconButton
          icon={RotateCcw}
          label={`Add again: ${describeFault(fault)}`}
          onClick={() => void act(() => addFault(optionsOf(fault)))}
        />
      ),
  },
];

export function Faults(): JSX.Element {
  const query = useApi('GET /api/faults', {}, { refreshOn: ['faults'] });
  const [isAdding, setAdding] = useState(false);
  return (
    <Card
      title="Faults"
      summary="If several faults match a request, the one that was added first applies."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
          Add fault
        </Button>
      }
    >
      <div class="row controls-common" role="group" aria-label="Common faults">
        {Object.entries(COMMON_FAULTS).map(([label, fault]) => (
          <Button
            key={label}
            size="small"
            title={describeFault(fault)}
            onClick={() => void act(() => addFault(fault))}
          >
            {label}
          </Button>
        ))}
      </div>
      <Loaded query={query}>
        {({ faults }) => (
          <Table
            label="Faults"
            columns={COLUMNS}
            rows={faults.toSorted((a, b) => Number(b.active) - Number(a.active) || b.id - a.id)}
            rowKey={({ id }) => id}
            pageSize={6}
            empty={
              <Empty icon={Zap} title="No faults">
                A fault makes clients' requests fail, wait or lose their connection.
              </Empty>
            }
          />
        )}
      </Loaded>
      {isAdding && <FaultDialog onClose={() => setAdding(false)} />}
    </Card>
  );
}
