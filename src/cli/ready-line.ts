import type { Logger } from 'pino';
import type { Address } from '../broker/parts.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { formatAddress } from '../config/listeners.ts';
import type { LogFormat } from './logging.ts';
import type { MetricsServer } from '../http/metrics/server.ts';

export interface Ready {
  readonly config: BrokerConfig;
  readonly isInMemory: boolean;
  /** For each node, those of its listeners. */
  readonly addresses: readonly (readonly Address[])[];
  /** The first node's. */
  readonly nodeId: number;
  readonly clusterId: string;
  readonly metrics: MetricsServer | undefined;
  readonly caFile: string | undefined;
}

export function announce(logger: Logger, format: LogFormat, ready: Ready): void {
  const { config, addresses, nodeId, clusterId, metrics, caFile } = ready;
  const directories = config.logDirs.join(',');
  const dataDir = ready.isInMemory || config.isBorrowed ? null : directories;
  const data = config.isBorrowed ? `from ${directories}, which stays untouched` : `in ${dataDir ?? 'memory'}`;
  const listeners = addresses[0]!;
  const { host, port } = listeners[0]!;
  const startMs = Math.round(process.uptime() * 1000);
  const onAllNodes = (index: number): string[] =>
    addresses.map((own) => formatAddress(own[index]!.host, own[index]!.port));
  const where = config.listeners
    .map(({ name, protocol }, index) => {
      const notes = new Set(listeners.length > 1 ? [name] : []);
      if (protocol !== 'PLAINTEXT') notes.add(protocol);
      // Without spaces, so that it can be pasted as a client's bootstrap servers.
      return onAllNodes(index).join(',') + (notes.size > 0 ? ` (${[...notes].join(', ')})` : '');
    })
    .join(', ');
  const fields = {
    address: formatAddress(host, port),
    host,
    port,
    protocol: config.listeners[0]?.protocol,
    caFile,
    listeners,
    brokers: onAllNodes(0),
    dataDir,
    startMs,
    nodeId,
    clusterId,
    metricsPort: metrics?.port,
  };
  const extra = metrics ? `, and metrics at ${metrics.url}` : '';
  const trust = caFile === undefined ? '' : `; clients must trust ${caFile}`;
  // Scripts wait for this line, so only `silent` hides it.
  logger
    .child({}, { level: logger.level === 'silent' ? 'silent' : 'info' })
    .info(
      format === 'json' ? fields : {},
      `Ottla is ready on ${where} after ${startMs} ms, with data ${data}${extra}${trust}`,
    );
}
