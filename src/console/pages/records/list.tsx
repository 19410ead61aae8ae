/** The table of one page of records, or the state that stands in its place. */
import { Inbox, SearchX } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { Bytes, Decoding, ShownRecord, TopicDetails } from '../../api/types.ts';
import { recordUrl } from '../../links.ts';
import { Button } from '../../ui/button.tsx';
import { formatBytes, UNKNOWN, visible } from '../../ui/format.ts';
import { Badge, Empty, Failure, Loading, type Tone } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Time } from '../../ui/text.tsx';
import { isText, lengthOf, startOf } from './bytes.ts';
import { type Feed, idOf, isWrongAddress } from './feed.ts';
import { changeQuery, isLive, type RecordQuery } from './query.ts';

export type Selection = ReadonlyMap<string, ShownRecord>;

const PREVIEW_LENGTH = 200;

const KINDS: Record<Exclude<ShownRecord['kind'], 'record'>, [label: string, tone: Tone]> = {
  aborted: ['aborted', 'danger'],
  open: ['open transaction', 'warn'],
  'commit-marker': ['commit marker', 'ok'],
  'abort-marker': ['abort marker', 'danger'],
  damaged: ['damaged batch', 'danger'],
};

export const KindBadge = ({ record: { kind } }: { record: ShownRecord }): JSX.Element | null =>
  kind === 'record' ? null : <Badge tone={KINDS[kind][1]}>{KINDS[kind][0]}</Badge>;

/** A marker and a damaged batch hold nothing that a producer sent. */
export const hasContent = ({ kind }: ShownRecord): boolean => kind !== 'damaged' && !kind.endsWith('-marker');

function preview(content: Bytes, decoded: Decoding | undefined): JSX.Element {
  const shown = decoded?.json ?? content;
  if (shown === null || shown === '') return <span class="muted">{shown === null ? UNKNOWN : '""'}</span>;
  const isBinary = typeof shown !== 'string' || !isText(shown.slice(0, PREVIEW_LENGTH));
  return (
    <bdi class={`mono ellipsis ${isBinary ? 'muted' : ''}`}>
      {visible(startOf(shown, PREVIEW_LENGTH).replace(/\s+/g, ' '))}
    </bdi>
  );
}

function valueCell(record: ShownRecord): JSX.Element {
  const { value, decodedValue } = record;
  return (
    <div class="records-value">
      <KindBadge record={record} />
      {decodedValue?.reason && <Badge tone="warn">not decoded</Badge>}
      {hasContent(record) && (value === null ? <Badge>tombstone</Badge> : preview(value, decodedValue))}
    </div>
  );
}

interface Props {
  topic: TopicDetails;
  query: RecordQuery;
  feed: Feed;
  openId: string;
  selection: Selection;
  onOpen: (id: string) => void;
  onSelect: (selection: Selection) => void;
}

const showNewest = (): void => changeQuery({ from: '', at: '' });

function NoRecords({ topic, query, feed }: Props): JSX.Element {
  const { search } = feed.state;
  const live = isLive(query);
  if (search?.state === 'progress') return <Loading />;
  if (search?.state === 'stopped')
    return <Empty icon={SearchX} title="No match before the search was stopped" />;
  if (search)
    return (
      <Empty icon={SearchX} title="No record matches">
        {live
          ? 'New records that match will appear here.'
          : 'The search began at the position that you chose.'}
      </Empty>
    );
  if (!live)
    return (
      <Empty
        icon={Inbox}
        title="No records from here on"
        action={<Button onClick={showNewest}>Show the newest</Button>}
      />
    );
  const partitions = topic.partitions.filter(
    ({ partition }) => query.selection.partition?.includes(partition) ?? true,
  );
  if (partitions.some(({ start, end }) => start !== end))
    return (
      <Empty
        icon={Inbox}
        title="No committed records"
        action={
          <Button onClick={() => changeQuery({ show: ['aborted', 'markers', 'open'] })}>
            Show all that the log holds
          </Button>
        }
      >
        A read_committed consumer gets nothing here. The log may hold aborted records, markers or an open
        transaction.
      </Empty>
    );
  return (
    <Empty
      icon={Inbox}
      title={partitions.some(({ start }) => start !== 0) ? 'All records have been deleted' : 'No records yet'}
    >
      Records appear here as soon as a producer writes them.
    </Empty>
  );
}

