import type { BrokerConfig } from '../config/broker-config.ts';
import { INT_MAX } from '../config/definition.ts';
import { badSetting, quote } from '../config/wording.ts';
import { descriptorLimit } from '../host/descriptor-limit.ts';
import type { Net } from '../host/net.ts';

/** Kafka's default is no limit, under which clients can take every descriptor and leave the logs none. */
const DEFAULT_MAX_CONNECTIONS = 8192;
const OVERRIDES = 'max.connections.per.ip.overrides';

/** Counts connections, in all and by the client's address. */
export class ConnectionQuota {
  readonly #config: BrokerConfig;
  readonly #overrides = new Map<string, number>();
  readonly #counts = new Map<string, number>();
  #total = 0;

  constructor(config: BrokerConfig) {
    this.#config = config;
  }

  /** As in Kafka, a host's name is looked up once, at the start. */
  async loadOverrides(net: Net): Promise<void> {
    const entries = this.#config.get(OVERRIDES).split(',');
    for (const entry of entries.filter((each) => each.trim() !== '')) {
      const [, host, count] = /^(.+):\s*(\d+)$/.exec(entry.trim()) ?? [];
      const address = host && (await net.resolve(host.trim().replace(/^\[(.*)\]$/, '$1')));
      if (!address) {
        throw badSetting(
          `${OVERRIDES} cannot hold ${quote(entry)}; use a host that resolves and a count, as in 127.0.0.1:200.`,
        );
      }
      this.#overrides.set(address, Number(count));
    }
  }

  /** Counts a new connection, or says why there is no room for it. */
  admit(address: string): string | undefined {
    const count = this.#counts.get(address) ?? 0;
    const override = this.#overrides.get(address);
    if (count >= (override ?? this.#config.get('max.connections.per.ip'))) {
      const setting = override === undefined ? 'max.connections.per.ip' : OVERRIDES;
      return `its address has ${count} connections; close some, or raise ${setting}`;
    }
    if (this.#total >= this.#maxConnections())
      return `the broker has ${this.#total} connections; close some, or raise max.connections and ulimit -n`;
    this.#counts.set(address, count + 1);
    this.#total++;
    return undefined;
  }

  release(address: string): void {
    const count = (this.#counts.get(address) as number) - 1;
    if (count === 0) this.#counts.delete(address);
    else this.#counts.set(address, count);
    this.#total--;
  }

  #maxConnections(): number {
    const configured = this.#config.get('max.connections');
    if (configured !== Number(INT_MAX)) return configured;
    return Math.min(DEFAULT_MAX_CONNECTIONS, Math.floor(descriptorLimit() / 2));
  }
}
