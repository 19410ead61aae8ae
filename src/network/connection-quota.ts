import { isIP } from 'node:net';
import type { BrokerConfig } from '../config/broker-config.ts';
import { connectionOverrides, OVERRIDES, overrideProblem } from '../config/connection-overrides.ts';
import { INT_MAX } from '../config/definition.ts';
import { descriptorLimit } from '../host/descriptor-limit.ts';
import type { Net } from '../host/net.ts';
import type { ConnectionContext } from './connection.ts';

/** Kafka's default is no limit, under which clients can take every descriptor and leave the logs none. */
const DEFAULT_MAX_CONNECTIONS = 8192;

/** Counts connections, in all and by the client's address. */
export class ConnectionQuota {
  readonly #config: BrokerConfig;
  #overrides = new Map<string, number>();
  readonly #counts = new Map<string, number>();
  #total = 0;

  constructor(config: BrokerConfig) {
    this.#config = config;
  }

  /**
   * As in Kafka, a host's name is looked up once, when the setting is read. Returns a problem for each entry that
   * could not be used. Addresses apply before the first await.
   */
  async loadOverrides(net: Net): Promise<string[]> {
    const overrides = (this.#overrides = new Map<string, number>());
    const entries = connectionOverrides(this.#config.get(OVERRIDES));
    for (const { host, count } of entries) if (host && isIP(host)) overrides.set(host, count);
    const problems = [];
    for (const { text, host, count } of entries) {
      if (overrides !== this.#overrides) break;
      const address = host && (await net.resolve(host));
      if (address) overrides.set(address, count);
      else problems.push(overrideProblem(text));
    }
    return problems;
  }

  /** Follows changes of the overrides. Returns what ends that. */
  watchOverrides(net: Net, { logger, fail }: Pick<ConnectionContext, 'logger' | 'fail'>): () => void {
    const report = (problems: string[]): void => {
      for (const problem of problems) logger.warn({ problem }, 'Ignoring a connection limit');
    };
    const unwatch = this.#config.watch(OVERRIDES, () => void this.loadOverrides(net).then(report, fail));
    return () => {
      unwatch();
      // Also ends the look-ups that are left.
      this.#overrides = new Map();
    };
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