export function RecordList(props: Props): ComponentChildren {
  const { topic, feed, openId, selection, onOpen, onSelect } = props;
  const { records, error } = feed.state;
  // The column of the keys only grows, so that new records do not move the columns back and forth.
  const keyWidth = useRef(0);
  for (const { key, decodedKey } of records ?? [])
    keyWidth.current = Math.max(keyWidth.current, lengthOf(decodedKey?.json ?? key) + 1);
  if (error && isWrongAddress(error))
    return (
      <Empty
        title="These records cannot be shown"
        action={
          <Button onClick={() => (changeQuery({ from: '', at: '', partition: '' }), feed.load())}>
            Show the newest
          </Button>
        }
      >
        {error.code === 'OTTLA_STALE_CURSOR'
          ? 'This address is for a page of an earlier topic with the same name.'
          : error.message}
      </Empty>
    );
  if (error && !(records && error.isUnreachable))
    return <Failure error={error} onRetry={() => feed.load()} />;
  if (!records) return <Loading />;

  function checkbox(label: string, rows: readonly ShownRecord[]): JSX.Element {
    const isChecked = rows.length > 0 && rows.every((row) => selection.has(idOf(row)));
    function toggle(): void {
      const next = new Map(selection);
      for (const row of rows)
        if (isChecked) next.delete(idOf(row));
        else next.set(idOf(row), row);
      onSelect(next);
    }
    return (
      <label class="records-select">
        <input type="checkbox" aria-label={label} checked={isChecked} onChange={toggle} />
      </label>
    );
  }

  function onRowClick(event: MouseEvent, record: ShownRecord): void {
    // With a modifier, the link opens the record in another tab.
    if ((event.target as Element).closest('label') || event.ctrlKey || event.metaKey || event.shiftKey)
      return;
    event.preventDefault();
    onOpen(idOf(record));
  }

  const columns: (Column<ShownRecord> | false)[] = [
    {
      header: 'Select',
      heading: checkbox('Select this page', records.filter(hasContent)),
      cell: (row) => hasContent(row) && checkbox(`Select record ${idOf(row)}`, [row]),
    },
    { header: 'Time', cell: (row) => <Time ms={row.timestamp} /> },
    topic.partitions.length > 1 && { header: 'Partition', kind: 'number', cell: (row) => row.partition },
    {
      header: 'Offset',
      kind: 'number',
      cell: ({ partition, offset }) => <a href={recordUrl(topic.topic, partition, offset)}>{offset}</a>,
    },
    {
      header: 'Key',
      cell: (row) => (
        <div class="records-key mono" style={{ width: `${keyWidth.current}ch` }}>
          {hasContent(row) && preview(row.key, row.decodedKey)}
        </div>
      ),
    },
    { header: 'Value', cell: valueCell },
    !openId && {
      header: 'Size',
      kind: 'number',
      wideOnly: true,
      cell: (row) => hasContent(row) && <span class="muted">{formatBytes(row.valueBytes)}</span>,
    },
  ];
  return (
    <Table
      label="Records"
      columns={columns}
      rows={records}
      rowKey={idOf}
      pageSize={Math.max(1, records.length)}
      rowAttributes={(row) => ({
        'data-record': idOf(row),
        'aria-current': idOf(row) === openId || undefined,
        onClick: (event) => onRowClick(event, row),
      })}
      empty={<NoRecords {...props} />}
    />
  );
}
