import { Layers, Plus, SearchX } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useApi } from '../../api/queries.ts';
import type { TopicSummary } from '../../api/types.ts';
import { Button } from '../../ui/button.tsx';
import { Checkbox, FilterInput, matchesFilter } from '../../ui/form.tsx';
import { formatBytes, formatCount } from '../../ui/format.ts';
import { Card, Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { TopicLink } from '../../ui/text.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { TopicBadges } from './badges.tsx';
import { CreateTopicDialog } from './create.tsx';

const COLUMNS: Column<TopicSummary>[] = [
  {
    header: 'Topic',
    sortBy: ({ topic }) => topic,
    cell: (row) => (
      <div class="row">
        <TopicLink topic={row.topic} />
        <TopicBadges topic={row} />
      </div>
    ),
  },
  {
    header: 'Records',
    kind: 'number',
    sortBy: (row) => row.records,
    cell: (row) => formatCount(row.records),
  },
  {
    header: 'Size',
    kind: 'number',
    sortBy: (row) => row.sizeBytes,
    cell: (row) => formatBytes(row.sizeBytes),
  },
  {
    header: 'Partitions',
    kind: 'number',
    sortBy: (row) => row.partitions,
    cell: (row) => formatCount(row.partitions),
  },
  { header: 'Replicas', kind: 'number', wideOnly: true, cell: (row) => row.replicas },
];

export function TopicList(): JSX.Element {
  const [filter, setFilter] = useUrlState('filter');
  const [internal, setInternal] = useUrlState('internal');
  const [isCreating, setCreating] = useState(false);
  const query = useApi('GET /api/topics', { internal: internal !== '' }, { refreshOn: ['topics'] });
  const empty = filter ? (
    <Empty icon={SearchX} title="No topic matches the filter" />
  ) : (
    <Empty icon={Layers} title="No topics yet">
      Create one here, or let a producer's first record create it.
    </Empty>
  );
  return (
    <Page
      title="Topics"
      summary="Counts are of the records that a consumer can read, without markers and aborted records."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
          Create topic
        </Button>
      }
    >
      <div class="row">
        <FilterInput label="Filter topics" value={filter} onChange={setFilter} />
        <span class="grow" />
        <Checkbox
          label="Internal topics"
          checked={internal !== ''}
          onChange={(on) => setInternal(on ? 'true' : '')}
        />
      </div>
      <Card>
        <Loaded query={query}>
          {({ topics }) => (
            <Table
              label="Topics"
              columns={COLUMNS}
              rows={topics.filter(({ topic }) => matchesFilter(filter, topic))}
              rowKey={({ topic }) => topic}
              empty={empty}
            />
          )}
        </Loaded>
      </Card>
      {isCreating && <CreateTopicDialog onClose={() => setCreating(false)} />}
    </Page>
  );
}
