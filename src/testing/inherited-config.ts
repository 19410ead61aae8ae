/** What a fork takes from the broker of its snapshot: every setting but those of place, so it is no more open. */
import type { BrokerConfig } from '../config/broker-config.ts';
import type { ConfigInput } from '../config/input.ts';

type Overrides = NonNullable<ConfigInput['overrides']>;

const OF_PLACE =
  /^(?!listener\.name\.).*listener|^log\.dirs?$|^metadata\.log\.dir$|^(advertised\.)?(host\.name|port)$/;
const OF_CONNECTIONS = /^(listener|ssl|sasl|security)\./;
const NAMING_LISTENERS = ['listeners', 'advertised.listeners'];
const PROTOCOL_MAP = 'listener.security.protocol.map';

function without(pattern: RegExp, overrides: Overrides = {}): Overrides {
  return Object.fromEntries(Object.entries(overrides).filter(([name]) => !pattern.test(name)));
}

const namesListeners = ({ overrides = {} }: ConfigInput): boolean =>
  NAMING_LISTENERS.some((name) => name in overrides);

export class Inheritance {
  readonly #input: ConfigInput;
  /** Of the listeners that settings named, if any of them is secured. */
  readonly #listenerNames: string[];

  /** `path` is where a fork finds the data. */
  constructor({ strict, isBorrowed, listeners }: BrokerConfig, input: ConfigInput, path: string) {
    const isSecured = listeners.some(({ protocol }) => protocol !== 'PLAINTEXT');
    const overrides = without(OF_PLACE, input.overrides);
    if (isSecured && input.overrides?.[PROTOCOL_MAP]) overrides[PROTOCOL_MAP] = input.overrides[PROTOCOL_MAP];
    this.#listenerNames = isSecured && namesListeners(input) ? listeners.map(({ name }) => name) : [];
    const { brokers, maxMemoryBytes, tls, users } = input;
    this.#input = {
      brokers,
      maxMemoryBytes,
      strict,
      tls,
      users,
      overrides,
      ...(isBorrowed ? { from: [path] } : { dataDir: path }),
    };
  }

  /** For a broker that takes no connections, and so needs no keys. */
  get withoutConnections(): ConfigInput {
    const overrides = without(OF_CONNECTIONS, this.#input.overrides);
    return { ...this.#input, tls: undefined, users: undefined, overrides };
  }

  /** What the fork was given outranks what it inherits. */
  under(own: ConfigInput): ConfigInput {
    const { dataDir, from, ...inherited } = this.#input;
    const { strict = inherited.strict, tls = inherited.tls, users = inherited.users } = own;
    const overrides = { ...inherited.overrides, ...own.overrides };
    const maxMemoryBytes = own.maxMemoryBytes ?? inherited.maxMemoryBytes;
    const input = { ...own, dataDir, from, maxMemoryBytes, strict, tls, users, overrides };
    if (this.#listenerNames.length === 0 || namesListeners(own)) return input;
    const ports = [own.port];
    overrides.listeners = this.#listenerNames.map((name, index) => `${name}://:${ports[index] ?? 0}`).join();
    return { ...input, port: undefined };
  }
}
