/** What a view shows in place of its data, or beside it: loading, empty, failed, and notices. */
import './states.css';
import type { UseQueryResult } from '@tanstack/preact-query';
import {
  CircleAlert,
  CircleCheck,
  Info,
  type LucideIcon,
  SearchX,
  TriangleAlert,
  Unplug,
} from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import type { ApiError } from '../api/client.ts';
import { useLastError } from '../api/queries.ts';
import { Button } from './button.tsx';

export type Tone = 'neutral' | 'accent' | 'ok' | 'warn' | 'danger' | 'info' | 'violet';

export function Badge({
  tone = 'neutral',
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <span class={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

const NOTICE_ICONS = { ok: CircleCheck, warn: TriangleAlert, danger: CircleAlert, info: Info };

export function Notice({
  tone,
  children,
}: {
  tone: keyof typeof NOTICE_ICONS;
  children: ComponentChildren;
}): JSX.Element {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div class={`notice ${tone}`} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon />
      <div class="grow">{children}</div>
    </div>
  );
}

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  /** One or two sentences that say what would fill the view. */
  children?: ComponentChildren;
  action?: ComponentChildren;
}

export function Empty({ icon: Icon = CircleAlert, title, children, action }: EmptyProps): JSX.Element {
  return (
    <div class="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Loading(): JSX.Element {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

export function Failure({ error, onRetry }: { error: ApiError; onRetry: () => void }): JSX.Element {
  const [icon, title] = error.isUnreachable
    ? [Unplug, 'Waiting for the broker']
    : error.status === 404
      ? [SearchX, 'Not found']
      : [CircleAlert, 'This cannot be shown'];
  return (
    <Empty icon={icon} title={title} action={<Button onClick={onRetry}>Try again</Button>}>
      {error.message}
    </Empty>
  );
}

/** Shows a query's data, or its loading or error state. The last data stays on screen while the broker is away. */
export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ComponentChildren;
}): ComponentChildren {
  const error = useLastError(query);
  if (query.data !== undefined && (!error || error.isUnreachable)) return children(query.data);
  return error ? <Failure error={error} onRetry={() => void query.refetch()} /> : <Loading />;
}
