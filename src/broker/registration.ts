import type { BrokerConfig } from '../config/broker-config.ts';
import { MetadataLevel } from '../metadata/records.ts';
import type { BoundListener } from '../network/listeners.ts';
import type { Init } from '../protocol/codec/schema.ts';
import type { BrokerRegistrationRequest } from '../protocol/messages/broker-registration.ts';
import { randomUuid } from '../protocol/uuid.ts';
import type { LogStore } from '../storage/log-store.ts';

const PLAINTEXT = 0;

/** How this broker introduces itself to the controller. */
export function registrationOf(
  { clusterId, directoryIds, context }: LogStore,
  config: BrokerConfig,
  bound: readonly BoundListener[],
): Init<BrokerRegistrationRequest> {
  return {
    clusterId,
    incarnationId: randomUuid(context.random),
    listeners: bound.map(({ config: listener, address, port }) => ({
      name: listener.name,
      host: listener.advertisedHost ?? address,
      port: listener.advertisedPort ?? port,
      securityProtocol: PLAINTEXT,
    })),
    features: [
      {
        name: 'metadata.version',
        minSupportedVersion: MetadataLevel.OLDEST,
        maxSupportedVersion: MetadataLevel.NEWEST,
      },
    ],
    rack: config.get('broker.rack'),
    logDirs: directoryIds,
  };
}
