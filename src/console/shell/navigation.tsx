/** The console's sections: the sidebar lists them in this order, and the shell routes by their paths. */
import { FileBraces, FlaskConical, KeyRound, Layers, type LucideIcon, Settings } from 'lucide-preact';
import type { ComponentType } from 'preact';
import { AccessSection } from '../pages/access/section.tsx';
import { ControlsSection } from '../pages/controls/section.tsx';
import { SchemasSection } from '../pages/schemas/section.tsx';
import { SettingsSection } from '../pages/settings/section.tsx';
import { TopicsSection } from '../pages/topics/section.tsx';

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
      // home
      { path: '/topics', label: 'Topics', icon: Layers, component: TopicsSection },
      // groups
      { path: '/schemas', label: 'Schemas', icon: FileBraces, component: SchemasSection },
    ],
  },
  {
    heading: 'Activity',
    sections: [
      // clients, requests, transactions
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
