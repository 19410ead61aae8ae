/** Names and times inside a line of text or a table's cell. */
import './text.css';
import type { JSX } from 'preact';
import { Link } from 'wouter-preact';
import { brokerNow } from '../api/queries.ts';
import { clientUrl, groupUrl, topicUrl } from '../links.ts';
import { formatTime, UNKNOWN, visibleName } from './format.ts';

/** Shows a name that a user chose. A long one is cut, and its tooltip has the rest. */
export function Name({ text, href }: { text: string | null; href?: string }): JSX.Element {
  if (text === null) return <span class="muted">{UNKNOWN}</span>;
  const shown = visibleName(text);
  const name = (
    <bdi class="name" title={shown}>
      {shown}
    </bdi>
  );
  return href === undefined ? (
    name
  ) : (
    <Link href={href} class="name-link">
      {name}
    </Link>
  );
}

export const TopicLink = ({ topic }: { topic: string }): JSX.Element => (
  <Name text={topic} href={topicUrl(topic)} />
);

export const GroupLink = ({ group }: { group: string }): JSX.Element => (
  <Name text={group} href={groupUrl(group)} />
);

export const ClientLink = ({ clientId }: { clientId: string | null }): JSX.Element => (
  <Name text={clientId} href={clientId === null ? undefined : clientUrl(clientId)} />
);

/** Shows a time of the broker's today without its date. The tooltip has the date and the milliseconds since 1970. */
export function Time({ ms }: { ms: number | string | null }): JSX.Element {
  if (ms === null) return <span class="muted">{UNKNOWN}</span>;
  const [full, today] = [formatTime(ms), formatTime(brokerNow()).slice(0, 'YYYY-MM-DD '.length)];
  return (
    <span class="time" title={`${full} (${ms})`}>
      {full.startsWith(today) ? full.slice(today.length) : full.replace(/\.\d+$/, '')}
    </span>
  );
}
