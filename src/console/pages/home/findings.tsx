/** The mistakes of clients that the broker has seen, each with its fix. */
import './home.css';
import { useQuery } from '@tanstack/preact-query';
import { TriangleAlert } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call } from '../../api/client.ts';
import { currentData } from '../../api/queries.ts';
import type { Finding } from '../../api/types.ts';
import { Button } from '../../ui/button.tsx';
import { plural, visible } from '../../ui/format.ts';
import { Badge } from '../../ui/states.tsx';
import { ClientLink, GroupLink, Time, TopicLink } from '../../ui/text.tsx';

const MIN_POLL_MS = 2000;
const MAX_POLL_MS = 10_000;
const POLL_FACTOR = 30;
const SHOWN_AT_FIRST = 3;
const MAX_TOPIC_LINKS = 4;

/**
 * Returns undefined until the broker has answered. Finding mistakes can mean reading thousands of records, and the API's
 * other calls wait for that. So the page's own data goes first, and a slow answer is asked for less often.
 */
export function useFindings(isPageLoaded = true): Finding[] | undefined {
  const query = useQuery({
    queryKey: ['findings'],
    async queryFn({ signal }) {
      const startedAt = performance.now();
      const { findings } = await call('GET /api/findings', {}, signal);
      return { findings, durationMs: performance.now() - startedAt };
    },
    refetchInterval: ({ state }) =>
      Math.min(MAX_POLL_MS, Math.max(MIN_POLL_MS, POLL_FACTOR * (state.data?.durationMs ?? 0))),
    enabled: isPageLoaded,
  });
  return currentData(query)?.findings;
}

const keyOf = ({ code, topics, group, clientId }: Finding): string =>
  JSON.stringify([code, topics, group, clientId]);

function FindingItem({ finding }: { finding: Finding }): JSX.Element {
  const { code, message, fix, topics, group, clientId, time } = finding;
  return (
    <li class="finding">
      <TriangleAlert class="warn toned" />
      <div class="grow">
        <p>{visible(message.slice(0, message.length - fix.length))}</p>
        <p class="finding-fix">{visible(fix)}</p>
        <div class="finding-links muted small">
          <Badge tone="warn">{code}</Badge>
          {topics.slice(0, MAX_TOPIC_LINKS).map((topic) => (
            <span key={topic}>
              Topic <TopicLink topic={topic} />
            </span>
          ))}
          {group !== null && (
            <span>
              Group <GroupLink group={group} />
            </span>
          )}
          {clientId !== null && (
            <span>
              Client <ClientLink clientId={clientId} />
            </span>
          )}
          <Time ms={time} />
        </div>
      </div>
    </li>
  );
}

/** Shows nothing while there are no findings. The order is by subject, since a finding's time changes as it recurs. */
export function Findings({ findings = [] }: { findings: Finding[] | undefined }): JSX.Element | null {
  const [isExpanded, setExpanded] = useState(false);
  if (findings.length === 0) return null;
  const sorted = findings.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
  const keys = sorted.map(keyOf);
  return (
    <section class="card findings" aria-label="Findings">
      <ul>
        {sorted.slice(0, isExpanded ? undefined : SHOWN_AT_FIRST).map((finding, index) => (
          <FindingItem key={`${keyOf(finding)} ${index - keys.indexOf(keyOf(finding))}`} finding={finding} />
        ))}
      </ul>
      {findings.length > SHOWN_AT_FIRST && (
        <div class="findings-foot">
          <Button
            variant="quiet"
            size="small"
            aria-expanded={isExpanded}
            onClick={() => setExpanded(!isExpanded)}
          >
            {isExpanded ? 'Show fewer' : `Show ${plural(findings.length - SHOWN_AT_FIRST, 'more finding')}`}
          </Button>
        </div>
      )}
    </section>
  );
}
