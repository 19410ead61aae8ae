import type { BrokerConfig } from '../config/broker-config.ts';
import { PROTOCOLS } from '../config/listener-settings.ts';
import { SUPPORTED_FEATURES } from '../metadata/features.ts';
import type { BoundListener } from '../network/socket-server.ts';
import type { Init } from '../protocol/codec/schema.ts';
import type { BrokerRegistrationRequest } from '../protocol/messages/broker-registration.ts';
import { randomUuid } from '../protocol/uuid.ts';
import type { LogManager } from '../storage/log-manager.ts';

/** Builds the BrokerRegistration request (KIP-631), in which this broker describes itself to the controller. */
export function registrationRequest(
  logManager: LogManager,
  config: BrokerConfig,
  bound: readonly BoundListener[],
): Init<BrokerRegistrationRequest> {
  const { clusterId, directoryIds, context } = logManager;
  return {
    clusterId,
    incarnationId: randomUuid(context.random),
    listeners: bound.map(({ config: listener, address, port }) => ({
      name: listener.name,
      host: listener.advertisedHost ?? address,
      port: listener.advertisedPort ?? port,
      securityProtocol: PROTOCOLS.indexOf(listener.protocol),
    })),
    features: [...SUPPORTED_FEATURES].map(([name, { min, max }]) => ({
      name,
      minSupportedVersion: min,
      maxSupportedVersion: max,
    })),
    rack: config.get('broker.rack'),
    logDirs: directoryIds,
    previousBrokerEpoch: logManager.readCleanShutdownEpoch(),
  };
}
