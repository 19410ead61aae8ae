import { type ChangeObject, diffArrays } from 'diff';
import { Equal, FileDiff } from 'lucide-preact';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { plural } from '../../ui/format.ts';
import { Empty } from '../../ui/states.tsx';
import { layOut } from './layout.ts';
import type { StoredSchema } from './registry.ts';

const CONTEXT_LINES = 8;
/** The cost of a diff grows with the square of this number. */
const MAX_CHANGED_LINES = 2000;

const linesOf = (schema: StoredSchema): string[] => [
  ...schema.references.map(({ name, subject, version }) => `// ${name} is version ${version} of ${subject}`),
  ...layOut(schema).split('\n'),
];

/** A field that was the last one gains a comma when another is added, which is no change to show. */
const comparator = (a: string, b: string): boolean => a === b || a === `${b},` || `${a},` === b;

function Run({ added, removed, value: lines }: ChangeObject<string[]>): JSX.Element {
  const marked = (sign: string, some: string[]): string => some.map((line) => `${sign} ${line}`).join('\n');
  if (added) return <ins>{marked('+', lines)}</ins>;
  if (removed) return <del>{marked('-', lines)}</del>;
  if (lines.length <= 3 * CONTEXT_LINES) return <span>{marked(' ', lines)}</span>;
  return (
    <>
      <span>{marked(' ', lines.slice(0, CONTEXT_LINES))}</span>
      <span class="schemas-gap">{plural(lines.length - 2 * CONTEXT_LINES, 'unchanged line')}</span>
      <span>{marked(' ', lines.slice(-CONTEXT_LINES))}</span>
    </>
  );
}

export function SchemaDiff({ older, newer }: { older: StoredSchema; newer: StoredSchema }): JSX.Element {
  const runs = useMemo(
    () => diffArrays(linesOf(older), linesOf(newer), { comparator, maxEditLength: MAX_CHANGED_LINES }),
    [older, newer],
  );
  if (!runs)
    return (
      <Empty icon={FileDiff} title={`The versions differ in over ${plural(MAX_CHANGED_LINES, 'line')}`} />
    );
  if (!runs.some(({ added, removed }) => added || removed))
    return <Empty icon={Equal} title="The versions have the same text and references" />;
  return (
    <pre class="schemas-diff" tabIndex={0}>
      {runs.map((run, index) => (
        <Run key={index} {...run} />
      ))}
    </pre>
  );
}
