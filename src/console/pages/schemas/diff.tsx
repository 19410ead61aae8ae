import { structuredPatch } from 'diff';
import { Equal, FileDiff } from 'lucide-preact';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { plural } from '../../ui/format.ts';
import { Empty } from '../../ui/states.tsx';
import { layOut } from './layout.ts';
import type { StoredSchema } from './registry.ts';

const CONTEXT_LINES = 12;
/** The cost of a diff grows with the square of this number. */
const MAX_CHANGED_LINES = 2000;

const textOf = (schema: StoredSchema): string =>
  [
    ...schema.references.map(
      ({ name, subject, version }) => `// ${name} is version ${version} of ${subject}`,
    ),
    layOut(schema),
    '',
  ].join('\n');

export function SchemaDiff({ older, newer }: { older: StoredSchema; newer: StoredSchema }): JSX.Element {
  const hunks = useMemo(
    () =>
      structuredPatch('', '', textOf(older), textOf(newer), '', '', {
        context: CONTEXT_LINES,
        maxEditLength: MAX_CHANGED_LINES,
      })?.hunks,
    [older, newer],
  );
  if (!hunks)
    return (
      <Empty icon={FileDiff} title={`The versions differ in over ${plural(MAX_CHANGED_LINES, 'line')}`} />
    );
  if (hunks.length === 0)
    return <Empty icon={Equal} title="The versions have the same text and references" />;
  return (
    <pre class="schemas-diff" tabIndex={0}>
      {hunks.map(({ newStart, lines }) => (
        <div key={newStart}>
          {newStart > 1 && <span class="schemas-gap">Line {newStart}</span>}
          {lines.map((line, index) => {
            const Tag = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'span';
            return <Tag key={index}>{`${line[0]} ${line.slice(1)}`}</Tag>;
          })}
        </div>
      ))}
    </pre>
  );
}
