/**
 * UpdateFeatures v0-2 (KIP-584), as in Kafka's FeatureControlManager. Either all updates of a request are
 * applied, or none is.
 */
import { quote } from '../host/wording.ts';
import {
  ELIGIBLE_LEADERS_FEATURE,
  isLaterFeature,
  levelAtFirstUse,
  SUPPORTED_FEATURES,
} from '../metadata/features.ts';
import { KRAFT_FEATURE, type MetadataImage } from '../metadata/image.ts';
import { MetadataVersion, metadataRecord } from '../metadata/records.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError } from '../protocol/errors.ts';
import type { UpdateFeaturesRequest, UpdateFeaturesResponse } from '../protocol/messages/update-features.ts';
import type { ControllerDecision } from './state.ts';

const UpgradeType = { UPGRADE: 1, SAFE_DOWNGRADE: 2, UNSAFE_DOWNGRADE: 3 } as const;

type Reply = Init<UpdateFeaturesResponse>;

function findUpdateProblem(
  name: string,
  level: number,
  current: number,
  upgradeType: number,
): string | undefined {
  if (upgradeType < UpgradeType.UPGRADE || upgradeType > UpgradeType.UNSAFE_DOWNGRADE)
    return `there is no upgrade type ${upgradeType}; use 1, 2 or 3`;
  const range = SUPPORTED_FEATURES.get(name);
  if (!range) return `Ottla does not support that feature; use ${[...SUPPORTED_FEATURES.keys()].join(', ')}`;
  // kafka-features.sh sends every feature of a release, including those whose level it does not change.
  if (name === KRAFT_FEATURE && level !== current)
    return `Ottla's own controller is always the only voter; leave it at ${current}`;
  if (level < range.min || level > range.max) return `use a level from ${range.min} to ${range.max}`;
  const isUpgrade = upgradeType === UpgradeType.UPGRADE;
  if (level > current && !isUpgrade) return `its current level is ${current}; ask for an upgrade`;
  if (level < current && isUpgrade) return `its current level is ${current}; ask for a downgrade`;
  if (level < current && name === 'metadata.version')
    return `the metadata log may already hold records of a newer version; use at least ${current}`;
  return undefined;
}

/** Throws KafkaError if any update is invalid. If a feature is listed twice, the last update is used. */
export function updateFeatures(
  image: MetadataImage,
  { featureUpdates, validateOnly }: UpdateFeaturesRequest,
  version: number,
): ControllerDecision<Reply> {
  const updates = [...new Map(featureUpdates.map((update) => [update.feature, update])).values()];
  const levelAfterUpdate = (name: string): number =>
    updates.find(({ feature }) => feature === name)?.maxVersionLevel ?? image.featureLevel(name);
  const enablesElr =
    levelAfterUpdate(ELIGIBLE_LEADERS_FEATURE) > image.featureLevel(ELIGIBLE_LEADERS_FEATURE);
  if (enablesElr && levelAfterUpdate('metadata.version') < MetadataVersion.ELIGIBLE_LEADERS) {
    const detail = `${ELIGIBLE_LEADERS_FEATURE} needs a newer metadata.version; raise that to ${MetadataVersion.ELIGIBLE_LEADERS} or more.`;
    throw new KafkaError('INVALID_UPDATE_VERSION', detail);
  }
  const records = updates.flatMap(
    ({ feature: name, maxVersionLevel: level, allowDowngrade, upgradeType }) => {
      const type = version === 0 && allowDowngrade ? UpgradeType.SAFE_DOWNGRADE : upgradeType;
      const problem = findUpdateProblem(
        name,
        level,
        levelAtFirstUse(image, name) ?? image.featureLevel(name),
        type,
      );
      if (problem !== undefined)
        throw new KafkaError('INVALID_UPDATE_VERSION', `Cannot set ${quote(name)} to ${level}: ${problem}.`);
      // Without a record of level 0, a later feature would be turned on at its first use.
      const needsRecord =
        isLaterFeature(name) &&
        !image.hasFeatureRecord(name) &&
        levelAfterUpdate('metadata.version') >= MetadataVersion.INITIAL;
      return level === image.featureLevel(name) && !needsRecord
        ? []
        : metadataRecord('FeatureLevelRecord', { name, featureLevel: level });
    },
  );
  const results = featureUpdates.map(({ feature }) => ({ feature, errorMessage: 'NONE' }));
  return { records: validateOnly ? [] : records, reply: { errorMessage: null, results } };
}
