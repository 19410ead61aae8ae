/** The sockets that a broker opens to Kafka's controllers and to the other brokers. */
import { loginFromJaasOptions } from '../../client/login-settings.ts';
import { type SocketChannelOptions, SocketChannel } from '../../client/socket-channel.ts';
import { tlsFromSettings } from '../../client/tls-settings.ts';
import type { OutboundSettings } from '../../config/security/outbound.ts';
import type { BrokerState } from '../../metadata/image.ts';
import type { Channel } from '../../network/channel.ts';

/** A call on a connection with these options fails if the other side sends nothing for `idleTimeoutMs`. */
export function connectionOptions(
  { settings, tlsVersions, jaasOptions }: OutboundSettings,
  nodeId: number,
  idleTimeoutMs: number,
): SocketChannelOptions {
  const security = {
    tls: tlsVersions && { ...tlsFromSettings(settings), versions: tlsVersions },
    login: jaasOptions && loginFromJaasOptions(settings, jaasOptions),
    // The operator has chosen both the security protocol and the SASL mechanism, so a login without TLS is intended.
    allowsCleartext: true,
  };
  return { security, clientId: `ottla-${nodeId}`, idleTimeoutMs };
}

/** Keeps one channel to each other broker, at the address that the broker has registered for the inter-broker listener. */
export class BrokerChannels {
  readonly #listenerName: string;
  readonly #options: SocketChannelOptions;
  readonly #channels = new Map<number, SocketChannel>();
  #isClosed = false;

  constructor(listenerName: string, options: SocketChannelOptions) {
    this.#listenerName = listenerName;
    this.#options = options;
  }

  to({ brokerId, endPoints }: BrokerState): Channel | undefined {
    const address = endPoints.find(({ name }) => name === this.#listenerName);
    if (!address || this.#isClosed) return undefined;
    const known = this.#channels.get(brokerId);
    if (known?.address.host === address.host && known.address.port === address.port) return known;
    known?.close();
    const channel = new SocketChannel(address, this.#options);
    this.#channels.set(brokerId, channel);
    return channel;
  }

  close(): void {
    this.#isClosed = true;
    for (const channel of this.#channels.values()) channel.close();
  }
}
