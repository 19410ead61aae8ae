import type { AllowedDifference } from './harness/compare.ts';

/** Every way in which Ottla's replies may differ from Kafka's. An entry that matches nothing fails the suite. */
export const ALLOWED: readonly AllowedDifference[] = [
  {
    api: 'ApiVersions',
    paths: ['apiKeys[*]'],
    when: ({ other }) => other === undefined,
    reason: 'Ottla lists only the APIs that it serves. Those that it lists have all of Kafka’s versions.',
  },
];
