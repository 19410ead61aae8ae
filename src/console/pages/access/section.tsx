import './access.css';
import type { JSX } from 'preact';
import { useLocation } from 'wouter-preact';
import { NotFound, Page, Tabs } from '../../ui/page.tsx';
import { Acls } from './acls.tsx';
import { Users } from './users.tsx';

const TABS = [
  { label: 'ACLs', href: '/access', component: Acls },
  { label: 'SCRAM users', href: '/access/users', component: Users },
];

export function AccessSection(): JSX.Element {
  const path = useLocation()[0].replace(/\/$/, '');
  const View = TABS.find(({ href }) => href === path)?.component;
  if (!View) return <NotFound />;
  return (
    <Page title="Access">
      <Tabs tabs={TABS.map((tab) => ({ ...tab, isCurrent: tab.href === path }))} />
      <View />
    </Page>
  );
}
