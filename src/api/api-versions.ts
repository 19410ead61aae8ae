import { effectiveFeatures, SUPPORTED_FEATURES } from '../metadata/features.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { type ApiVersion, ApiVersions, type ApiVersionsResponse } from '../protocol/messages/api-versions.ts';
import { Produce } from '../protocol/messages/produce.ts';
import { GetTelemetrySubscriptions } from '../protocol/messages/get-telemetry-subscriptions.ts';
import { PushTelemetry } from '../protocol/messages/push-telemetry.ts';
import { type Handler, handler, type Node } from './handler.ts';

const SOFTWARE_LABEL = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/i;
const NO_NODE = -1;

function versionRange({ key, request }: Handler['api']): ApiVersion {
  // Like Kafka, Ottla advertises Produce from v0. Otherwise librdkafka before 2.11.1 turns compression off.
  return {
    apiKey: key,
    minVersion: key === Produce.key ? 0 : request.minVersion,
    maxVersion: request.maxVersion,
  };
}

function isOffered(apiKey: number, { config }: Node): boolean {
  const isTelemetry = apiKey === GetTelemetrySubscriptions.key || apiKey === PushTelemetry.key;
  return !isTelemetry || config.get('client.telemetry.enable');
}

function featureFields({ config, image, controller }: Node, version: number): Init<ApiVersionsResponse> {
  const features = [...SUPPORTED_FEATURES];
  const levels = effectiveFeatures(image, config);
  return {
    // Clients that send a version below 4 fail on a feature range that starts at 0.
    supportedFeatures: features
      .filter(([, { min }]) => min > 0 || version >= 4)
      .map(([name, { min, max }]) => ({ name, minVersion: min, maxVersion: max })),
    finalizedFeaturesEpoch: BigInt(controller.metadataOffset),
    finalizedFeatures: features
      .map(([name]) => ({
        name,
        minVersionLevel: levels.get(name) ?? 0,
        maxVersionLevel: levels.get(name) ?? 0,
      }))
      .filter(({ maxVersionLevel }) => maxVersionLevel > 0),
  };
}

/** A connection keeps its software's name and version up to this length together, so that its memory stays small. */
const MAX_SOFTWARE_LENGTH = 500;

/**
 * ApiVersions v0-5. From v3 the client names its software. From v5 it may name the cluster and node that it expects.
 */
export function apiVersions(others: readonly Handler[]): Handler {
  const apiKeys = [ApiVersions, ...others.map(({ api }) => api)]
    .map(versionRange)
    .sort((a, b) => a.apiKey - b.apiKey);
  const served = handler(ApiVersions, (request, { node, version, peer }) => {
    const { clientSoftwareName, clientSoftwareVersion, clusterId, nodeId } = request;
    const hasValidLabels =
      version < 3 || [clientSoftwareName, clientSoftwareVersion].every((text) => SOFTWARE_LABEL.test(text));
    if (!hasValidLabels || (clusterId === null) !== (nodeId === NO_NODE))
      return { errorCode: ErrorCode.INVALID_REQUEST };
    if (clusterId !== null && (clusterId !== node.clusterId || nodeId !== node.nodeId)) {
      return { errorCode: ErrorCode.REBOOTSTRAP_REQUIRED };
    }
    const isWorthKeeping = clientSoftwareName.length + clientSoftwareVersion.length <= MAX_SOFTWARE_LENGTH;
    if (version >= 3 && isWorthKeeping)
      peer.software = { name: clientSoftwareName, version: clientSoftwareVersion };
    return {
      apiKeys: apiKeys.filter(({ apiKey }) => isOffered(apiKey, node)),
      ...featureFields(node, version),
    };
  });
  const unknownVersionReply = {
    errorCode: ErrorCode.UNSUPPORTED_VERSION,
    apiKeys: [versionRange(ApiVersions)],
  };
  return { ...served, unknownVersionReply };
}
