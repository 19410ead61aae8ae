import type { JSX } from 'preact';
import { useLocation, useSearchParams } from 'wouter-preact';
import { NotFound } from '../../ui/page.tsx';
import { ClientPage } from './client.tsx';
import { ClientList, UNNAMED_PATH } from './list.tsx';

export function ClientsSection(): JSX.Element {
  const path = useLocation()[0].replace(/\/$/, '');
  const clientId = useSearchParams()[0].get('clientId');
  if (path === UNNAMED_PATH) return <ClientPage clientId={null} />;
  if (path !== '/clients') return <NotFound />;
  return clientId === null ? <ClientList /> : <ClientPage key={clientId} clientId={clientId} />;
}
