import { SearchX, Users } from 'lucide-preact';
import type { JSX } from 'preact';
import { useApi } from '../../api/queries.ts';
import type { GroupSummary } from '../../api/types.ts';
import { FilterInput, matchesFilter } from '../../ui/form.tsx';
import { formatCount } from '../../ui/format.ts';
import { Card, Page } from '../../ui/page.tsx';
import { Empty, Loaded, Notice } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { GroupLink, TopicLink } from '../../ui/text.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { FewLinks } from './links.tsx';
import { GroupState } from './state.tsx';

const COLUMNS: Column<GroupSummary>[] = [
  { header: 'Group', sortBy: ({ group }) => group, cell: ({ group }) => <GroupLink group={group} /> },
  { header: 'State', sortBy: ({ state }) => state, cell: ({ state }) => <GroupState state={state} /> },
  {
    header: 'Topics',
    cell: ({ topics }) => (
      <FewLinks
        links={topics.map((topic) => (
          <TopicLink key={topic} topic={topic} />
        ))}
      />
    ),
  },
  { header: 'Protocol', wideOnly: true, cell: ({ type }) => <span class="muted">{type}</span> },
  {
    header: 'Members',
    kind: 'number',
    sortBy: (row) => row.members,
    cell: (row) => formatCount(row.members),
  },
  {
    header: 'Lag',
    kind: 'number',
    sortBy: ({ lag }) => lag,
    cell: ({ lag, problem }) => <span title={problem ?? undefined}>{formatCount(lag)}</span>,
  },
];

export function GroupList(): JSX.Element {
  const [filter, setFilter] = useUrlState('filter');
  const query = useApi('GET /api/groups', {}, { refreshOn: ['groups', 'topics'] });
  const empty = filter ? (
    <Empty icon={SearchX} title="No group matches the filter" />
  ) : (
    <Empty icon={Users} title="No groups yet">
      A group appears when its first consumer joins.
    </Empty>
  );
  return (
    <Page
      title="Groups"
      summary="Lag counts the records that a group has left to read, without markers and aborted records."
    >
      <div class="row">
        <FilterInput label="Filter by group or topic" value={filter} onChange={setFilter} />
      </div>
      {query.data?.problem && <Notice tone="warn">{query.data.problem}</Notice>}
      <Card>
        <Loaded query={query}>
          {({ groups }) => (
            <Table
              label="Groups"
              columns={COLUMNS}
              rows={groups.filter(({ group, topics }) => matchesFilter(filter, group, ...topics))}
              rowKey={({ group }) => group}
              empty={empty}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
