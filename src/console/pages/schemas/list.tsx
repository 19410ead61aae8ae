import { FileBraces, Plus, SearchX } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useApi } from '../../api/queries.ts';
import type { SubjectSummary } from '../../api/types.ts';
import { subjectUrl } from '../../links.ts';
import { Button } from '../../ui/button.tsx';
import { Checkbox, FilterInput, matchesFilter } from '../../ui/form.tsx';
import { Card, Page } from '../../ui/page.tsx';
import { Badge, Empty, Loaded } from '../../ui/states.tsx';
import { type Column, Table } from '../../ui/table.tsx';
import { Name, TopicLink } from '../../ui/text.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { LevelDialog } from './level-dialog.tsx';
import { RegisterDialog } from './register-dialog.tsx';
import { TYPE_NAMES } from './registry.ts';

const COLUMNS: Column<SubjectSummary>[] = [
  {
    header: 'Subject',
    sortBy: ({ subject }) => subject,
    cell: ({ subject, isDeleted }) => (
      <div class="row">
        <Name text={subject} href={subjectUrl(subject)} />
        {isDeleted && <Badge>deleted</Badge>}
      </div>
    ),
  },
  {
    header: 'Type',
    sortBy: ({ type }) => type,
    cell: ({ type }) => <span class="nowrap">{TYPE_NAMES[type]}</span>,
  },
  {
    header: 'Topic',
    wideOnly: true,
    cell: ({ topic }) => (topic === null ? <Name text={null} /> : <TopicLink topic={topic} />),
  },
  {
    header: 'Compatibility',
    cell: ({ compatibility, hasOwnConfig }) => (
      <span class={hasOwnConfig ? 'small' : 'small muted'}>{compatibility}</span>
    ),
  },
  { header: 'Version', kind: 'number', sortBy: ({ version }) => version, cell: ({ version }) => version },
  { header: 'Id', kind: 'number', sortBy: ({ id }) => id, cell: ({ id }) => id },
];

export function SubjectList(): JSX.Element {
  const [filter, setFilter] = useUrlState('filter');
  const [deleted, setDeleted] = useUrlState('deleted');
  const [dialog, open] = useState<'register' | 'level'>();
  // A registration is a record in `_schemas`, and so a change of the topics.
  const query = useApi('GET /api/subjects/summary', {}, { refreshOn: ['topics'] });
  const level = query.data?.compatibility;
  const empty = filter ? (
    <Empty icon={SearchX} title="No subject matches the filter" />
  ) : (
    <Empty icon={FileBraces} title="No schemas yet">
      Register one here, or give your serializer the registry's address:{' '}
      <code>{location.origin}/registry</code>
    </Empty>
  );
  return (
    <Page
      title="Schemas"
      actions={
        <>
          {level && (
            <Button onClick={() => open('level')}>
              <span class="muted">Default compatibility</span> {level}
            </Button>
          )}
          <Button variant="primary" icon={Plus} onClick={() => open('register')}>
            Register schema
          </Button>
        </>
      }
    >
      <div class="row">
        <FilterInput label="Filter subjects" value={filter} onChange={setFilter} />
        <span class="grow" />
        <Checkbox
          label="Soft-deleted subjects"
          checked={deleted !== ''}
          onChange={(on) => setDeleted(on ? 'true' : '')}
        />
      </div>
      <Card>
        <Loaded query={query}>
          {({ subjects }) => (
            <Table
              label="Subjects"
              columns={COLUMNS}
              rows={subjects.filter(
                ({ subject, isDeleted }) => (deleted !== '' || !isDeleted) && matchesFilter(filter, subject),
              )}
              rowKey={({ subject }) => subject}
              empty={empty}
            />
          )}
        </Loaded>
      </Card>
      {dialog === 'register' && <RegisterDialog onClose={() => open(undefined)} />}
      {dialog === 'level' && level && (
        <LevelDialog subject="" level={level} onClose={() => open(undefined)} />
      )}
    </Page>
  );
}
