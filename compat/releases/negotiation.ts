/** Compares what a real release of Kafka advertises with what Ottla does under `--kafka-version`. */
import assert from 'node:assert/strict';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { ConsumerGroupHeartbeat } from '../../src/protocol/messages/consumer-group-heartbeat.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { ShareGroupHeartbeat } from '../../src/protocol/messages/share-group-heartbeat.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { encodeRequest } from '../../src/protocol/frames.ts';
import { type Address, ConnectionClosedError, withWire } from '../harness/wire.ts';
import { launchOttla } from '../ottla/launch.ts';
import type { Release } from '../kafka/jars.ts';

const SOFTWARE = { clientSoftwareName: 'compat', clientSoftwareVersion: '1.0' };
/** In a frame, the version follows the size and the API key. */
const VERSION_POSITION = 6;

/** The requests between brokers and a controller with ZooKeeper, which Kafka 4 has dropped. */
const ZOOKEEPER_ONLY = new Set([4, 5, 6, 7, 56, 58, 67]);

/** Any error but `UNSUPPORTED_VERSION` shows that the request is served. */
function outcomeOf(response: Promise<{ errorCode: number }>): Promise<'served' | 'off' | 'closed'> {
  return response.then(
    ({ errorCode }) => (errorCode === ErrorCode.UNSUPPORTED_VERSION ? 'off' : 'served'),
    (error: unknown) => (error instanceof ConnectionClosedError ? 'closed' : Promise.reject(error as Error)),
  );
}

async function negotiate(address: Address): Promise<unknown> {
  const advertised = await withWire(address, async (wire) => {
    const { apiKeys } = await wire.call(ApiVersions, 0, {});
    const { maxVersion } = apiKeys.find(({ apiKey }) => apiKey === ApiVersions.key)!;
    const { supportedFeatures, finalizedFeatures, finalizedFeaturesEpoch } = await wire.call(
      ApiVersions,
      maxVersion,
      SOFTWARE,
    );
    const tooNew = encodeRequest(
      ApiVersions,
      { version: maxVersion, correlationId: 7, clientId: null },
      SOFTWARE,
    );
    tooNew.writeInt16BE(maxVersion + 1, VERSION_POSITION);
    wire.write(tooNew);
    return {
      maxVersions: Object.fromEntries(
        apiKeys
          .filter(({ apiKey }) => !ZOOKEEPER_ONLY.has(apiKey))
          .map(({ apiKey, maxVersion }) => [apiKey, maxVersion]),
      ),
      supportedFeatures: new Set(supportedFeatures),
      finalizedFeatures: new Set(finalizedFeatures),
      hasFeaturesEpoch: finalizedFeaturesEpoch > 0n,
      tooNewApiVersions: await wire.replyTo(tooNew, ApiVersions, 0),
    };
  });
  // A heartbeat without a group id is invalid where its protocol is on, so it changes nothing.
  const [newestMetadata, consumerGroups, shareGroups] = await Promise.all([
    outcomeOf(withWire(address, (wire) => wire.call(Metadata, 13, { topics: [] }))),
    outcomeOf(withWire(address, (wire) => wire.call(ConsumerGroupHeartbeat, 0, { groupId: '' }))),
    outcomeOf(withWire(address, (wire) => wire.call(ShareGroupHeartbeat, 1, { groupId: '' }))),
  ]);
  return { ...advertised, newestMetadata, consumerGroups, shareGroups };
}

/** `address` is that of a running broker of the release. */
export async function assertImitated(release: Release, address: Address): Promise<void> {
  const ottla = await launchOttla({ flags: ['--kafka-version', release] });
  try {
    assert.deepEqual(await negotiate(ottla.address), await negotiate(address));
  } finally {
    await ottla.dispose();
  }
}
