/** Derives the settings of each node of a local cluster from the settings of the whole cluster. */
import { join } from 'node:path';
import type { BrokerConfig, ListenerConfig } from './broker-config.ts';
import { MAX_PORT, mayShareAPort } from './listeners.ts';
import type { Settings } from './settings.ts';
import { splitList } from './values.ts';
import { badSetting } from './errors.ts';

/** The node id of a local cluster's controller. Broker ids start at 1. */
export const CONTROLLER_ID = 0;
/** A local cluster is limited in size, because all its brokers share one thread. */
export const MAX_BROKERS = 32;
export const CONTROLLER_DIRECTORY = 'controller';

export const nodeDirectory = (nodeId: number): string => `node-${nodeId}`;

export function localBrokerIds({ brokerCount }: BrokerConfig): number[] {
  return Array.from({ length: brokerCount }, (_, index) => index + 1);
}

export function controllerConfig(cluster: BrokerConfig): BrokerConfig {
  const logDirs = cluster.logDirs.slice(0, 1).map((path) => join(path, CONTROLLER_DIRECTORY));
  return cluster.with({ nodeId: CONTROLLER_ID, logDirs, listeners: [], topics: [] });
}

/**
 * Returns the settings of one broker. Each of its ports is `nodeId - 1` above the first broker's. If `broker.rack`
 * lists several racks, they are assigned round-robin.
 */
export function nodeConfig(cluster: BrokerConfig, nodeId: number, clusterId?: string): BrokerConfig {
  const shifted = (port: number): number => (port === 0 ? 0 : port + nodeId - 1);
  const racks = splitList(cluster.get('broker.rack') ?? '');
  const fields = {
    nodeId,
    clusterId,
    logDirs: cluster.logDirs.map((path) => join(path, nodeDirectory(nodeId))),
    listeners: cluster.listeners.map((listener) => ({
      ...listener,
      port: shifted(listener.port),
      advertisedPort: listener.advertisedPort && shifted(listener.advertisedPort),
    })),
    topics: [],
    warnings: nodeId === 1 ? cluster.warnings : [],
  };
  return cluster.with(fields, racks[(nodeId - 1) % racks.length]);
}

/** Throws if the settings cannot work for several brokers in one process, for example because their ports overlap. */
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
        `${brokerCount} brokers need consecutive ports from ${highest}, which would go above ${MAX_PORT}; choose a lower port.`,
      );
    const conflicting = listeners
      .slice(0, index)
      .find((other) => portRangesOverlap(other, listener, brokerCount));
    if (conflicting)
      throw badSetting(
        `Listeners ${conflicting.name} and ${listener.name} are on ports ${conflicting.port} and ${listener.port}, but each needs ${brokerCount} consecutive ports; put them at least ${brokerCount} apart.`,
      );
  }
}

function portRangesOverlap(one: ListenerConfig, other: ListenerConfig, count: number): boolean {
  if (one.port === 0 || other.port === 0 || mayShareAPort(one.host, other.host)) return false;
  return Math.abs(one.port - other.port) < count;
}
