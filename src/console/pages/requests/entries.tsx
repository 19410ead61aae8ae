/** A table of the activity's entries: requests, refusals and events. */
import './requests.css';
import { Zap } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import type { ActivityEntry } from '../../api/types.ts';
import { formatBytes, formatCount, formatDuration, plural, visible } from '../../ui/format.ts';
import { Badge } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { ClientLink, GroupLink, Time, TopicLink } from '../../ui/text.tsx';
import { FewLinks } from '../groups/links.tsx';

const KINDS = {
  request: 'Request',
  connection: 'Connection',
  topic: 'Topic',
  rebalance: 'Rebalance',
  share: 'Share group',
};

function Request({ entry: { kind, api, version } }: { entry: ActivityEntry }): JSX.Element {
  if (api === null || kind === 'topic')
    return <Badge tone={kind === 'connection' ? 'neutral' : 'info'}>{KINDS[kind]}</Badge>;
  return (
    <span class="request-api">
      {api} {version !== null && <span class="muted small wide-only">v{version}</span>}
    </span>
  );
}

function Outcome({ entry }: { entry: ActivityEntry }): JSX.Element {
  const { kind, message, error, reason, isRoutine, isInjected, count, records, bytes, duplicates } = entry;
  const isEvent = kind !== 'request' && error === null;
  return (
    <>
      <div class="row">
        {isEvent && <span>{visible(message)}</span>}
        {error !== null && (
          <Badge
            tone={isRoutine ? 'neutral' : 'danger'}
            title={isRoutine ? 'A normal step of the protocol' : undefined}
          >
            {error}
          </Badge>
        )}
        {!isEvent && error === null && (
          <span class="muted">
            {records === null ? 'OK' : `${plural(records, 'record')}, ${formatBytes(bytes)}`}
          </span>
        )}
        {duplicates > 0 && <Badge tone="warn">{plural(duplicates, 'duplicate')} dropped</Badge>}
        {isInjected && (
          <Badge tone="violet">
            <Zap />
            {error === null ? 'injected delay' : 'injected'}
          </Badge>
        )}
        {count > 1 && <span class="muted small">{formatCount(count)} times</span>}
      </div>
      {reason !== null && <p class="request-reason">{visible(reason[0]!.toUpperCase() + reason.slice(1))}</p>}
    </>
  );
}

function Subjects({ entry: { group, topics } }: { entry: ActivityEntry }): JSX.Element {
  return (
    <div class="few-links">
      {(topics.length > 0 || group === null) && (
        <FewLinks
          max={2}
          links={topics.map((topic) => (
            <TopicLink key={topic} topic={topic} />
          ))}
        />
      )}
      {group !== null && (
        <span>
          <span class="muted">group</span> <GroupLink group={group} />
        </span>
      )}
    </div>
  );
}

const CLIENT: Column<ActivityEntry> = {
  header: 'Client',
  cell: ({ clientId }) => <ClientLink clientId={clientId} />,
};

const COLUMNS: Column<ActivityEntry>[] = [
  {
    header: 'Time',
    cell: ({ time }) => (
      <span class="muted">
        <Time ms={time} />
      </span>
    ),
  },
  CLIENT,
  { header: 'Request', cell: (entry) => <Request entry={entry} /> },
  { header: 'Topic or group', cell: (entry) => <Subjects entry={entry} /> },
  { header: 'Result', cell: (entry) => <Outcome entry={entry} /> },
  {
    header: 'Took',
    kind: 'number',
    wideOnly: true,
    cell: ({ durationMs }) =>
      durationMs !== null && (
        <span class="muted">{durationMs < 0.1 ? '<0.1 ms' : formatDuration(durationMs)}</span>
      ),
  },
];

interface Props {
  label: string;
  entries: ActivityEntry[];
  withoutClient?: boolean;
  pageSize?: number;
  empty: ComponentChildren;
}

export function EntryTable({ entries, withoutClient, ...rest }: Props): JSX.Element {
  const columns = COLUMNS.filter((column) => !withoutClient || column !== CLIENT);
  return (
    <div class="request-table" data-client={!withoutClient}>
      <Table columns={columns} rows={entries} rowKey={({ firstId }) => firstId} {...rest} />
    </div>
  );
}
