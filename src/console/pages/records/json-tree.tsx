/** Shows JSON as a tree whose nodes fold. A node reads its members only when it is open, and only a part of them at a time. */
import { ChevronDown, ChevronRight } from 'lucide-preact';
import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatCount, visible } from '../../ui/format.ts';
import { type Member, membersOf, type Span } from './json-text.ts';

const MEMBERS_AT_ONCE = 100;
/** A value up to this long begins unfolded to MAX_UNFOLDED_LEVELS. Of a longer one, only the top level is. */
const MAX_UNFOLDED_LENGTH = 4096;
const MAX_UNFOLDED_LEVELS = 6;
const MAX_LEAF_LENGTH = 500;
const PREVIEW_LENGTH = 120;

const cut = (text: string): string => visible(text.slice(0, MAX_LEAF_LENGTH));

function Leaf({ source }: { source: string }): JSX.Element {
  const isString = source.startsWith('"');
  const text = isString ? (JSON.parse(source) as string) : source;
  const spelt = isString ? JSON.stringify(text.slice(0, MAX_LEAF_LENGTH)) : text;
  return (
    <>
      <bdi class={`toned ${isString ? 'ok' : /^[-\d]/.test(source) ? 'info' : 'violet'}`}>
        {isString ? visible(spelt) : cut(spelt)}
      </bdi>
      {text.length > MAX_LEAF_LENGTH && (
        <span class="muted">… ({formatCount(text.length)} characters in all)</span>
      )}
    </>
  );
}

interface Props {
  text: string;
  span: Span;
  level: number;
}

function Members({ text, span, level }: Props): JSX.Element {
  // Each read takes one member more than is shown, which tells whether there are more.
  const first = useMemo(() => membersOf(text, span, MEMBERS_AT_ONCE + 1), [text, span]);
  const [later, setLater] = useState<{ members: Member[]; count: number }>();
  const { members, count } = later ?? { members: first, count: MEMBERS_AT_ONCE };
  function showMore(): void {
    const more = membersOf(text, span, MEMBERS_AT_ONCE, members.at(-1));
    setLater({ members: [...members, ...more], count: count + MEMBERS_AT_ONCE });
  }
  return (
    <ul>
      {members.slice(0, count).map((member) => (
        <Node key={member.start} text={text} span={member} name={member.name} level={level + 1} />
      ))}
      {members.length > count && (
        <li>
          <button type="button" class="records-json-more" onClick={showMore}>
            Show more
          </button>
        </li>
      )}
    </ul>
  );
}

function isBranch(text: string, { start, end }: Span): boolean {
  return '[{'.includes(text[start]!) && /\S/.test(text.slice(start + 1, end - 1));
}

function Node({ text, span, name, level }: Props & { name: Member['name'] }): JSX.Element {
  const [isOpen, setOpen] = useState(text.length <= MAX_UNFOLDED_LENGTH && level < MAX_UNFOLDED_LEVELS);
  const label = <bdi class={typeof name === 'number' ? 'muted' : undefined}>{cut(String(name))}: </bdi>;
  const { start, end } = span;
  if (!isBranch(text, span))
    return (
      <li>
        {label}
        <Leaf source={text.slice(start, end)} />
      </li>
    );
  const summary = isOpen
    ? `${text[start]}…${text[end - 1]}`
    : text.slice(start, Math.min(end, start + PREVIEW_LENGTH)).replace(/\s+/g, ' ');
  return (
    <li>
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? <ChevronDown /> : <ChevronRight />}
        <span class="ellipsis">
          {label}
          <bdi class="muted">{visible(summary)}</bdi>
        </span>
      </button>
      {isOpen && <Members text={text} span={span} level={level} />}
    </li>
  );
}

export function JsonTree({ text, root }: { text: string; root: Span }): JSX.Element {
  return (
    <div class="records-json mono">
      {isBranch(text, root) ? (
        <Members text={text} span={root} level={0} />
      ) : (
        <Leaf source={text.slice(root.start, root.end)} />
      )}
    </div>
  );
}
