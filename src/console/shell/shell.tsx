/** The frame around every page: the sidebar, the notices about the broker, and the page that the address names. */
import './shell.css';
import type { ComponentChildren, JSX, RefObject } from 'preact';
import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { useLocation, useSearch } from 'wouter-preact';
import { useBrokerQuery, useLastError } from '../api/queries.ts';
import { Button } from '../ui/button.tsx';
import { NotFound, Page } from '../ui/page.tsx';
import { Empty } from '../ui/states.tsx';
import { Toasts } from '../ui/toasts.tsx';
import { Banners } from './banners.tsx';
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

/** After a link in the sidebar, or one that has gone with its page, the keyboard goes on from the top of the new page. */
function useFocusAfterNavigation(main: RefObject<HTMLElement>, address: string): void {
  const shown = useRef(address);
  useEffect(() => {
    if (shown.current === address) return;
    shown.current = address;
    if (document.activeElement?.matches('body, .sidebar *')) main.current?.focus({ preventScroll: true });
  }, [main, address]);
}

export function Shell(): JSX.Element {
  const [path] = useLocation();
  const query = useBrokerQuery();
  const [broker, error] = [query.data, useLastError(query)];
  const isReachable = !error?.isUnreachable;
  const section = sectionAt(path);
  const Content = section?.component ?? NotFound;
  const main = useRef<HTMLElement>(null);
  useFocusAfterNavigation(main, `${path}?${useSearch()}`);
  if (error?.status === 401) return <TokenPage />;
  return (
    <div class="shell">
      <button type="button" class="skip-link" onClick={() => main.current!.focus()}>
        Skip to the page
      </button>
      <Sidebar current={section} broker={broker} isReachable={isReachable} />
      <main ref={main} tabIndex={-1}>
        <Banners broker={broker} isReachable={isReachable} />
        <Boundary key={section?.path}>
          <Content />
        </Boundary>
      </main>
      <Toasts />
    </div>
  );
}
