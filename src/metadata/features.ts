import type { BrokerConfig } from '../config/broker-config.ts';
import { MetadataLevel } from './records.ts';

export const ELIGIBLE_LEADERS_FEATURE = 'eligible.leader.replicas.version';

export interface LevelRange {
  readonly min: number;
  readonly max: number;
}

/**
 * The features that Ottla has, and their levels. Clients take a feature for a promise, so one that a directory of
 * Kafka's has finalized and that is missing here, such as `share.version`, is kept for Kafka but never shown.
 */
export const SUPPORTED_FEATURES: ReadonlyMap<string, LevelRange> = new Map([
  [ELIGIBLE_LEADERS_FEATURE, { min: 0, max: 1 }],
  ['group.version', { min: 0, max: 1 }],
  ['metadata.version', { min: MetadataLevel.OLDEST, max: MetadataLevel.NEWEST }],
  ['transaction.version', { min: 0, max: 2 }],
]);

/** Under Kafka's controllers, a broker also follows a quorum whose voters change. */
export const QUORUM_FEATURES: ReadonlyMap<string, LevelRange> = new Map([
  ...SUPPORTED_FEATURES,
  ['kraft.version', { min: 0, max: 1 }],
]);

export function featuresOfBroker({ quorum }: BrokerConfig): ReadonlyMap<string, LevelRange> {
  return quorum ? QUORUM_FEATURES : SUPPORTED_FEATURES;
}

/** What a new cluster finalizes. Kafka's bootstrap puts `metadata.version` first too. */
export const INITIAL_FEATURES = [
  { name: 'metadata.version', featureLevel: MetadataLevel.WRITTEN },
  { name: 'group.version', featureLevel: 1 },
  { name: 'transaction.version', featureLevel: 2 },
] as const;

/** Kafka 4.4.0's other features. */
export const LACKED_FEATURES: readonly string[] = ['kraft.version', 'share.version', 'streams.version'];
