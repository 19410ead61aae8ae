import './schemas.css';
import { SearchX } from 'lucide-preact';
import type { JSX } from 'preact';
import { Redirect, useRoute, useSearchParams } from 'wouter-preact';
import { useApi } from '../../api/queries.ts';
import { subjectUrl } from '../../links.ts';
import { Card, NotFound, Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { SubjectList } from './list.tsx';
import { PARENT, SubjectPage } from './subject.tsx';

/** Leads from the id or the GUID that a record names to a version that has it. `subject` chooses the id's context. */
function Lookup(wanted: { id?: string; guid?: string; subject?: string }): JSX.Element {
  const { id, guid, subject } = wanted;
  const query = useApi('GET /api/schema', id === undefined ? { guid } : { id: Number(id), subject });
  return (
    <Page title={`Schema ${id ?? guid}`} parent={PARENT}>
      <Card>
        <Loaded query={query}>
          {({ schema }) =>
            schema ? (
              <Redirect replace href={subjectUrl(schema.subject!, schema.version)} />
            ) : (
              <Empty icon={SearchX} title={`No schema has this ${id === undefined ? 'GUID' : 'id'}`}>
                It was deleted permanently, or it is in another registry.
              </Empty>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

export function SchemasSection(): JSX.Element {
  const { subject, id, guid } = Object.fromEntries(useSearchParams()[0]);
  if (!useRoute('/schemas')[0] || (id !== undefined && !/^\d{1,10}$/.test(id))) return <NotFound />;
  if (id !== undefined || guid !== undefined) return <Lookup id={id} guid={guid} subject={subject} />;
  return subject ? <SubjectPage key={subject} subject={subject} /> : <SubjectList />;
}
