import type { JSX } from 'preact';
import { useLocation, useSearchParams } from 'wouter-preact';
import { NotFound } from '../../ui/page.tsx';
import { GroupPage } from './group.tsx';
import { GroupList } from './list.tsx';

export function GroupsSection(): JSX.Element {
  const [path] = useLocation();
  const group = useSearchParams()[0].get('group');
  if (path.replace(/\/$/, '') !== '/groups') return <NotFound />;
  return group === null ? <GroupList /> : <GroupPage key={group} group={group} />;
}
