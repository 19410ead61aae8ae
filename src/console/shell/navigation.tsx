/** The console's sections: the sidebar lists them in this order, and the shell routes by their paths. */
import { Layers, type LucideIcon } from 'lucide-preact';
import type { ComponentType } from 'preact';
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
      // schemas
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
      // controls, access, settings
    ],
  },
];

export const sectionAt = (path: string): Section | undefined =>
  NAVIGATION.flatMap(({ sections }) => sections).find((each) => each.path === `/${path.split('/')[1]}`);
