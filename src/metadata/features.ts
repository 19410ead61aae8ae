import type { BrokerConfig } from '../config/broker-config.ts';
import { KRAFT_FEATURE, type MetadataImage } from './image.ts';
import { MetadataVersion } from './records.ts';

export const ELIGIBLE_LEADERS_FEATURE = 'eligible.leader.replicas.version';

export interface LevelRange {
  readonly min: number;
  readonly max: number;
}

/**
 * The features (KIP-584) that Ottla supports, with their level ranges. Clients rely on every feature that a
 * broker advertises. So if Kafka has finalized a feature that is not listed here,
 * Ottla keeps it in the metadata log but never advertises it.
 */
export const SUPPORTED_FEATURES: ReadonlyMap<string, LevelRange> = new Map([
  [ELIGIBLE_LEADERS_FEATURE, { min: 0, max: 1 }],
  ['group.version', { min: 0, max: 1 }],
  [KRAFT_FEATURE, { min: 0, max: 1 }],
  ['metadata.version', { min: MetadataVersion.OLDEST, max: MetadataVersion.NEWEST }],
  ['share.version', { min: 0, max: 2 }],
  ['streams.version', { min: 0, max: 1 }],
  ['transaction.version', { min: 0, max: 2 }],
]);

/** The features that Kafka 4.4 turns on when it formats a directory and 4.0 does not, with their levels. */
const LATER_FEATURES: ReadonlyMap<string, number> = new Map([
  // A local cluster finalizes this one at its first start. A lone broker has no other replica to elect, so never uses it.
  [ELIGIBLE_LEADERS_FEATURE, 1],
  ['share.version', 2],
  ['streams.version', 1],
]);

export const isLaterFeature = (name: string): boolean => LATER_FEATURES.has(name);

/**
 * Returns the level to which a feature is raised at its first use, or undefined if it stays as it is. Only Kafka 4.4 can
 * open a directory that has finalized these levels, so a directory gets no record of a level that it never uses.
 */
export function levelAtFirstUse(image: MetadataImage, feature: string): number | undefined {
  const { metadataVersion = 0 } = image;
  if (feature === 'metadata.version')
    return metadataVersion === MetadataVersion.INITIAL ? MetadataVersion.NEWEST : undefined;
  if (metadataVersion < MetadataVersion.INITIAL || image.hasFeatureRecord(feature)) return undefined;
  return LATER_FEATURES.get(feature);
}

/**
 * Returns the levels that clients are told of, for the features that are on. They include the levels that will be
 * finalized at their first use.
 */
export function effectiveFeatures(image: MetadataImage, config: BrokerConfig): ReadonlyMap<string, number> {
  const levels = new Map<string, number>();
  for (const name of SUPPORTED_FEATURES.keys()) {
    // Kafka's controllers decide their features themselves.
    const level = (config.quorum ? undefined : levelAtFirstUse(image, name)) ?? image.featureLevel(name);
    if (level > 0) levels.set(name, level);
  }
  return levels;
}

/**
 * The feature levels that a new cluster finalizes. `metadata.version` comes first, as in Kafka's bootstrap
 * records.
 */
export const INITIAL_FEATURES = [
  { name: 'metadata.version', featureLevel: MetadataVersion.INITIAL },
  { name: 'group.version', featureLevel: 1 },
  { name: 'transaction.version', featureLevel: 2 },
] as const;
