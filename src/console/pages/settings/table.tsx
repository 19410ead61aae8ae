/** The table of a topic's or a broker's settings. Those that someone has set come first. */
import './settings.css';
import type { UseQueryResult } from '@tanstack/preact-query';
import { SearchX } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import type { Setting } from '../../api/types.ts';
import { FilterInput, matchesFilter } from '../../ui/form.tsx';
import { UNKNOWN, visible } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Badge, Empty, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { inHumanUnits } from './values.ts';

/** The sources are in order of precedence. */
const SOURCES: Record<Setting['source'], string> = {
  TOPIC: 'topic',
  GROUP: 'group',
  CLIENT_METRICS: 'client metrics',
  BROKER: 'broker, dynamic',
  CLUSTER_DEFAULT: 'cluster, dynamic',
  STATIC_BROKER: 'broker, at start',
  DEFAULT: 'default',
};
const PRECEDENCE = Object.keys(SOURCES);

function Value({ name, value, isSensitive }: Setting): JSX.Element {
  if (!value) return <span class="muted">{isSensitive ? 'hidden' : value === null ? UNKNOWN : 'empty'}</span>;
  return (
    <div class="row settings-value">
      <code class="settings-text">{visible(value)}</code>{' '}
      <span class="muted nowrap">{inHumanUnits(name, value)}</span>
    </div>
  );
}

function Source({ source, synonyms }: Setting): JSX.Element {
  const title = synonyms
    .map((each) => `${each.name}=${each.value ?? ''} (${SOURCES[each.source]})`)
    .join('\n');
  return source === 'DEFAULT' ? (
    <span class="muted" title={title}>
      default
    </span>
  ) : (
    <Badge tone={source === 'STATIC_BROKER' ? 'neutral' : 'accent'} title={title}>
      {SOURCES[source]}
    </Badge>
  );
}

const COLUMNS: Column<Setting>[] = [
  {
    header: 'Setting',
    sortBy: ({ name }) => name,
    cell: ({ name, documentation }) => (
      <code class="settings-text" title={documentation ?? undefined}>
        {name.split(/(?<=\.)/).flatMap((word, index) => [word, <wbr key={index} />])}
      </code>
    ),
  },
  { header: 'Value', cell: Value },
  { header: 'Source', cell: Source },
];

interface Props {
  query: UseQueryResult<{ settings: Setting[] }>;
  title: string;
  summary?: string;
  /** Controls beside the filter. */
  tools?: ComponentChildren;
  actions?: (setting: Setting) => ComponentChildren;
}

export function SettingsTable({ query, title, summary, tools, actions }: Props): JSX.Element {
  const [filter, setFilter] = useUrlState('filter');
  return (
    <div class="settings-table">
      <Card
        title={title}
        summary={summary}
        actions={
          <>
            {tools}
            <FilterInput label="Filter settings" value={filter} onChange={setFilter} />
          </>
        }
      >
        <Loaded query={query}>
          {({ settings }) => (
            <Table
              label="Settings"
              columns={[
                ...COLUMNS,
                actions !== undefined && { header: 'Actions', kind: 'actions', cell: actions },
              ]}
              rows={settings
                .filter(({ name, value }) => matchesFilter(filter, name, value))
                .sort((a, b) => PRECEDENCE.indexOf(a.source) - PRECEDENCE.indexOf(b.source))}
              rowKey={({ name }) => name}
              empty={<Empty icon={SearchX} title="No setting matches the filter" />}
            />
          )}
        </Loaded>
      </Card>
    </div>
  );
}
