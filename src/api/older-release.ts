/**
 * Holds clients to the requests, versions and features of the older release of Kafka that `kafkaVersion` names.
 *
 * Nothing of this is stored. The metadata log keeps its feature levels, and only the broker's view of them is lowered,
 * so the directory has all its features again at a start without the option. Calls from within the process, which are
 * those of the test kit and of the other nodes of a local cluster, may still use every request.
 */
import type { OlderKafkaVersion } from '../config/kafka-version.ts';
import { isInProcess } from '../network/peer.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { ApiVersions, type ApiVersionsResponse } from '../protocol/messages/api-versions.ts';
import { ConsumerGroupHeartbeat } from '../protocol/messages/consumer-group-heartbeat.ts';
import { ShareGroupHeartbeat } from '../protocol/messages/share-group-heartbeat.ts';
import { UpdateFeatures } from '../protocol/messages/update-features.ts';
import * as cluster from './guards/cluster.ts';
import { guarded } from './guards/guard.ts';
import { type Handler, handler } from './handler.ts';
import { ABSENT, type Release, releaseOf } from './releases.ts';
import { quotaDispatcher } from './security/request-quota.ts';

type Advertised = Partial<ApiVersionsResponse>;

const METADATA_VERSION = 'metadata.version';

function advertisedBy(
  { features }: Release,
  maxVersions: ReadonlyMap<number, number>,
  all: Advertised,
): Advertised {
  return {
    ...all,
    apiKeys: all.apiKeys?.flatMap((range) => {
      const maxVersion = maxVersions.get(range.apiKey) ?? range.maxVersion;
      return maxVersion === ABSENT ? [] : { ...range, maxVersion };
    }),
    supportedFeatures: all.supportedFeatures?.flatMap((range) => {
      const feature = features[range.name];
      if (feature === undefined) return range;
      return feature ? { name: range.name, minVersion: feature.min, maxVersion: feature.max } : [];
    }),
    finalizedFeatures: all.finalizedFeatures?.flatMap(({ name, maxVersionLevel }) => {
      const feature = features[name];
      const level = feature === null ? 0 : Math.min(maxVersionLevel, feature?.level ?? Infinity);
      return level > 0 ? { name, minVersionLevel: level, maxVersionLevel: level } : [];
    }),
    // A cluster with ZooKeeper has no metadata log, whose offset the epoch would be.
    finalizedFeaturesEpoch: features[METADATA_VERSION] === null ? 0n : all.finalizedFeaturesEpoch,
  };
}

/** Returns the handlers for clients. */
function limitHandlers(
  handlers: readonly Handler[],
  version: OlderKafkaVersion,
  release: Release,
): Handler[] {
  const cause = `kafkaVersion is ${version}`;
  const maxVersions = new Map(
    handlers.map(({ api }) => [api.key, release.requests[api.name] ?? api.request.maxVersion]),
  );
  function adapt(served: Handler): Handler {
    switch (served.api.key) {
      case ApiVersions.key:
        return {
          api: served.api,
          handle: (request, context) =>
            advertisedBy(release, maxVersions, served.handle(request, context) as Advertised),
          unknownVersionReply: advertisedBy(release, maxVersions, served.unknownVersionReply as Advertised),
        };
      case UpdateFeatures.key: {
        const refusal = {
          errorCode: ErrorCode.INVALID_UPDATE_VERSION,
          errorMessage: `The features cannot change while ${cause}. Start the broker without that option.`,
        };
        return guarded(
          handler(UpdateFeatures, () => refusal),
          cluster.updateFeatures,
        );
      }
      case ConsumerGroupHeartbeat.key:
        return release.features['group.version'] === null
          ? turnedOff(
              served,
              `${cause}, which has the consumer protocol off. Use group.protocol=classic, or 4.0 or later.`,
            )
          : served;
      case ShareGroupHeartbeat.key:
        return release.features['share.version']?.level === 0
          ? turnedOff(served, `${cause}, which has share groups off. Use 4.2 or later.`)
          : served;
      default:
        return served;
    }
  }
  return handlers.map((served) => ({
    ...adapt(served),
    limit: { maxVersion: maxVersions.get(served.api.key)!, cause },
  }));
}

/** A release can advertise a group protocol that is off by default. The usual refusal would name the wrong fix. */
function turnedOff({ api }: Handler, errorMessage: string): Handler {
  const reply: Init<unknown> = { errorCode: ErrorCode.UNSUPPORTED_VERSION, errorMessage };
  return { api, handle: () => reply };
}

/** Returns a replacement for `quotaDispatcher`, which also lowers the broker's feature levels. */
export function dispatcherOfRelease(version: OlderKafkaVersion): typeof quotaDispatcher {
  const release = releaseOf(version);
  return (handlers, node, hooks) => {
    // The metadata version decides the formats of stored records, which stay as they are.
    for (const [name, feature] of Object.entries(release.features))
      if (name !== METADATA_VERSION) node.image.limitFeature(name, feature?.level ?? 0);
    const forOwnCalls = quotaDispatcher(handlers, node, hooks);
    const forClients = quotaDispatcher(limitHandlers(handlers, version, release), node, hooks);
    return (frame, peer) => (isInProcess(peer) ? forOwnCalls : forClients)(frame, peer);
  };
}
