/** The settings of each node of a local cluster, from those of the whole. */
import { join } from 'node:path';
import type { BrokerConfig, ListenerConfig } from './broker-config.ts';
import { MAX_PORT, mayShareAPort } from './listeners.ts';
import type { Settings } from './settings.ts';
import { splitList } from './values.ts';
import { badSetting } from './errors.ts';

/** Brokers' ids run from 1. */
export const CONTROLLER_ID = 0;
/** They share one thread. */
export const MOST_BROKERS = 32;
export const CONTROLLER_DIRECTORY = 'controller';

export const nodeDirectory = (nodeId: number): string => `node-${nodeId}`;

export function nodeIdsOf({ brokerCount }: BrokerConfig): number[] {
  return Array.from({ length: brokerCount }, (_, index) => index + 1);
}

export function controllerConfig(whole: BrokerConfig): BrokerConfig {
  const logDirs = whole.logDirs.slice(0, 1).map((path) => join(path, CONTROLLER_DIRECTORY));
  return whole.with({ nodeId: CONTROLLER_ID, logDirs, listeners: [], topics: [] });
}

/** Its ports lie `nodeId - 1` above the first node's. The nodes take turns among the racks that `broker.rack` lists. */
export function nodeConfig(whole: BrokerConfig, nodeId: number, clusterId?: string): BrokerConfig {
  const shifted = (port: number): number => (port === 0 ? 0 : port + nodeId - 1);
  const racks = splitList(whole.get('broker.rack') ?? '');
  const own = {
    nodeId,
    clusterId,
    logDirs: whole.logDirs.map((path) => join(path, nodeDirectory(nodeId))),
    listeners: whole.listeners.map((listener) => ({
      ...listener,
      port: shifted(listener.port),
      advertisedPort: listener.advertisedPort && shifted(listener.advertisedPort),
    })),
    topics: [],
    warnings: nodeId === 1 ? whole.warnings : [],
  };
  return whole.with(own, racks[(nodeId - 1) % racks.length]);
}

/** Refuses what cannot hold for so many brokers at once. */
export function checkLocalCluster(config: BrokerConfig, settings: Settings): void {
  const { brokerCount, nodeId, listeners } = config;
  if (nodeId !== undefined) {
    const label = settings.label(settings.get('node.id') ? 'node.id' : 'broker.id');
    throw badSetting(`${label} is set, but a local cluster numbers its nodes from 1; remove it.`);
  }
  if (settings.text('metadata.log.dir') !== undefined)
    throw badSetting(
      `${settings.label('metadata.log.dir')} is set, but a local cluster keeps its metadata in its data directory; remove it.`,
    );
  for (const [index, listener] of listeners.entries()) {
    const highest = Math.max(listener.port, listener.advertisedPort ?? 0);
    if (highest + brokerCount - 1 > MAX_PORT)
      throw badSetting(
        `${brokerCount} brokers need consecutive ports from ${highest}, which would pass ${MAX_PORT}; choose a lower one.`,
      );
    const rival = listeners.slice(0, index).find((other) => overlap(other, listener, brokerCount));
    if (rival)
      throw badSetting(
        `Listeners ${rival.name} and ${listener.name} are on ports ${rival.port} and ${listener.port}, but each needs ${brokerCount} consecutive ones; put them at least ${brokerCount} apart.`,
      );
  }
}

function overlap(one: ListenerConfig, other: ListenerConfig, count: number): boolean {
  if (one.port === 0 || other.port === 0 || mayShareAPort(one.host, other.host)) return false;
  return Math.abs(one.port - other.port) < count;
}
