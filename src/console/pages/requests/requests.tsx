/** The live log of requests. Each poll reads the newest entries afresh, so a restart or a new process needs no care. */
import { keepPreviousData, useQuery } from '@tanstack/preact-query';
import { Pause, Play, ScrollText, SearchX } from 'lucide-preact';
import type { JSX } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { call } from '../../api/client.ts';
import { useLastError } from '../../api/queries.ts';
import type { ActivityEntry } from '../../api/types.ts';
import { Button } from '../../ui/button.tsx';
import { Checkbox } from '../../ui/form.tsx';
import { Card, Page } from '../../ui/page.tsx';
import { Badge, Empty, Loaded } from '../../ui/states.tsx';
import { useUrlState } from '../../ui/url-state.ts';
import { EntryTable } from './entries.tsx';

const POLL_MS = 1000;
const MAX_ENTRIES = 500;
const MAX_SUGGESTIONS = 200;

const FILTERS = [
  { name: 'topic', label: 'Topic', valuesOf: (entry) => entry.topics },
  { name: 'group', label: 'Group', valuesOf: (entry) => entry.group ?? [] },
  { name: 'clientId', label: 'Client', valuesOf: (entry) => entry.clientId ?? [] },
  { name: 'api', label: 'API', valuesOf: (entry) => entry.api ?? [] },
] as const satisfies { name: string; label: string; valuesOf: (entry: ActivityEntry) => string | string[] }[];

/** A filter takes a whole name, and suggests the names that have passed through the log. */
function NameFilter({
  filter,
  entries,
}: {
  filter: (typeof FILTERS)[number];
  entries: ActivityEntry[];
}): JSX.Element {
  const [value, setValue] = useUrlState(filter.name);
  const [id, seen] = [useId(), useRef(new Set<string>()).current];
  for (const name of entries.flatMap<string>(filter.valuesOf))
    if (seen.size < MAX_SUGGESTIONS) seen.add(name);
  return (
    <>
      <input
        type="search"
        list={id}
        aria-label={filter.label}
        placeholder={filter.label}
        spellcheck={false}
        value={value}
        onInput={(event) => setValue(event.currentTarget.value)}
      />
      <datalist id={id}>
        {[...seen].sort().map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

export function RequestsPage(): JSX.Element {
  const [errorsOnly, setErrorsOnly] = useUrlState('errorsOnly');
  const [paused, setPaused] = useUrlState('paused');
  const parameters = new URLSearchParams(location.search);
  const names = FILTERS.flatMap(({ name }) =>
    parameters.get(name) ? [[name, parameters.get(name)!] as const] : [],
  );
  const input = { ...Object.fromEntries(names), errorsOnly: errorsOnly !== '', limit: MAX_ENTRIES };
  const query = useQuery({
    queryKey: ['requests', input],
    queryFn: async ({ signal }) => ({
      input: JSON.stringify(input),
      entries: (await call('GET /api/activity', input, signal)).entries.reverse(),
    }),
    refetchInterval: POLL_MS,
    placeholderData: keepPreviousData,
    structuralSharing: false,
    gcTime: 0,
  });
  const error = useLastError(query);

  // The rows stand still while the user points at them or has the focus among them.
  const [isPointing, setPointing] = useState(false);
  const [hasFocus, setFocus] = useState(false);
  const shown = useRef(query.data);
  const isHeld = (isPointing || hasFocus) && !!shown.current?.entries.length;
  if (query.data && (query.data.input !== shown.current?.input || !(paused || isHeld)))
    shown.current = query.data;
  const entries = shown.current?.entries ?? [];

  const empty =
    names.length > 0 || errorsOnly ? (
      <Empty
        icon={SearchX}
        title="No request matches the filters"
        action={
          <Link href="/requests" class="button">
            Clear the filters
          </Link>
        }
      >
        A filter takes a whole name. Matching requests appear as they come.
      </Empty>
    ) : (
      <Empty icon={ScrollText} title="No requests yet">
        Each request of a client appears here, with the reason if the broker refuses it.
      </Empty>
    );
  return (
    <Page
      title="Requests"
      status={
        paused ? (
          <Badge tone="warn">Paused</Badge>
        ) : error ? (
          <Badge tone="warn">Waiting</Badge>
        ) : isHeld ? (
          <Badge>Held while you read</Badge>
        ) : (
          <Badge tone="ok">Live</Badge>
        )
      }
      summary="Newest first. Idle polling, such as a heartbeat or an empty fetch, is left out."
      actions={
        <Button icon={paused ? Play : Pause} onClick={() => setPaused(paused ? '' : 'true')}>
          {paused ? 'Resume' : 'Pause'}
        </Button>
      }
    >
      <div class="row request-filters">
        {FILTERS.map((filter) => (
          <NameFilter key={filter.name} filter={filter} entries={entries} />
        ))}
        <Checkbox
          label="Errors only"
          checked={errorsOnly !== ''}
          onChange={(on) => setErrorsOnly(on ? 'true' : '')}
        />
      </div>
      <div
        onPointerMove={() => setPointing(true)}
        onPointerLeave={() => setPointing(false)}
        onFocusIn={({ target }) =>
          setFocus((target as Element).matches('.request-table :is(.table-frame, .table *):focus-visible'))
        }
        onFocusOut={() => setFocus(false)}
      >
        <Card>
          <Loaded query={query}>
            {() => <EntryTable key={shown.current!.input} label="Requests" entries={entries} empty={empty} />}
          </Loaded>
        </Card>
      </div>
    </Page>
  );
}
