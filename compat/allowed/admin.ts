import type { AllowedDifference } from '../harness/compare.ts';
import { isOneOf } from './pairs.ts';

export const ADMIN: readonly AllowedDifference[] = [
  {
    api: 'ApiVersions',
    paths: ['apiKeys[*]'],
    when: ({ other }) => other === undefined,
    reason: "Ottla lists only the APIs that it serves. Those that it lists have all of Kafka's versions.",
  },
  {
    api: 'ApiVersions',
    paths: ['supportedFeatures[*]', 'finalizedFeatures[*]', 'finalizedFeaturesEpoch'],
    when: (difference) => difference.other === undefined || isOneOf(difference, ['<epoch>', -1n]),
    reason: 'Ottla names no features, because clients take them as a promise of protocols that it lacks.',
  },
  {
    api: 'DescribeConfigs',
    paths: ['results[*].configs[*].documentation'],
    when: (difference) => isOneOf(difference, ['<text>', null]),
    reason: "Ottla does not carry Kafka's documentation of each setting.",
  },
];
