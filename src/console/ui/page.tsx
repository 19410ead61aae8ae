/** The parts that lay out a page: its heading, its tabs, its cards and its figures. */
import './page.css';
import { Compass } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useId } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { visibleName } from './format.ts';
import { Empty } from './states.tsx';

interface PageProps {
  title: string;
  /** The list that this page is an item of. */
  parent?: { label: string; href: string };
  /** Badges beside the title. */
  status?: ComponentChildren;
  /** One line below the title. */
  summary?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, parent, status, summary, actions, children }: PageProps): JSX.Element {
  useEffect(() => {
    document.title = `${visibleName(title)} · Ottla`;
    scrollTo(0, 0);
  }, [title]);
  return (
    <div class="page stack">
      <div class="page-head">
        <div class="page-heading">
          <div class="page-title">
            {parent && (
              <Link href={parent.href} class="page-parent">
                {parent.label}
              </Link>
            )}
            <h1 class="clamped">
              <bdi>{visibleName(title)}</bdi>
            </h1>
            {status}
          </div>
          {summary && <p class="page-summary">{summary}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

export function NotFound(): JSX.Element {
  return (
    <Page title="No such page">
      <Card>
        <Empty icon={Compass} title="The console has nothing at this address">
          Check the link, or go to <Link href="/">the overview</Link>.
        </Empty>
      </Card>
    </Page>
  );
}

/** Each tab is a link, so that it has an address of its own. */
export function Tabs({ tabs }: { tabs: { label: string; href: string; isCurrent: boolean }[] }): JSX.Element {
  return (
    <nav class="tabs" aria-label="Views">
      {tabs.map(({ label, href, isCurrent }) => (
        <Link key={label} href={href} aria-current={isCurrent ? 'page' : undefined}>
          {label}
        </Link>
      ))}
    </nav>
  );
}

interface CardProps {
  title?: string;
  /** One line below the title. */
  summary?: ComponentChildren;
  actions?: ComponentChildren;
  /** A table or a list reaches the card's edges. Anything else needs this. */
  padded?: boolean;
  children: ComponentChildren;
}

export function Card({ title, summary, actions, padded, children }: CardProps): JSX.Element {
  const id = useId();
  return (
    <section class="card" aria-labelledby={title && id}>
      {title && (
        <div class="card-head">
          <div class="grow">
            <h2 id={id}>{title}</h2>
            {summary && <p class="muted small">{summary}</p>}
          </div>
          {actions}
        </div>
      )}
      {padded ? <div class="card-body stack">{children}</div> : children}
    </section>
  );
}

type Pairs = readonly (readonly [label: string, value: ComponentChildren] | false | undefined)[];

function PairList({ kind, items }: { kind: string; items: Pairs }): JSX.Element {
  return (
    <dl class={kind}>
      {items.map(
        (item) =>
          item && (
            <div key={item[0]}>
              <dt>{item[0]}</dt>
              <dd>{item[1]}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A strip of a page's main figures. */
export const Stats = ({ items }: { items: Pairs }): JSX.Element => (
  <PairList kind="stats card" items={items} />
);

/** Labels with their values beside them, one pair to a line. */
export const Facts = ({ items }: { items: Pairs }): JSX.Element => <PairList kind="facts" items={items} />;
