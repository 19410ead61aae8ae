/** The links of a broker under Kafka's own controllers. Only such a broker loads this. */
import { quorumMemberHandlers } from '../../api/admin/quorum-members.ts';
import { handlersWith } from '../../api/table.ts';
import type { Address } from '../../client/connection.ts';
import { loginWith } from '../../client/login-settings.ts';
import { type Dialling, SocketChannel } from '../../client/socket-channel.ts';
import { tlsIn } from '../../client/tls-settings.ts';
import type { Outward } from '../../config/security/outward.ts';
import type { QuorumSettings } from '../../config/quorum.ts';
import { ActiveController, type Pace } from '../../controller-client/quorum/active.ts';
import { forwarder } from '../../controller-client/quorum/envelope.ts';
import { observingReader, PARKED_MS } from '../../controller-client/quorum/observer.ts';
import type { BrokerState } from '../../metadata/image.ts';
import type { Channel } from '../../network/channel.ts';
import type { LogStore } from '../../storage/log-store.ts';
import type { Links } from '../links.ts';
import { type Joiner, persist } from '../persist.ts';
import type { Teardown } from '../teardown.ts';
import { checkFeatures, checkNodeId, settleClusterId } from './admission.ts';
import { DirectoryReports } from './directories.ts';

function diallingOf(
  { settings, tlsVersions, jaasOptions }: Outward,
  nodeId: number,
  silenceMs: number,
): Dialling {
  const security = {
    tls: tlsVersions && { ...tlsIn(settings), versions: tlsVersions },
    login: jaasOptions && loginWith(settings, jaasOptions),
    // The broker's settings name both the listener's protocol and the mechanism.
    allowsCleartext: true,
  };
  return { security, clientId: `ottla-${nodeId}`, silenceMs };
}

/** One for each other broker, at the address that it has registered for the listener between brokers. */
class BrokerChannels {
  readonly #listenerName: string;
  readonly #dialling: Dialling;
  readonly #channels = new Map<number, SocketChannel>();
  #isClosed = false;

  constructor(listenerName: string, dialling: Dialling) {
    this.#listenerName = listenerName;
    this.#dialling = dialling;
  }

  to({ brokerId, endPoints }: BrokerState): Channel | undefined {
    const address = endPoints.find(({ name }) => name === this.#listenerName);
    if (!address || this.#isClosed) return undefined;
    const known = this.#channels.get(brokerId);
    if (known?.address.host === address.host && known.address.port === address.port) return known;
    known?.close();
    const channel = new SocketChannel(address, this.#dialling);
    this.#channels.set(brokerId, channel);
    return channel;
  }

  close(): void {
    this.#isClosed = true;
    for (const channel of this.#channels.values()) channel.close();
  }
}

/** Finds the active controller, and gives the store its cluster id. It writes nothing, here or there. Throws UserError. */
export async function quorumLinks(
  { controllers, label, toControllers, toBrokers }: QuorumSettings,
  store: LogStore,
  joiner: Joiner,
  fail: (error: unknown) => void,
  teardown: Teardown,
): Promise<Links> {
  const { nodeId, config, clock } = joiner;
  const { logger } = store.context;
  const timeoutMs = config.get('request.timeout.ms');
  const patient = diallingOf(toControllers, nodeId, timeoutMs);
  const brisk = { ...patient, silenceMs: config.get('controller.quorum.request.timeout.ms') + PARKED_MS };
  const dial = (address: Address, use: Pace): Channel => new SocketChannel(address, { brisk, patient }[use]);
  const brokers = new BrokerChannels(
    toBrokers.listenerName,
    diallingOf(toBrokers, nodeId, timeoutMs + config.get('replica.fetch.wait.max.ms')),
  );
  const active = new ActiveController({ controllers, clock, logger, dial });
  const reports = new DirectoryReports(store, active, fail);
  const close = (): void => {
    reports.close();
    active.close();
    brokers.close();
  };
  teardown.push(close);

  await persist(joiner, async () => {
    await settleClusterId(active, store, config, label);
    await checkNodeId(active, nodeId, controllers);
    return true;
  });
  const observer = { clusterId: store.clusterId, nodeId, directoryId: store.directoryIds[0], logger };
  return {
    controller: active,
    channelTo: (broker) => brokers.to(broker),
    kafkaTopics: 'all',
    close,
    quorum: {
      read: observingReader(active, observer),
      forward: forwarder(active, timeoutMs, () => clock.monotonicMs()),
      isAbsent: () => active.absentMs > 0,
      handlers: handlersWith(quorumMemberHandlers),
      checkFeatures: (image) => checkFeatures(image, controllers),
      reportDirectories: (topics, image, brokerEpoch) => reports.review(topics, image, brokerEpoch),
    },
  };
}
