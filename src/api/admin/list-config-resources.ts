import { type MetadataImage, ResourceType } from '../../metadata/image.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { ListConfigResources } from '../../protocol/messages/list-config-resources.ts';
import { handler } from '../handler.ts';

const { GROUP, CLIENT_METRICS, BROKER_LOGGER, BROKER, TOPIC } = ResourceType;

/** In the order of the reply. */
const TYPES: readonly number[] = [GROUP, CLIENT_METRICS, BROKER_LOGGER, BROKER, TOPIC];

function namesOf(image: MetadataImage, type: number): string[] {
  if (type === TOPIC) return [...image.topics()].map(({ name }) => name);
  if (type === BROKER || type === BROKER_LOGGER)
    return image.liveBrokers().map(({ brokerId }) => String(brokerId));
  return image.configured(type);
}

/**
 * ListConfigResources v0-1. v0 lists client metrics, and v1 the given types, or all for none. A group is listed
 * while it has a setting, whether or not it exists.
 */
export const listConfigResources = handler(ListConfigResources, ({ resourceTypes }, { node, version }) => {
  const wanted = new Set(version === 0 ? [CLIENT_METRICS] : resourceTypes.length > 0 ? resourceTypes : TYPES);
  if ([...wanted].some((type) => !TYPES.includes(type))) return { errorCode: ErrorCode.UNSUPPORTED_VERSION };
  return {
    configResources: TYPES.filter((type) => wanted.has(type)).flatMap((resourceType) =>
      namesOf(node.image, resourceType).map((resourceName) => ({ resourceType, resourceName })),
    ),
  };
});
