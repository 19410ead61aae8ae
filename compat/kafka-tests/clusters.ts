/** Starts the brokers that one of Kafka's tests asks for. Ottla runs in this process from its source, with `strict`. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type RunningBroker, startBroker, startCluster } from '../../src/index.ts';
import { freePorts, LOOPBACK, started } from '../harness/broker.ts';
import { kafkaFromJars } from '../kafka/from-jars.ts';
import { clusterOptions } from '../kafka/launch.ts';
import { SHORT_SESSION } from '../kafka/node-files.ts';
import type { Settings } from '../kafka/node-plan.ts';

export interface TestCluster {
  readonly nodes: readonly { nodeId: number; port: number }[];
  shutdownBroker(nodeId: number): Promise<void>;
  startBroker(nodeId: number): Promise<void>;
  dispose(): Promise<unknown>;
}

/** Kafka's runner numbers brokers from 0, and tests of one broker rely on that. A local cluster numbers them from 1. */
const LONE_ID = 0;

async function loneOttla(settings: Settings): Promise<TestCluster> {
  const [port] = (await freePorts(1)) as [number];
  const dataDir = mkdtempSync(join(tmpdir(), 'ottla-compat-'));
  const config = { ...settings, 'node.id': LONE_ID };
  const start = (): Promise<RunningBroker> =>
    startBroker({ strict: true, host: LOOPBACK, port, dataDir, config });
  const removeData = (): void => rmSync(dataDir, { recursive: true, force: true });
  let broker = await start().catch((error: unknown) => {
    removeData();
    throw error;
  });
  return {
    nodes: [{ nodeId: LONE_ID, port }],
    shutdownBroker: () => broker.close(),
    startBroker: async () => void (broker = await start()),
    dispose: () => broker.close().finally(removeData),
  };
}

async function ottla(size: number, config: Settings): Promise<TestCluster> {
  if (size === 1) return loneOttla(config);
  const cluster = await startCluster({ size, strict: true, host: LOOPBACK, config });
  return {
    nodes: cluster.brokers.map((address, index) => ({
      nodeId: index + 1,
      port: Number(address.split(':')[1]),
    })),
    shutdownBroker: (nodeId) => cluster.node(nodeId).stop(),
    startBroker: (nodeId) => cluster.node(nodeId).start(),
    dispose: () => cluster.close(),
  };
}

async function kafka(size: number, own: Settings): Promise<TestCluster> {
  const settings = { ...SHORT_SESSION, ...own };
  const firstId = size === 1 ? LONE_ID : 1;
  const options =
    size === 1
      ? [{ settings: { ...settings, 'node.id': `${LONE_ID}` } }]
      : await clusterOptions('kafka-tests-cluster-AA', size, settings);
  const brokers = await Promise.all(options.map(async (each) => started(await kafkaFromJars(each))));
  return {
    nodes: brokers.map(({ address }, index) => ({ nodeId: firstId + index, port: address.port })),
    shutdownBroker: (nodeId) => brokers[nodeId - firstId]!.stop(),
    startBroker: (nodeId) => brokers[nodeId - firstId]!.start(),
    dispose: () => Promise.all(brokers.map((broker) => broker.dispose())),
  };
}

export const LAUNCHERS = { ottla, kafka };
