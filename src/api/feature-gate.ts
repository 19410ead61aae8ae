import { effectiveFeatures, levelAtFirstUse } from '../metadata/features.ts';
import { ignoreUnreachable } from '../network/channel.ts';
import { UpdateFeatures } from '../protocol/messages/update-features.ts';
import type { Node } from './handler.ts';

/** Whether a feature is finalized, or will be at its first use. A request that stores nothing new asks only this. */
export function isFeatureAvailable({ config, image }: Node, feature: string): boolean {
  return effectiveFeatures(image, config).has(feature);
}

/** Resolves to true if a feature is finalized. If this is the feature's first use, it is finalized now. */
export async function ensureFeature(
  { config, image, controller, logger }: Node,
  feature: string,
): Promise<boolean> {
  const level = config.quorum ? undefined : levelAtFirstUse(image, feature);
  if (level !== undefined) {
    const featureUpdates = [{ feature, maxVersionLevel: level }];
    const response = await controller.forward(UpdateFeatures, { featureUpdates }).catch(ignoreUnreachable);
    if (response?.errorCode === 0)
      logger.info(
        { feature, level },
        'Turned a feature on at its first use; an older Kafka cannot open this directory now',
      );
  }
  return image.featureLevel(feature) > 0;
}
