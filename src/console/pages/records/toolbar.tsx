/** The controls that choose which records are listed. */
import { X } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { brokerNow } from '../../api/queries.ts';
import type { TopicDetails } from '../../api/types.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { Checkbox } from '../../ui/form.tsx';
import { formatTime, visible } from '../../ui/format.ts';
import { changeQuery, CONDITIONS, EXTRAS, type RecordQuery } from './query.ts';
import { parseTime } from './time.ts';

type Condition = (typeof CONDITIONS)[number];

const CONDITION_TEXTS: Record<Condition, [label: string, placeholder: string]> = {
  text: ['Text', 'Search keys, values and headers'],
  key: ['Key', 'The whole key'],
  header: ['Header', 'name=value, or only a name'],
  field: ['Field', 'customer.id=7, or only a path'],
};
/** The API refuses a longer condition. */
const MAX_CONDITION_LENGTH = 4096;

const valuesOf = ({ filter }: RecordQuery, condition: Condition): string[] =>
  [filter?.[condition] ?? []].flat();

/** Each search adds a condition. A record has one key and a search has one text, so those replace the earlier one. */
function SearchForm({ query }: { query: RecordQuery }): JSX.Element {
  const [condition, setCondition] = useState<Condition>('text');
  const [text, setText] = useState('');
  function submit(event: Event): void {
    event.preventDefault();
    if (text.trim() === '') return;
    const isList = condition === 'header' || condition === 'field';
    const value = isList ? text.trim().replace(/\s*==?\s*/, '=') : text.trim();
    changeQuery({ [condition]: isList ? [...new Set([...valuesOf(query, condition), value])] : value });
    setText('');
  }
  return (
    <form class="records-joined records-search" role="search" onSubmit={submit}>
      <select
        aria-label="Search by"
        value={condition}
        onChange={(event) => setCondition(event.currentTarget.value as Condition)}
      >
        {CONDITIONS.map((each) => (
          <option key={each} value={each}>
            {CONDITION_TEXTS[each][0]}
          </option>
        ))}
      </select>
      <input
        type="search"
        aria-label="Search the topic"
        placeholder={CONDITION_TEXTS[condition][1]}
        spellcheck={false}
        maxLength={MAX_CONDITION_LENGTH}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <Button type="submit">Search</Button>
    </form>
  );
}

function Conditions({ query }: { query: RecordQuery }): JSX.Element {
  return (
    <ul class="row records-conditions" aria-label="Conditions">
      {CONDITIONS.flatMap((condition) =>
        valuesOf(query, condition).map((value, _, all) => (
          <li key={condition + value}>
            <span class="muted">{CONDITION_TEXTS[condition][0]}</span>
            <bdi class="mono ellipsis">{visible(value)}</bdi>
            <IconButton
              icon={X}
              label={`Remove the condition ${visible(value)}`}
              onClick={() => changeQuery({ [condition]: all.filter((each) => each !== value) })}
            />
          </li>
        )),
      )}
    </ul>
  );
}

function JumpForm({ query }: { query: RecordQuery }): JSX.Element {
  const [from, setFrom] = useState(query.from);
  const [text, setText] = useState('');
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    setFrom(query.from);
    setText(query.from === 'time' ? formatTime(query.at) : String(query.at));
  }, [query.from, query.at]);

  function choose(chosen: RecordQuery['from']): void {
    setFrom(chosen);
    setText('');
    if (chosen === 'newest' || chosen === 'oldest')
      changeQuery({ from: chosen === 'newest' ? '' : chosen, at: '' });
  }
  function submit(event: Event): void {
    event.preventDefault();
    const digits = text.replace(/[\s,_]/g, '');
    const today = formatTime(brokerNow()).slice(0, 'YYYY-MM-DD'.length);
    const at = from === 'time' ? parseTime(text, today) : /^-?\d{1,15}$/.test(digits) ? Number(digits) : NaN;
    if (!Number.isNaN(at)) return changeQuery({ from, at: String(at) });
    input.current!.setCustomValidity(
      from === 'time'
        ? `Give a time such as 14:30 or ${today} 14:30:05, or milliseconds since 1970.`
        : 'Give a whole number. A negative one counts from the end.',
    );
    input.current!.reportValidity();
  }
  return (
    <form class="records-joined records-jump" noValidate onSubmit={submit}>
      <select
        aria-label="Start from"
        value={from}
        onChange={(event) => choose(event.currentTarget.value as RecordQuery['from'])}
      >
        <option value="newest">From the newest</option>
        <option value="oldest">From the oldest</option>
        <option value="offset">From an offset</option>
        <option value="time">From a time</option>
      </select>
      {(from === 'offset' || from === 'time') && (
        <>
          <input
            key={from}
            ref={input}
            aria-label={from === 'time' ? 'Time' : 'Offset'}
            placeholder={from === 'time' ? 'YYYY-MM-DD hh:mm:ss' : 'Offset'}
            size={from === 'time' ? 21 : 9}
            value={text}
            onInput={({ currentTarget }) => (
              currentTarget.setCustomValidity(''),
              setText(currentTarget.value)
            )}
          />
          <Button type="submit">Go</Button>
        </>
      )}
    </form>
  );
}

export function Toolbar({
  topic,
  query,
  action,
}: {
  topic: TopicDetails;
  query: RecordQuery;
  action: ComponentChildren;
}): JSX.Element {
  return (
    <div class="records-toolbar">
      <div class="row">
        <SearchForm query={query} />
        {topic.partitions.length > 1 && (
          <select
            aria-label="Partition"
            value={query.selection.partition?.[0] ?? ''}
            onChange={(event) => changeQuery({ partition: event.currentTarget.value })}
          >
            <option value="">All partitions</option>
            {topic.partitions.map(({ partition }) => (
              <option key={partition} value={partition}>
                Partition {partition}
              </option>
            ))}
          </select>
        )}
        <JumpForm query={query} />
      </div>
      {action}
      {query.filter && <Conditions query={query} />}
    </div>
  );
}

const EXTRA_LABELS = { aborted: 'Aborted', markers: 'Markers', open: 'Open transactions' };

export function ExtraChoices({ query }: { query: RecordQuery }): JSX.Element {
  const shown = query.selection.include ?? [];
  return (
    <div class="records-extras" role="group" aria-label="Also show">
      <span class="muted">Also show</span>
      {EXTRAS.map((extra) => (
        <Checkbox
          key={extra}
          label={EXTRA_LABELS[extra]}
          checked={shown.includes(extra)}
          onChange={(on) =>
            changeQuery({ show: on ? [...shown, extra] : shown.filter((each) => each !== extra) })
          }
        />
      ))}
    </div>
  );
}
