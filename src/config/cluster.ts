/** The settings of each node of a local cluster, from those of the whole. */
import { join } from 'node:path';
import type { BrokerConfig } from './broker-config.ts';
import { splitList } from './values.ts';

/** Brokers' ids run from 1. */
export const CONTROLLER_ID = 0;

export function nodeIdsOf({ brokerCount }: BrokerConfig): number[] {
  return Array.from({ length: brokerCount }, (_, index) => index + 1);
}

export function controllerConfig(whole: BrokerConfig): BrokerConfig {
  const logDirs = whole.logDirs.slice(0, 1).map((path) => join(path, 'controller'));
  return whole.with({ nodeId: CONTROLLER_ID, logDirs, listeners: [], topics: [] });
}

/** Its ports lie `nodeId - 1` above the first node's. The nodes take turns among the racks that `broker.rack` lists. */
export function nodeConfig(whole: BrokerConfig, nodeId: number, clusterId?: string): BrokerConfig {
  const shifted = (port: number): number => (port === 0 ? 0 : port + nodeId - 1);
  const racks = splitList(whole.get('broker.rack') ?? '');
  const own = {
    nodeId,
    clusterId,
    logDirs: whole.logDirs.map((path) => join(path, `node-${nodeId}`)),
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
