/** The entry point of the web console. docs/internals/console.md explains how it is built. */
import './styles/theme.css';
import './styles/base.css';
import { QueryClientProvider } from '@tanstack/preact-query';
import { render } from 'preact';
import { followChanges } from './api/changes.ts';
import { queryClient } from './api/queries.ts';
import { takeTokenFromLink } from './api/token.ts';
import { Shell } from './shell/shell.tsx';

takeTokenFromLink();
followChanges();
render(
  <QueryClientProvider client={queryClient}>
    <Shell />
  </QueryClientProvider>,
  document.body,
);
