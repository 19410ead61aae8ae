import type { AllowedDifference } from '../harness/compare.ts';
import { isOneOf } from './pairs.ts';

export const GROUPS: readonly AllowedDifference[] = [
  {
    api: 'StreamsGroupHeartbeat',
    paths: ['errorMessage'],
    when: (difference) => isOneOf(difference, [null, '<text>']),
    reason: 'Ottla says what is wrong with a malformed topology, on which Kafka fails without a message.',
  },
];
