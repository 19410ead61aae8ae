import { type MetadataImage, ResourceType } from '../../metadata/image.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { ListConfigResources } from '../../protocol/messages/list-config-resources.ts';
import { handler } from '../handler.ts';

const { GROUP, CLIENT_METRICS, BROKER_LOGGER, BROKER, TOPIC } = ResourceType;

/** The resource types, in the order in which the response lists them. */
const TYPES: readonly number[] = [GROUP, CLIENT_METRICS, BROKER_LOGGER, BROKER, TOPIC];

function resourceNames(image: MetadataImage, type: number): string[] {
  if (type === TOPIC) return [...image.topics()].map(({ name }) => name);
  if (type === BROKER || type === BROKER_LOGGER)
    return image.liveBrokers().map(({ brokerId }) => String(brokerId));
  return image.configuredResourceNames(type);
}

/**
 * ListConfigResources v0-1. v0 lists client metrics subscriptions. v1 lists the requested types, or all types if none
 * is given. A group is listed while it has a setting, whether or not it exists.
 */
export const listConfigResources = handler(ListConfigResources, ({ resourceTypes }, { node, version }) => {
  const wanted = new Set(version === 0 ? [CLIENT_METRICS] : resourceTypes.length > 0 ? resourceTypes : TYPES);
  if ([...wanted].some((type) => !TYPES.includes(type))) return { errorCode: ErrorCode.UNSUPPORTED_VERSION };
  return {
    configResources: TYPES.filter((type) => wanted.has(type)).flatMap((resourceType) =>
      resourceNames(node.image, resourceType).map((resourceName) => ({ resourceType, resourceName })),
    ),
  };
});
