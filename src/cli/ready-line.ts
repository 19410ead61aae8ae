import type { Logger } from 'pino';
import type { Address } from '../broker/addresses.ts';
import type { BrokerConfig, ListenerConfig } from '../config/broker-config.ts';
import { dialableHost, formatAddress, isLoopback } from '../config/listeners.ts';
import type { LogFormat } from './logging.ts';
import type { MetricsServer } from '../http/metrics/server.ts';
import type { ApiServer } from '../http/server.ts';

export interface ReadyLineInfo {
  readonly config: BrokerConfig;
  readonly isInMemory: boolean;
  /** The addresses of the listeners, for each node. */
  readonly addresses: readonly (readonly Address[])[];
  /** The id of the first node. */
  readonly nodeId: number;
  readonly clusterId: string;
  readonly metrics: MetricsServer | undefined;
  readonly server: ApiServer | undefined;
  readonly registryServer: ApiServer | undefined;
  readonly caFile: string | undefined;
}

/**
 * Returns the address to show for a listener. A listener that is open to other machines shows the address that it
 * advertises, or else its wildcard, because its loopback address would be of no use to them.
 */
function shownAddress(listener: ListenerConfig, { host, port }: Address, isAlone: boolean): string {
  // A host that does not resolve is replaced by the fallback host.
  const isLocal =
    isLoopback(listener.host) ||
    (isLoopback(host) && dialableHost(listener.host) === listener.host && isLoopback(listener.fallbackHost));
  if (isLocal) return formatAddress(host, port);
  const boundHost = dialableHost(listener.host) === listener.host ? host : listener.host;
  return formatAddress(listener.advertisedHost ?? boundHost, (isAlone && listener.advertisedPort) || port);
}

/** Returns a logger whose info lines appear at every log level except `silent`. */
export const atInfoLevel = (logger: Logger): Logger =>
  logger.child({}, { level: logger.level === 'silent' ? 'silent' : 'info' });

/** Logs the "ready" line, which tells people and scripts where the broker listens. */
export function logReadyLine(logger: Logger, format: LogFormat, ready: ReadyLineInfo): void {
  const { config, addresses, nodeId, clusterId, metrics, server, registryServer, caFile } = ready;
  const directories = config.logDirs.join(',');
  const dataDir = ready.isInMemory || config.isScratchCopy ? null : directories;
  const data = config.isScratchCopy
    ? `from ${directories}, which stays untouched`
    : `in ${dataDir ?? 'memory'}`;
  const listeners = addresses[0]!;
  const { host, port } = listeners[0]!;
  const startMs = Math.round(process.uptime() * 1000);
  const where = config.listeners
    .map((listener, index) => {
      const { name, protocol } = listener;
      const shown = addresses.map((ofNode) => shownAddress(listener, ofNode[index]!, addresses.length === 1));
      const notes = new Set(listeners.length > 1 ? [name] : []);
      if (protocol !== 'PLAINTEXT') notes.add(protocol);
      const boundPort = listeners[index]!.port;
      if (!shown[0]!.endsWith(`:${boundPort}`)) notes.add(`bound to port ${boundPort}`);
      // The addresses are joined without spaces, so that they can be pasted as a client's bootstrap servers.
      return shown.join(',') + (notes.size > 0 ? ` (${[...notes].join(', ')})` : '');
    })
    .join(', ');
  const fields = {
    address: formatAddress(host, port),
    host,
    port,
    protocol: config.listeners[0]?.protocol,
    caFile,
    listeners,
    brokers: addresses.map(([first]) => formatAddress(first!.host, first!.port)),
    dataDir,
    startMs,
    nodeId,
    clusterId,
    kafkaVersion: config.kafkaVersion,
    metricsPort: metrics?.port,
    url: server?.url,
    link: server?.link,
    registryUrl: (registryServer ?? server)?.registryUrl,
  };
  const release = config.kafkaVersion ? `, as Kafka ${config.kafkaVersion}` : '';
  const extra = metrics ? `, and metrics at ${metrics.url}` : '';
  const trust = caFile === undefined ? '' : `; clients must trust ${caFile}`;
  const registry = registryServer ? `; the schema registry is at ${registryServer.url}` : '';
  // The link ends the line, so that a terminal does not take any punctuation for a part of it.
  const api = server ? `; the console is at ${server.link}` : '';
  // Scripts wait for this line, so every log level except `silent` shows it.
  atInfoLevel(logger).info(
    format === 'json' ? fields : {},
    `Ottla is ready on ${where} after ${startMs} ms${release}, with data ${data}${extra}${trust}${registry}${api}`,
  );
}
