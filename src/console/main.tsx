/** The entry point of the web console. docs/internals/console.md explains how it is built. */
import './styles/theme.css';
import './styles/base.css';
import { QueryClientProvider } from '@tanstack/preact-query';
import { options, render } from 'preact';
import { Router } from 'wouter-preact';
import { useSearch } from 'wouter-preact/use-browser-location';
import { followChanges } from './api/changes.ts';
import { queryClient } from './api/queries.ts';
import { takeTokenFromLink } from './api/token.ts';
import { Shell } from './shell/shell.tsx';
import { applyTheme } from './shell/theme.tsx';

/** The router decodes the query before URLSearchParams does, which would turn the name `%41` into `A`. */
const useEscapedSearch = (): string => useSearch().replaceAll('%25', '%2525');

applyTheme();
// Effects send a view's requests. By default they wait until the browser has painted the view without its data.
options.requestAnimationFrame = queueMicrotask.bind(globalThis);

takeTokenFromLink();
followChanges();
render(
  <QueryClientProvider client={queryClient}>
    <Router searchHook={useEscapedSearch}>
      <Shell />
    </Router>
  </QueryClientProvider>,
  document.body,
);
