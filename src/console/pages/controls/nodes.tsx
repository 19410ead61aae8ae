/** A local cluster's nodes as cards. Each partition is a chip on its leader's card, and slides over at a failover. */
import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { call, type Input } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import type { BrokerNode } from '../../api/types.ts';
import { topicUrl } from '../../links.ts';
import { Button } from '../../ui/button.tsx';
import { FilterInput, matchesFilter } from '../../ui/form.tsx';
import { formatCount, plural } from '../../ui/format.ts';
import { Badge, Notice } from '../../ui/states.tsx';
import { act } from '../../ui/toasts.tsx';
import { useUrlState } from '../../ui/url-state.ts';

/** A card shows as many chips as have this many characters together, which is about seven lines. */
const MAX_CHARACTERS = 200;
const MOVE_MS = 700;
const NO_LEADER = -1;

type Action = Input<'POST /api/nodes/{id}/{action}'>['action'];

const ACTIONS: Record<Action, { label: string; done: string; hint: string }> = {
  kill: {
    label: 'Kill',
    done: 'Killed',
    hint: 'Like SIGKILL: the node hands over nothing and writes nothing.',
  },
  stop: { label: 'Stop', done: 'Stopped', hint: 'A controlled shutdown.' },
  isolate: {
    label: 'Isolate',
    done: 'Isolated',
    hint: 'Cuts the node off from the cluster, but not from clients.',
  },
  rejoin: { label: 'Rejoin', done: 'Reconnected', hint: 'Ends the isolation.' },
  start: { label: 'Start', done: 'Started', hint: 'Brings the node back on the same port and data.' },
};

const STATES = {
  up: { tone: 'ok', actions: ['kill', 'stop', 'isolate'] },
  isolated: { tone: 'warn', actions: ['kill', 'stop', 'rejoin'] },
  down: { tone: 'danger', actions: ['start'] },
} as const;

interface Led {
  readonly topic: string;
  readonly name: string;
  readonly leader: number;
}

/** After each render, slides every chip that has a new leader from where it was. */
function useSlidingChips(): RefObject<HTMLDivElement> {
  const area = useRef<HTMLDivElement>(null);
  const places = useRef(new Map<string, { leader: string | undefined; x: number; y: number }>());
  useLayoutEffect(() => {
    const before = places.current;
    places.current = new Map();
    for (const chip of area.current!.querySelectorAll<HTMLElement>('.controls-chip')) {
      const [was, now] = [
        before.get(chip.title),
        { leader: chip.dataset.leader, x: chip.offsetLeft, y: chip.offsetTop },
      ];
      places.current.set(chip.title, now);
      if (!was || was.leader === now.leader || matchMedia('(prefers-reduced-motion)').matches) continue;
      const lit = { color: 'var(--accent)', background: 'var(--accent-soft)', borderColor: 'var(--accent)' };
      chip.animate(
        { translate: [`${was.x - now.x}px ${was.y - now.y}px`, '0 0'] },
        { duration: MOVE_MS, easing: 'ease-in-out' },
      );
      chip.animate([lit, { ...lit, offset: 0.8 }], 4 * MOVE_MS);
    }
  });
  return area;
}

function Chips({ partitions }: { partitions: Led[] }): JSX.Element {
  let characters = 0;
  const shown = partitions.filter(
    ({ name }, index) => (characters += name.length) <= MAX_CHARACTERS || index === 0,
  );
  return (
    <div class="controls-chips">
      {shown.map(({ topic, name, leader }) => (
        <Link
          key={name}
          class="controls-chip"
          href={topicUrl(topic, 'partitions')}
          title={name}
          data-leader={leader}
        >
          <span class="ellipsis">{topic}</span>
          {name.slice(topic.length)}
        </Link>
      ))}
      {partitions.length > shown.length && (
        <span class="muted small">and {formatCount(partitions.length - shown.length)} more</span>
      )}
    </div>
  );
}

function NodeCard({
  node: { id, state, listeners },
  partitions,
}: {
  node: BrokerNode;
  partitions: Led[];
}): JSX.Element {
  const [pending, setPending] = useState<Action>();
  const card = useRef<HTMLElement>(null);
  async function run(action: Action): Promise<void> {
    if (pending) return;
    setPending(action);
    await act(async () => {
      await call('POST /api/nodes/{id}/{action}', { id, action });
      return `${ACTIONS[action].done} node ${id}.`;
    });
    setPending(undefined);
    // The button that was pressed has gone with the node's old state.
    if (document.activeElement === document.body) card.current?.focus({ preventScroll: true });
  }
  return (
    <section ref={card} class="card controls-node" data-state={state} aria-label={`Node ${id}`} tabIndex={-1}>
      <div class="row">
        <h3>Node {id}</h3>
        <Badge tone={STATES[state].tone}>{state}</Badge>
        <span class="grow" />
        <code class="muted wide-only">{listeners[0]?.address}</code>
      </div>
      <div class="row">
        {STATES[state].actions.map((action) => (
          <Button
            key={action}
            size="small"
            title={ACTIONS[action].hint}
            aria-busy={action === pending}
            onClick={() => void run(action)}
          >
            {ACTIONS[action].label}
          </Button>
        ))}
      </div>
      <p class="muted small controls-leads">
        Leads {partitions.length === 0 ? 'no partition' : plural(partitions.length, 'partition')}
      </p>
      <Chips partitions={partitions} />
    </section>
  );
}

export function Nodes({ nodes }: { nodes: BrokerNode[] }): JSX.Element {
  const [filter, setFilter] = useUrlState('topic');
  const { data } = useApi('GET /api/leaders', {}, { refreshOn: ['nodes', 'topics'] });
  const area = useSlidingChips();
  const partitions = (data?.topics ?? [])
    .filter(({ topic }) => matchesFilter(filter, topic))
    .flatMap(({ topic, leaders }) =>
      leaders.map((leader, index) => ({ topic, name: `${topic}-${index}`, leader })),
    );
  const ledBy = (id: number): Led[] => partitions.filter(({ leader }) => leader === id);
  const leaderless = ledBy(NO_LEADER);
  return (
    <div ref={area} class="controls-cluster">
      <div class="row">
        <h2 class="grow">Nodes</h2>
        <FilterInput label="Filter by topic" value={filter} onChange={setFilter} />
      </div>
      <div class="controls-nodes">
        {nodes.map((node) => (
          <NodeCard key={node.id} node={node} partitions={ledBy(node.id)} />
        ))}
      </div>
      {leaderless.length > 0 && (
        <Notice tone="warn">
          <p>{plural(leaderless.length, 'partition has', 'partitions have')} no leader.</p>
          <Chips partitions={leaderless} />
        </Notice>
      )}
    </div>
  );
}
