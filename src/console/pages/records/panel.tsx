/** The open record, beside the list or over its lower half. */
import { useQuery } from '@tanstack/preact-query';
import { ChevronDown, ChevronUp, Pencil, X } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import type { ShownRecord, TopicDetails } from '../../api/types.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { formatCount, formatTime, visible } from '../../ui/format.ts';
import { Facts } from '../../ui/page.tsx';
import { Loaded, Notice } from '../../ui/states.tsx';
import { Table } from '../../ui/table.tsx';
import { ClientLink } from '../../ui/text.tsx';
import { isText, lengthOf, startOf } from './bytes.ts';
import { ContentSection, type ContentView } from './content.tsx';
import type { Step } from './keys.ts';
import { hasContent, KindBadge } from './list.tsx';

const MAX_HEADER_LENGTH = 1000;
const RETRY_MS = 3000;

const EXPLANATIONS: Partial<Record<ShownRecord['kind'], string>> = {
  aborted: 'Its transaction was aborted, so read_committed consumers skip this record.',
  open: 'Its transaction has not ended, so read_committed consumers wait before this record.',
  'commit-marker':
    "This marker commits the producer's transaction in this partition. It takes an offset, but no consumer gets it.",
  'abort-marker':
    "This marker aborts the producer's transaction in this partition. It takes an offset, but no consumer gets it.",
  damaged:
    'The batch at this offset fails its CRC or does not decode, so its records cannot be shown. The command ottla verify checks the data directory.',
};

function Writer({
  topic,
  record: { partition, offset },
}: {
  topic: string;
  record: ShownRecord;
}): ComponentChildren {
  const { data } = useApi(
    'GET /api/topics/{topic}/partitions/{partition}/writer',
    { topic, partition, offset },
    { everyMs: false, refreshOn: ['nodes'] },
  );
  if (!data) return null;
  const { writer } = data;
  if (!writer) return <span class="muted">Not known; the broker remembers only recent writes</span>;
  if (writer.source === 'broker') return 'The broker, as a dead letter of a share group';
  if (writer.source !== 'client')
    return writer.source === 'kit' ? 'The console, the HTTP API or the test kit' : 'The seed, at the start';
  const software = writer.software && `${writer.software} ${writer.softwareVersion ?? ''}`;
  const principal = writer.principal !== 'User:ANONYMOUS' && writer.principal;
  return (
    <>
      <ClientLink clientId={writer.clientId} />{' '}
      <span class="muted">{visible([software, principal, writer.address].filter(Boolean).join(' · '))}</span>
    </>
  );
}

function Headers({ record: { headers, headerCount } }: { record: ShownRecord }): JSX.Element {
  const cell = (content: ShownRecord['key']): JSX.Element =>
    content === null ? (
      <span class="muted">null</span>
    ) : (
      <bdi class="mono">
        {!isText(content) && <span class="muted">hex </span>}
        {visible(startOf(content, MAX_HEADER_LENGTH))}
        {lengthOf(content) > (isText(content) ? MAX_HEADER_LENGTH : MAX_HEADER_LENGTH / 3) && '…'}
      </bdi>
    );
  return (
    <section class="records-section">
      <div class="records-section-head">
        <h3>Headers</h3>
        <span class="muted small">{headerCount === 0 ? 'None' : formatCount(headerCount)}</span>
      </div>
      {headerCount > 0 && (
        <div class="records-content">
          <Table
            label="Headers"
            columns={[
              { header: 'Name', cell: ([, { name }]) => cell(name) },
              { header: 'Value', cell: ([, { value }]) => cell(value) },
            ]}
            rows={[...headers.entries()]}
            rowKey={([index]) => index}
            pageSize={20}
            empty={null}
          />
        </div>
      )}
    </section>
  );
}

interface Props {
  topic: TopicDetails;
  partition: number;
  offset: number;
  generation: number;
  /** The record as the list has it, if it is on the page. */
  row: ShownRecord | undefined;
  onStep: (step: Step) => void;
  onLocate: () => void;
  onEdit: (record: ShownRecord) => void;
  onClose: () => void;
}

export function RecordPanel(props: Props): JSX.Element {
  const { partition, offset, generation, row, onStep, onLocate, onEdit, onClose } = props;
  const { topic, id, isInternal } = props.topic;
  const [views, setViews] = useState<{ key?: ContentView; value?: ContentView }>({});
  const whole = row?.isTruncated === false ? row : undefined;
  const query = useQuery({
    queryKey: ['record', id, generation, partition, offset],
    queryFn: ({ signal }) =>
      call(
        'GET /api/topics/{topic}/partitions/{partition}/records/{offset}',
        { topic, partition, offset },
        signal,
      ),
    // A record may be large, so it is read again only while its state can change.
    enabled: ({ state }) => !whole && (!state.data || state.data.kind === 'open'),
    refetchInterval: RETRY_MS,
    gcTime: 0,
  });
  const record = whole ?? query.data;

  function details(shown: ShownRecord): JSX.Element {
    const { kind, timestamp, timestampType, producerId, isTruncated } = shown;
    const section = (field: 'key' | 'value'): JSX.Element => (
      <ContentSection
        label={field === 'key' ? 'Key' : 'Value'}
        content={shown[field]}
        sizeBytes={shown[`${field}Bytes`]}
        decoded={field === 'key' ? shown.decodedKey : shown.decodedValue}
        fileName={isTruncated ? undefined : `${topic}-${partition}-${offset}.${field}`}
        view={views[field]}
        onView={(view) => setViews({ ...views, [field]: view })}
      />
    );
    return (
      <div key={`${partition}:${offset}:${timestamp}:${shown.valueBytes}`} class="stack">
        {EXPLANATIONS[kind] && (
          <Notice tone={kind === 'damaged' ? 'warn' : 'info'}>{EXPLANATIONS[kind]}</Notice>
        )}
        {isTruncated && (
          <Notice tone="warn">
            This record is too large for the console, so only its start is shown. The command ottla consume
            reads all of it.
          </Notice>
        )}
        <Facts
          items={[
            [
              'Time',
              <span title={String(timestamp)}>
                {formatTime(timestamp)} <span class="muted">{timestampType}</span>
              </span>,
            ],
            hasContent(shown) && ['Written by', <Writer topic={topic} record={shown} />],
            producerId !== null && ['Producer id', producerId],
          ]}
        />
        {hasContent(shown) && (
          <>
            {section('key')}
            {section('value')}
            <Headers record={shown} />
          </>
        )}
      </div>
    );
  }

  return (
    <aside class="records-panel" aria-label="Record">
      <div class="records-panel-head">
        <h2 class="nowrap">
          Offset {offset} <span class="muted">in partition {partition}</span>
        </h2>
        {record && <KindBadge record={record} />}
        <span class="grow" />
        {record && hasContent(record) && !record.isTruncated && !isInternal && (
          <Button size="small" icon={Pencil} onClick={() => onEdit(record)}>
            Edit and send
          </Button>
        )}
        {!row && record && (
          <Button size="small" onClick={onLocate}>
            Show in list
          </Button>
        )}
        {(row ?? !record) && (
          <>
            <IconButton icon={ChevronUp} label="Record above (↑)" onClick={() => onStep(-1)} />
            <IconButton icon={ChevronDown} label="Record below (↓)" onClick={() => onStep(1)} />
          </>
        )}
        <IconButton icon={X} label="Close the record (Esc)" onClick={onClose} />
      </div>
      <div class="records-panel-body" tabIndex={0}>
        {whole ? details(whole) : <Loaded query={query}>{details}</Loaded>}
      </div>
    </aside>
  );
}
