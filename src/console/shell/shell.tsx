/** The frame around every page: the sidebar, the notices about the broker, and the page that the address names. */
import './shell.css';
import { Unplug } from 'lucide-preact';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { useLocation } from 'wouter-preact';
import { useBrokerQuery } from '../api/queries.ts';
import { Button } from '../ui/button.tsx';
import { NotFound, Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Toasts } from '../ui/toasts.tsx';
import { sectionAt } from './navigation.tsx';
import { Sidebar } from './sidebar.tsx';
import { TokenPage } from './token-page.tsx';

/** Keeps the sidebar usable if a page throws. */
function Boundary({ children }: { children: ComponentChildren }): ComponentChildren {
  const [error, reset] = useErrorBoundary(reportError) as [unknown, () => void];
  if (!(error instanceof Error)) return children;
  return (
    <Page title="This page has failed">
      <Empty title="This is a bug in Ottla" action={<Button onClick={reset}>Try again</Button>}>
        Please report it: {error.message}
      </Empty>
    </Page>
  );
}

export function Shell(): JSX.Element {
  const [path] = useLocation();
  const { data: broker, error } = useBrokerQuery();
  const section = sectionAt(path);
  const Content = section?.component ?? NotFound;
  const main = useRef<HTMLElement>(null);
  useEffect(() => scrollTo(0, 0), [path]);
  if (error?.status === 401) return <TokenPage />;
  return (
    <div class="shell">
      <button type="button" class="skip-link" onClick={() => main.current!.focus()}>
        Skip to the page
      </button>
      <Sidebar current={section} broker={broker} isReachable={!error?.isUnreachable} />
      <main ref={main} tabIndex={-1}>
        <div class="banners">
          {error?.isUnreachable && (
            <div class="banner danger" role="alert">
              <Unplug />
              <p>
                <strong>The broker does not answer.</strong> This page shows what it last knew, and reconnects
                by itself.
              </p>
            </div>
          )}
        </div>
        <Boundary key={section?.path}>
          <Content />
        </Boundary>
      </main>
      <Toasts />
    </div>
  );
}
