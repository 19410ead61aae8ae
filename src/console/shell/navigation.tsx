/** The console's sections: the sidebar lists them in this order, and the shell routes by their paths. */
import {
  Cable,
  FileBraces,
  FlaskConical,
  GitCommitHorizontal,
  KeyRound,
  Layers,
  type LucideIcon,
  ScrollText,
  Settings,
  Users,
  Waypoints,
} from 'lucide-preact';
import type { ComponentType } from 'preact';
import { AccessSection } from '../pages/access/section.tsx';
import { ClientsSection } from '../pages/clients/section.tsx';
import { ControlsSection } from '../pages/controls/section.tsx';
import { GroupsSection } from '../pages/groups/section.tsx';
import { Overview } from '../pages/home/overview.tsx';
import { RequestsPage } from '../pages/requests/requests.tsx';
import { SchemasSection } from '../pages/schemas/section.tsx';
import { SettingsSection } from '../pages/settings/section.tsx';
import { TopicsSection } from '../pages/topics/section.tsx';
import { TransactionsPage } from '../pages/transactions/transactions.tsx';

export interface Section {
  /** A section's component also gets every address below this path. */
  readonly path: string;
  readonly label: string;
  readonly icon: LucideIcon;
  readonly component: ComponentType;
}

export const NAVIGATION: readonly { heading?: string; sections: Section[] }[] = [
  {
    sections: [
      { path: '/', label: 'Overview', icon: Waypoints, component: Overview },
      { path: '/topics', label: 'Topics', icon: Layers, component: TopicsSection },
      { path: '/groups', label: 'Groups', icon: Users, component: GroupsSection },
      { path: '/schemas', label: 'Schemas', icon: FileBraces, component: SchemasSection },
    ],
  },
  {
    heading: 'Activity',
    sections: [
      { path: '/clients', label: 'Clients', icon: Cable, component: ClientsSection },
      { path: '/requests', label: 'Requests', icon: ScrollText, component: RequestsPage },
      {
        path: '/transactions',
        label: 'Transactions',
        icon: GitCommitHorizontal,
        component: TransactionsPage,
      },
    ],
  },
  {
    heading: 'Broker',
    sections: [
      { path: '/controls', label: 'Controls', icon: FlaskConical, component: ControlsSection },
      { path: '/access', label: 'Access', icon: KeyRound, component: AccessSection },
      { path: '/settings', label: 'Settings', icon: Settings, component: SettingsSection },
    ],
  },
];

export const sectionAt = (path: string): Section | undefined =>
  NAVIGATION.flatMap(({ sections }) => sections).find((each) => each.path === `/${path.split('/')[1]}`);
