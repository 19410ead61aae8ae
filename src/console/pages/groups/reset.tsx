/** Resets a group's offsets. The dialog always shows what the reset would do, and commits only after that preview. */
import { useQuery } from '@tanstack/preact-query';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call, type Input, type Output } from '../../api/client.ts';
import { brokerNow } from '../../api/queries.ts';
import type { GroupDetails } from '../../api/types.ts';
import { Segmented } from '../../ui/button.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Field } from '../../ui/form.tsx';
import { formatCount, formatTime, plural } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Loading, Notice } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Name } from '../../ui/text.tsx';

type Reset = Input<'POST /api/groups/reset'>['body'];
type Change = Output<'POST /api/groups/reset'>['changes'][number];

const KINDS = [
  ['earliest', 'Earliest'],
  ['latest', 'Latest'],
  ['offset', 'Offset'],
  ['time', 'Time'],
  ['shift', 'Shift'],
] as const;
type Kind = (typeof KINDS)[number][0];

const INPUTS = {
  offset: { label: 'Offset', type: 'number', hint: 'A negative offset counts from the end.' },
  time: { label: 'Time', type: 'datetime-local', hint: 'In your time zone.' },
  shift: { label: 'Shift by', type: 'number', hint: 'A negative number goes back.' },
} as const;

const columnsOf = ({ share }: GroupDetails): Column<Change>[] => [
  { header: 'Topic', cell: ({ topic }) => <Name text={topic} /> },
  { header: 'Partition', kind: 'number', cell: ({ partition }) => partition },
  {
    header: share ? 'Start offset' : 'Committed',
    kind: 'number',
    cell: ({ previous }) => formatCount(previous),
  },
  {
    header: 'New offset',
    kind: 'number',
    cell: ({ offset, previous }) =>
      offset === previous ? (
        <span class="muted">{formatCount(offset)}</span>
      ) : (
        <strong>{formatCount(offset)}</strong>
      ),
  },
  { header: 'New lag', kind: 'number', cell: ({ lag }) => formatCount(lag) },
];

/** Returns undefined while the input is incomplete. */
function positionOf(kind: Kind, text: string): Reset['to'] | undefined {
  if (kind === 'earliest' || kind === 'latest') return kind;
  const value = kind === 'time' ? new Date(text).getTime() : Number(text);
  if (text === '' || !Number.isSafeInteger(value)) return undefined;
  return kind === 'time'
    ? { time: Math.max(0, value) }
    : kind === 'offset'
      ? { offset: value }
      : { shift: value };
}

export function ResetDialog({
  details,
  onClose,
}: {
  details: GroupDetails;
  onClose: () => void;
}): JSX.Element {
  const { group, members, partitions } = details;
  const topics = [...new Set(partitions.map((each) => each.topic))];
  const [kind, setKind] = useState<Kind>('earliest');
  const [texts, setTexts] = useState<Partial<Record<Kind, string>>>({
    offset: '0',
    shift: '-1',
    time: formatTime(brokerNow()).slice(0, -'.000'.length).replace(' ', 'T'),
  });
  const [topic, setTopic] = useState(topics.length === 1 ? topics[0]! : '');
  const [partition, setPartition] = useState('');
  const to = positionOf(kind, texts[kind] ?? '');
  const body = to && {
    group,
    to,
    topics: topic === '' ? (topics.length > 0 ? topics : undefined) : [topic],
    partitions: partition === '' ? undefined : [Number(partition)],
  };
  const preview = useQuery({
    queryKey: ['reset preview', body],
    queryFn: ({ signal }) => call('POST /api/groups/reset', { body: { ...body!, preview: true } }, signal),
    enabled: body !== undefined,
    meta: { refreshOn: ['topics', 'groups'] },
    refetchInterval: false,
    gcTime: 0,
  });
  async function reset(): Promise<string> {
    const { changes } = await call('POST /api/groups/reset', { body: body! });
    return `Reset ${plural(changes.length, 'offset')} of ${group}.`;
  }
  const input = kind === 'earliest' || kind === 'latest' ? undefined : INPUTS[kind];
  return (
    <FormDialog
      title={`Reset the offsets of ${group}`}
      submitLabel="Reset offsets"
      wide
      destructive
      canSubmit={preview.isSuccess && members.length === 0}
      onSubmit={reset}
      onClose={onClose}
    >
      <Segmented label="Reset to" options={KINDS} value={kind} onChange={setKind} />
      <div class="fields group-reset">
        <Field label="Topic">
          <select value={topic} onChange={(event) => (setTopic(event.currentTarget.value), setPartition(''))}>
            {topics.length !== 1 && <option value="">All topics</option>}
            {topics.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Field>
        <Field label="Partition">
          <select
            value={partition}
            disabled={topic === ''}
            onChange={(event) => setPartition(event.currentTarget.value)}
          >
            <option value="">All partitions</option>
            {partitions
              .filter((each) => each.topic === topic)
              .map((each) => (
                <option key={each.partition}>{each.partition}</option>
              ))}
          </select>
        </Field>
        {input && (
          <Field key={kind} label={input.label} hint={input.hint}>
            <input
              type={input.type}
              step={1}
              required
              value={texts[kind]}
              onInput={(event) => setTexts({ ...texts, [kind]: event.currentTarget.value })}
            />
          </Field>
        )}
      </div>
      {details.share && (
        <p>The group also forgets which later records it has accepted, and their delivery counts.</p>
      )}
      {members.length > 0 && (
        <Notice tone="warn">
          The group has {plural(members.length, 'member')}, so this is only a preview. Stop its consumers
          first, and evict any that were killed.
        </Notice>
      )}
      {preview.error ? (
        <Notice tone="danger">{preview.error.message}</Notice>
      ) : (
        body && (
          <Card>
            {preview.data ? (
              <Table
                label="Preview"
                columns={columnsOf(details)}
                rows={preview.data.changes}
                rowKey={(row) => `${row.topic} ${row.partition}`}
                pageSize={10}
                empty={null}
              />
            ) : (
              <Loading />
            )}
          </Card>
        )
      )}
    </FormDialog>
  );
}
