import { isIP } from 'node:net';
import type { BrokerConfig } from '../config/broker-config.ts';
import {
  connectionOverrides,
  CONNECTION_OVERRIDES,
  overrideProblem,
} from '../config/connection-overrides.ts';
import { INT_MAX } from '../config/definition.ts';
import { descriptorLimit } from '../host/descriptor-limit.ts';
import type { Net } from '../host/net.ts';
import type { ConnectionContext } from './connection.ts';

/**
 * If `max.connections` is not set, the limit is this number or half of `ulimit -n`, whichever is lower. Kafka's default
 * is no limit, but clients could then take every file descriptor, and leave none for the logs.
 */
const DEFAULT_MAX_CONNECTIONS = 8192;

/** Enforces `max.connections`, `max.connections.per.ip` and its overrides. */
export class ConnectionQuotas {
  readonly #config: BrokerConfig;
  #overrides = new Map<string, number>();
  readonly #counts = new Map<string, number>();
  #total = 0;

  constructor(config: BrokerConfig) {
    this.#config = config;
  }

  /**
   * Reads the per-address overrides, and returns a problem for each entry that could not be used. As in Kafka, a host
   * name is resolved once, when the setting is read. Entries with an IP address take effect before the first await.
   */
  async loadOverrides(net: Net): Promise<string[]> {
    const overrides = (this.#overrides = new Map<string, number>());
    const entries = connectionOverrides(this.#config.get(CONNECTION_OVERRIDES));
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

  /** Reloads the overrides whenever the setting changes. Returns a function that stops watching. */
  watchOverrides(net: Net, { logger, fail }: Pick<ConnectionContext, 'logger' | 'fail'>): () => void {
    const report = (problems: string[]): void => {
      for (const problem of problems) logger.warn({ problem }, 'Ignoring a connection limit');
    };
    const unwatch = this.#config.watch(
      CONNECTION_OVERRIDES,
      () => void this.loadOverrides(net).then(report, fail),
    );
    return () => {
      unwatch();
      // Replacing the map also makes a running `loadOverrides` skip its remaining lookups.
      this.#overrides = new Map();
    };
  }

  /** Counts a new connection. If a limit is reached, it returns the reason for refusing the connection instead. */
  admit(address: string): string | undefined {
    const count = this.#counts.get(address) ?? 0;
    const override = this.#overrides.get(address);
    if (count >= (override ?? this.#config.get('max.connections.per.ip'))) {
      const setting = override === undefined ? 'max.connections.per.ip' : CONNECTION_OVERRIDES;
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
