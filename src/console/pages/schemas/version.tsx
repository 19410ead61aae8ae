/** One version of a subject: its facts, and its text or its differences from another version. */
import { Trash2 } from 'lucide-preact';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { useApi } from '../../api/queries.ts';
import type { SubjectDetails, SubjectVersion } from '../../api/types.ts';
import { subjectUrl } from '../../links.ts';
import { IconButton, Segmented } from '../../ui/button.tsx';
import { CodeBlock } from '../../ui/code.tsx';
import { formatCount } from '../../ui/format.ts';
import { Card, Facts } from '../../ui/page.tsx';
import { Badge, Loaded } from '../../ui/states.tsx';
import { Name } from '../../ui/text.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { SchemaDiff } from './diff.tsx';
import { layOut } from './layout.ts';
import { type StoredSchema, TYPE_NAMES } from './registry.ts';

const MAX_REFERRERS = 20;

const VersionLink = ({ subject, version }: { subject: string; version: number }): JSX.Element => (
  <Name text={`${subject} v${version}`} href={subjectUrl(subject, version)} />
);

function Text({ schema }: { schema: StoredSchema }): JSX.Element {
  return <CodeBlock text={useMemo(() => layOut(schema), [schema])} label="the schema" />;
}

function Changes({ schema, from }: { schema: StoredSchema; from: number }): JSX.Element {
  return (
    <Loaded query={useApi('GET /api/schema', { subject: schema.subject, version: from })}>
      {({ schema: older }) => older && <SchemaDiff older={older} newer={schema} />}
    </Loaded>
  );
}

function VersionFacts({
  schema,
  shown: { id, guid, type, referrers },
}: {
  schema: StoredSchema;
  shown: SubjectVersion;
}): JSX.Element {
  return (
    <Facts
      items={[
        ['Type', TYPE_NAMES[type]],
        ['Id', id],
        ['GUID', <code>{guid}</code>],
        schema.references.length > 0 && [
          'Refers to',
          schema.references.map((reference) => (
            <div key={reference.name}>
              <VersionLink {...reference} /> <span class="muted">as</span> <Name text={reference.name} />
            </div>
          )),
        ],
        referrers.length > 0 && [
          'Referred to by',
          <>
            {referrers.slice(0, MAX_REFERRERS).map((referrer) => (
              <div key={`${referrer.version} ${referrer.subject}`}>
                <VersionLink {...referrer} /> {referrer.isDeleted && <Badge>deleted</Badge>}
              </div>
            ))}
            {referrers.length > MAX_REFERRERS && (
              <span class="muted">and {formatCount(referrers.length - MAX_REFERRERS)} more</span>
            )}
          </>,
        ],
      ]}
    />
  );
}

export function VersionCard(props: {
  details: SubjectDetails;
  shown: SubjectVersion;
  onDelete: () => void;
}): JSX.Element {
  const { details, shown, onDelete } = props;
  const query = useApi('GET /api/schema', { subject: details.subject, version: shown.version });
  const [wanted, setWanted] = useUrlState('diff');
  const others = details.versions
    .map(({ version }) => version)
    .filter((version) => version !== shown.version);
  const from = others.find((version) => String(version) === wanted);
  const previous = others.findLast((version) => version < shown.version) ?? others[0];
  return (
    <Card
      padded
      title={`Version ${shown.version}`}
      actions={
        <>
          {from !== undefined && (
            <select
              aria-label="Compare with"
              value={from}
              onChange={(event) => setWanted(event.currentTarget.value)}
            >
              {others.map((version) => (
                <option key={version} value={version}>
                  From version {version}
                </option>
              ))}
            </select>
          )}
          {previous !== undefined && (
            <Segmented
              label="View"
              options={[
                [false, 'Text'],
                [true, 'Diff'],
              ]}
              value={from !== undefined}
              onChange={(isDiff) => setWanted(isDiff ? String(previous) : '')}
            />
          )}
          <IconButton icon={Trash2} label={`Delete version ${shown.version}`} onClick={onDelete} />
        </>
      }
    >
      <Loaded query={query}>
        {({ schema }) =>
          schema && (
            <>
              <VersionFacts schema={schema} shown={shown} />
              {from === undefined ? <Text schema={schema} /> : <Changes schema={schema} from={from} />}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
