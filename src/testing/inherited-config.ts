/**
 * The configuration that a fork, which is a broker started from a snapshot, inherits from the snapshot's
 * broker. It inherits every setting except addresses and directories, so a fork of a secured broker is
 * secured too.
 */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { ConfigInput } from '../config/input.ts';

type Overrides = NonNullable<ConfigInput['overrides']>;

const LOCATION_SETTINGS =
  /^(?!listener\.name\.).*listener|^log\.dirs?$|^metadata\.log\.dir$|^(advertised\.)?(host\.name|port)$/;
const CONNECTION_SETTINGS = /^(listener|ssl|sasl|security)\./;
const LISTENER_SETTINGS = ['listeners', 'advertised.listeners'];
const PROTOCOL_MAP = 'listener.security.protocol.map';

function without(pattern: RegExp, overrides: Overrides = {}): Overrides {
  return Object.fromEntries(Object.entries(overrides).filter(([name]) => !pattern.test(name)));
}

const namesListeners = ({ overrides = {} }: ConfigInput): boolean =>
  LISTENER_SETTINGS.some((name) => name in overrides);

export class InheritedConfig {
  readonly #input: ConfigInput;
  /**
   * The names of the listeners, if the settings defined them and at least one is secured. Otherwise it is
   * empty.
   */
  readonly #listenerNames: string[];

  /** `path` is the directory in which a fork finds the data. */
  constructor({ strict, isScratchCopy, listeners }: BrokerConfig, input: ConfigInput, path: string) {
    const isSecured = listeners.some(({ protocol }) => protocol !== 'PLAINTEXT');
    const overrides = without(LOCATION_SETTINGS, input.overrides);
    if (isSecured && input.overrides?.[PROTOCOL_MAP]) overrides[PROTOCOL_MAP] = input.overrides[PROTOCOL_MAP];
    this.#listenerNames = isSecured && namesListeners(input) ? listeners.map(({ name }) => name) : [];
    const { brokers, kafkaVersion, maxMemoryBytes, tls, users } = input;
    this.#input = {
      brokers,
      kafkaVersion,
      maxMemoryBytes,
      strict,
      tls,
      users,
      overrides,
      ...(isScratchCopy ? { from: [path] } : { dataDir: path }),
    };
  }

  /** The configuration for a broker that accepts no connections, and so needs no keys or users. */
  get withoutConnections(): ConfigInput {
    const overrides = without(CONNECTION_SETTINGS, this.#input.overrides);
    return { ...this.#input, tls: undefined, users: undefined, overrides };
  }

  /** Merges in the fork's own options, which override the inherited ones. */
  mergeWith(own: ConfigInput): ConfigInput {
    const { dataDir, from, ...inherited } = this.#input;
    const { strict = inherited.strict, tls = inherited.tls, users = inherited.users } = own;
    const overrides = { ...inherited.overrides, ...own.overrides };
    const maxMemoryBytes = own.maxMemoryBytes ?? inherited.maxMemoryBytes;
    const kafkaVersion = own.kafkaVersion ?? inherited.kafkaVersion;
    const input = { ...own, dataDir, from, kafkaVersion, maxMemoryBytes, strict, tls, users, overrides };
    if (this.#listenerNames.length === 0 || namesListeners(own)) return input;
    const ports = [own.port];
    overrides.listeners = this.#listenerNames.map((name, index) => `${name}://:${ports[index] ?? 0}`).join();
    return { ...input, port: undefined };
  }
}
