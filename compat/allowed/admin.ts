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
    paths: ['supportedFeatures[*]', 'finalizedFeatures[*]'],
    when: ({ path, other }) =>
      other === undefined && /\[(eligible\.leader\.replicas|kraft|share|streams)\.version\]$/.test(path),
    reason: 'Ottla names only the features that it has, because clients take them as a promise.',
  },
  {
    api: 'ApiVersions',
    paths: ['finalizedFeatures[*].minVersionLevel', 'finalizedFeatures[*].maxVersionLevel'],
    when: (difference) => isOneOf(difference, [33, 25]),
    reason: 'A new directory gets the metadata.version of Kafka 4.0, so that every Kafka 4 boots on it.',
  },
  {
    api: 'DescribeConfigs',
    paths: ['results[*].configs[*].documentation'],
    when: (difference) => isOneOf(difference, ['<text>', null]),
    reason: "Ottla does not carry Kafka's documentation of each setting.",
  },
];
