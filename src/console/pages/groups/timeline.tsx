/** A group's rebalances, newest first, each with what caused it. */
import type { UseQueryResult } from '@tanstack/preact-query';
import { History } from 'lucide-preact';
import type { JSX } from 'preact';
import type { GroupActivity, Rebalance, RebalanceCause } from '../../api/types.ts';
import { formatDuration, plural, visible } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Empty, Loaded, type Tone } from '../../ui/states.tsx';
import { ClientLink, Time } from '../../ui/text.tsx';

const TROUBLE: RebalanceCause['kind'][] = ['session-timeout', 'rebalance-timeout', 'lost-connection'];

function headline({ outcome, memberCount, generation }: Rebalance): string {
  if (outcome === 'stable') return `${plural(memberCount ?? 0, 'member')} in generation ${generation}`;
  return { 'in-progress': 'Rebalancing', empty: 'No members left', interrupted: 'Lost its coordinator' }[
    outcome
  ];
}

function toneOf({ outcome, causes }: Rebalance): Tone {
  if (outcome === 'interrupted' || causes.some(({ kind }) => TROUBLE.includes(kind))) return 'danger';
  return ({ 'in-progress': 'warn', stable: 'ok', empty: 'neutral' } as const)[outcome];
}

/** The broker's clause begins with the client's name in quotes, which becomes a link. */
function Cause({ cause }: { cause: RebalanceCause }): JSX.Element {
  const [message, clientId] = [visible(cause.message), cause.clientId];
  const subject = `client "${visible(clientId ?? '')}"`;
  if (!message.startsWith(subject)) return <p>{message[0]!.toUpperCase() + message.slice(1)}</p>;
  return (
    <p>
      <ClientLink clientId={clientId} />
      {message.slice(subject.length)}
    </p>
  );
}

function Item({ rebalance }: { rebalance: Rebalance }): JSX.Element {
  const { startedAt, durationMs, causes, moreCauses } = rebalance;
  return (
    <li>
      <span class={`dot ${toneOf(rebalance)}`} />
      <div class="row">
        <strong class="grow">{headline(rebalance)}</strong>
        <span class="muted small">
          {durationMs !== null && `took ${formatDuration(durationMs)} · `}
          <Time ms={startedAt} />
        </span>
      </div>
      <div class="muted">
        {causes.map((cause, index) => (
          <Cause key={index} cause={cause} />
        ))}
        {moreCauses > 0 && <p>and {plural(moreCauses, 'more change')}</p>}
      </div>
    </li>
  );
}

export function RebalancesCard({ query }: { query: UseQueryResult<GroupActivity> }): JSX.Element {
  return (
    <Card title="Rebalances">
      <Loaded query={query}>
        {({ rebalances }) =>
          rebalances.length === 0 ? (
            <Empty icon={History} title="No rebalances seen">
              Each one appears here with its cause, such as a member that joined or timed out.
            </Empty>
          ) : (
            <ol class="group-timeline" tabIndex={0} aria-label="Rebalances, newest first">
              {rebalances.toReversed().map((rebalance) => (
                <Item key={`${rebalance.startedAt} ${rebalance.generation}`} rebalance={rebalance} />
              ))}
            </ol>
          )
        }
      </Loaded>
    </Card>
  );
}
