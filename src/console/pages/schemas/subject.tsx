import { Plus, SearchX, Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { currentData, useApi } from '../../api/queries.ts';
import type { Schema, SubjectDetails, SubjectVersion } from '../../api/types.ts';
import { subjectUrl } from '../../links.ts';
import { Button } from '../../ui/button.tsx';
import { plural, visible } from '../../ui/format.ts';
import { Card, Page } from '../../ui/page.tsx';
import { Badge, Empty, Loaded } from '../../ui/states.tsx';
import { Time, TopicLink } from '../../ui/text.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { DeleteDialog } from './delete-dialog.tsx';
import { LevelDialog } from './level-dialog.tsx';
import { RegisterDialog } from './register-dialog.tsx';
import { VersionCard } from './version.tsx';

export const PARENT = { label: 'Schemas', href: '/schemas' };

function Versions({
  details: { subject, versions },
  shown,
}: {
  details: SubjectDetails;
  shown?: SubjectVersion;
}): JSX.Element {
  return (
    <Card title={plural(versions.length, 'version')}>
      <nav class="schemas-versions" aria-label="Versions">
        {versions.toReversed().map(({ version, time, isDeleted }) => (
          <Link
            key={version}
            href={subjectUrl(subject, version)}
            aria-current={version === shown?.version ? 'page' : undefined}
          >
            <strong>v{version}</strong>
            <span class="muted small">{isDeleted ? <Badge>deleted</Badge> : <Time ms={time} />}</span>
          </Link>
        ))}
      </nav>
    </Card>
  );
}

function Subject({ details }: { details: SubjectDetails }): JSX.Element {
  const { subject, topic, compatibility, hasOwnConfig, mode, isDeleted, versions } = details;
  const [wanted] = useUrlState('version');
  const [dialog, open] = useState<'level' | { doomed?: SubjectVersion }>();
  const [draft, setDraft] = useState<Schema>(null);
  const close = (): void => open(undefined);
  const latest = versions.findLast((each) => !each.isDeleted) ?? versions.at(-1)!;
  const shown = wanted === '' ? latest : versions.find(({ version }) => String(version) === wanted);
  const base = useApi('GET /api/schema', { subject, version: (shown ?? latest).version }).data?.schema;
  return (
    <Page
      title={subject}
      parent={PARENT}
      status={
        <>
          {isDeleted && <Badge>deleted</Badge>}
          {mode !== 'READWRITE' && <Badge tone="warn">{mode}</Badge>}
        </>
      }
      summary={
        topic !== null && (
          <>
            Describes the {subject.endsWith('-key') ? 'keys' : 'values'} of the topic{' '}
            <TopicLink topic={topic} />.
          </>
        )
      }
      actions={
        <>
          <Button variant="quiet" icon={Trash2} onClick={() => open({})}>
            Delete subject
          </Button>
          <Button onClick={() => open('level')}>
            <span class="muted">Compatibility</span> {compatibility}
          </Button>
          <Button variant="primary" icon={Plus} disabled={!base} onClick={() => setDraft(base!)}>
            New version
          </Button>
        </>
      }
    >
      <div class="schemas-subject">
        <Versions details={details} shown={shown} />
        {shown ? (
          <VersionCard details={details} shown={shown} onDelete={() => open({ doomed: shown })} />
        ) : (
          <Card>
            <Empty icon={SearchX} title={`The subject has no version ${visible(wanted)}`} />
          </Card>
        )}
      </div>
      {draft && <RegisterDialog subject={subject} base={draft} onClose={() => setDraft(null)} />}
      {dialog === 'level' && (
        <LevelDialog subject={subject} level={hasOwnConfig ? compatibility : null} onClose={close} />
      )}
      {typeof dialog === 'object' && (
        <DeleteDialog
          details={details}
          version={versions.find(({ version }) => version === dialog.doomed?.version) ?? dialog.doomed}
          onClose={close}
        />
      )}
    </Page>
  );
}

export function SubjectPage({ subject }: { subject: string }): JSX.Element {
  const query = useApi('GET /api/subjects/describe', { subject }, { refreshOn: ['topics'] });
  const details = currentData(query)?.subject;
  if (details) return <Subject details={details} />;
  return (
    <Page title={subject} parent={PARENT}>
      <Card>
        <Loaded query={query}>
          {() => (
            <Empty icon={SearchX} title="No such subject">
              It has not been registered yet, or it was deleted permanently.
            </Empty>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
