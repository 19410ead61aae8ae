import { Plus } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import type { TopicDetails } from '../../api/types.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog, FormDialog, textOf } from '../../ui/dialog.tsx';
import { Field } from '../../ui/form.tsx';
import { formatBytes, formatCount, plural, UNKNOWN } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Badge, Empty, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Time } from '../../ui/text.tsx';
import { useUrlState } from '../../ui/url-state.ts';

type Partition = TopicDetails['partitions'][number];

const figure = (header: string, of: (row: Partition) => number | null): Column<Partition> => ({
  header,
  kind: 'number',
  sortBy: of,
  cell: (row) => formatCount(of(row)),
});

const COLUMNS: Column<Partition>[] = [
  { header: 'Partition', sortBy: (row) => row.partition, cell: (row) => <strong>{row.partition}</strong> },
  {
    header: 'Leader',
    sortBy: (row) => row.leader,
    cell: ({ leader, problem }) =>
      leader ?? (
        <Badge tone="danger" title={problem ?? undefined}>
          none
        </Badge>
      ),
  },
  { header: 'Replicas', wideOnly: true, cell: ({ replicas }) => replicas.join(', ') },
  {
    header: 'ISR',
    cell: ({ isr, replicas }) =>
      isr.length < replicas.length ? (
        <Badge tone="warn" title={`Out of sync: ${replicas.filter((id) => !isr.includes(id)).join(', ')}`}>
          {isr.join(', ') || 'none'}
        </Badge>
      ) : (
        <span class="nowrap">{isr.join(', ')}</span>
      ),
  },
  figure('Start', (row) => row.start),
  {
    ...figure('Last stable', (row) => row.lastStableOffset),
    cell: ({ lastStableOffset, end }) =>
      lastStableOffset === end ? (
        formatCount(lastStableOffset)
      ) : (
        <Badge tone="warn" title="An open transaction begins here, so read_committed consumers wait.">
          {formatCount(lastStableOffset)}
        </Badge>
      ),
  },
  figure('End', (row) => row.end),
  figure('Records', (row) => row.records),
  { ...figure('Size', (row) => row.sizeBytes), wideOnly: true, cell: (row) => formatBytes(row.sizeBytes) },
];

function SegmentsDialog(props: { topic: string; partition: number; onClose: () => void }): JSX.Element {
  const { topic, partition, onClose } = props;
  const query = useApi(
    'GET /api/topics/{topic}/partitions/{partition}/segments',
    { topic, partition },
    { refreshOn: ['topics'] },
  );
  return (
    <Dialog wide title={`Segments of ${topic}-${partition}`} onClose={onClose}>
      <div class="dialog-body">
        <Card>
          <Loaded query={query}>
            {({ segments }) => (
              <Table
                label="Segments"
                rows={segments}
                rowKey={({ baseOffset }) => baseOffset}
                empty={<Empty title="No segments yet">The partition's first record makes one.</Empty>}
                columns={[
                  {
                    header: 'Base offset',
                    cell: ({ baseOffset, isActive, isCompacted }) => (
                      <div class="row">
                        {formatCount(baseOffset)}
                        {isActive && <Badge tone="accent">active</Badge>}
                        {isCompacted && <Badge>compacted</Badge>}
                      </div>
                    ),
                  },
                  { header: 'Records', kind: 'number', cell: (row) => formatCount(row.records) },
                  { header: 'Size', kind: 'number', cell: (row) => formatBytes(row.sizeBytes) },
                  {
                    header: 'Newest timestamp',
                    kind: 'number',
                    cell: (row) => <Time ms={row.maxTimestamp} />,
                  },
                ]}
              />
            )}
          </Loaded>
        </Card>
      </div>
    </Dialog>
  );
}

function AddPartitionsDialog({ topic, onClose }: { topic: TopicDetails; onClose: () => void }): JSX.Element {
  const { length } = topic.partitions;
  async function add(form: FormData): Promise<string> {
    const count = Number(textOf(form, 'count'));
    await call('POST /api/topics/{topic}/partitions', { topic: topic.topic, body: { count } });
    return `The topic ${topic.topic} now has ${plural(count, 'partition')}.`;
  }
  return (
    <FormDialog
      title={`Add partitions to ${topic.topic}`}
      submitLabel="Add partitions"
      onSubmit={add}
      onClose={onClose}
    >
      <Field
        label="Partitions in all"
        hint={`The topic has ${formatCount(length)}. Partitions cannot be removed, and a key's new records may go to another partition than its old ones.`}
      >
        <input name="count" type="number" min={length + 1} required defaultValue={length + 1} />
      </Field>
    </FormDialog>
  );
}

export function PartitionsView({ topic }: { topic: TopicDetails }): JSX.Element {
  const [opened, setOpened] = useUrlState('segments');
  const [isAdding, setAdding] = useState(false);
  const shown = topic.partitions.find(({ partition }) => String(partition) === opened);
  const segments: Column<Partition> = {
    header: 'Segments',
    kind: 'number',
    cell: ({ partition, segments: count }) =>
      count === null ? (
        UNKNOWN
      ) : (
        <Button
          size="small"
          aria-label={`${plural(count, 'segment')} of partition ${partition}`}
          onClick={() => setOpened(String(partition))}
        >
          {plural(count, 'segment')}
        </Button>
      ),
  };
  return (
    <>
      <Card
        title={plural(topic.partitions.length, 'partition')}
        actions={
          !topic.isInternal && (
            <Button icon={Plus} onClick={() => setAdding(true)}>
              Add partitions
            </Button>
          )
        }
      >
        <Table
          label="Partitions"
          columns={[...COLUMNS, segments]}
          rows={topic.partitions}
          rowKey={({ partition }) => partition}
          empty={null}
        />
      </Card>
      {shown && (
        <SegmentsDialog topic={topic.topic} partition={shown.partition} onClose={() => setOpened('')} />
      )}
      {isAdding && <AddPartitionsDialog topic={topic} onClose={() => setAdding(false)} />}
    </>
  );
}
