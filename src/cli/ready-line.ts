import type { Logger } from 'pino';
import type { Address } from '../broker/addresses.ts';
import type { BrokerConfig } from '../config/broker-config.ts';
import { formatAddress } from '../config/listeners.ts';
import type { LogFormat } from './logging.ts';
import type { MetricsServer } from '../http/metrics/server.ts';

export interface ReadyLineInfo {
  readonly config: BrokerConfig;
  readonly isInMemory: boolean;
  /** The addresses of the listeners, for each node. */
  readonly addresses: readonly (readonly Address[])[];
  /** The id of the first node. */
  readonly nodeId: number;
  readonly clusterId: string;
  readonly metrics: MetricsServer | undefined;
  readonly caFile: string | undefined;
}

/** Logs the "ready" line, which tells people and scripts where the broker listens. */
export function logReadyLine(logger: Logger, format: LogFormat, ready: ReadyLineInfo): void {
  const { config, addresses, nodeId, clusterId, metrics, caFile } = ready;
  const directories = config.logDirs.join(',');
  const dataDir = ready.isInMemory || config.isScratchCopy ? null : directories;
  const data = config.isScratchCopy
    ? `from ${directories}, which stays untouched`
    : `in ${dataDir ?? 'memory'}`;
  const listeners = addresses[0]!;
  const { host, port } = listeners[0]!;
  const startMs = Math.round(process.uptime() * 1000);
  const onAllNodes = (index: number): string[] =>
    addresses.map((ofNode) => formatAddress(ofNode[index]!.host, ofNode[index]!.port));
  const where = config.listeners
    .map(({ name, protocol }, index) => {
      const notes = new Set(listeners.length > 1 ? [name] : []);
      if (protocol !== 'PLAINTEXT') notes.add(protocol);
      // The addresses are joined without spaces, so that they can be pasted as a client's bootstrap servers.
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
  // Scripts wait for this line, so every log level except `silent` shows it.
  logger
    .child({}, { level: logger.level === 'silent' ? 'silent' : 'info' })
    .info(
      format === 'json' ? fields : {},
      `Ottla is ready on ${where} after ${startMs} ms, with data ${data}${extra}${trust}`,
    );
}
