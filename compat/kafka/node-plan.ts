/** The settings of one Kafka node, which are the same from jars and in a container. */
import { randomBytes } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { freePorts, type LaunchOptions, LOOPBACK, scramSettings } from '../harness/broker.ts';
import type { Address } from '../harness/wire.ts';

export type Settings = Readonly<Record<string, string>>;

export const ONE_REPLICA = {
  'offsets.topic.replication.factor': '1',
  'transaction.state.log.replication.factor': '1',
  'share.coordinator.state.topic.replication.factor': '1',
  'share.coordinator.state.topic.min.isr': '1',
  'transaction.state.log.min.isr': '1',
};

export interface KafkaOptions extends LaunchOptions {
  /** Formats with `--standalone`, which keeps the voters in the metadata log. */
  readonly standalone?: boolean;
  /** Joins nodes into one cluster. Node 1 is its controller, and the others are only brokers. */
  readonly cluster?: { readonly id: string; readonly controllerPort: number };
  /** The port of the plaintext listener. The default is a free one. */
  readonly port?: number;
  /** The ports of the cluster's other brokers. A node in a container can reach only these, and those in its settings. */
  readonly peerPorts?: readonly number[];
  /** More flags for `kafka-storage format`. */
  readonly formatFlags?: readonly string[];
  readonly jvmFlags?: readonly string[];
}

export interface NodePlan {
  readonly address: Address;
  /** A directory of the node's own, which `dispose` removes. */
  readonly scratchDir: string;
  /** Every one of the `log.dirs` must lie inside this directory, which is what a container mounts. */
  readonly dataDir: string;
  /** All of `server.properties`. Every listener is on 127.0.0.1. */
  readonly settings: Settings;
  readonly peerPorts: readonly number[];
  /** The flags of `kafka-storage format`, which runs unless the directory is already formatted. */
  readonly formatFlags: readonly string[];
  readonly jvmFlags?: readonly string[] | undefined;
}

/** Returns the port of every `127.0.0.1:port` in the text. */
export function loopbackPortsIn(text: string): number[] {
  return [...text.matchAll(/127\.0\.0\.1:(\d+)/g)].map(([, port]) => Number(port));
}

/** The node's address is that of its first listener. */
export async function planNode(options: KafkaOptions): Promise<NodePlan> {
  const [freePort, sparePort] = (await freePorts(2)) as [number, number];
  const { port = freePort, peerPorts = [], formatFlags = [], jvmFlags } = options;
  // The first byte is fixed, because an id that starts with a dash reads as a flag.
  const ownId = randomBytes(16).fill(0x10, 0, 1).toString('base64url');
  const { id: clusterId, controllerPort } = options.cluster ?? { id: ownId, controllerPort: sparePort };
  const scratchDir = mkdtempSync(join(tmpdir(), 'ottla-kafka-'));
  const dataDir = resolve(options.dataDir ?? join(scratchDir, 'data'));
  const nodeId = options.settings?.['node.id'] ?? '1';
  const controllerId = options.cluster ? '1' : nodeId;
  const isController = nodeId === controllerId;
  const plaintext = `PLAINTEXT://${LOOPBACK}:${port}`;
  const controller = `${LOOPBACK}:${controllerPort}`;
  const listeners = {
    listeners: isController ? `${plaintext},CONTROLLER://${controller}` : plaintext,
    'advertised.listeners': plaintext,
  };
  const settings = {
    'process.roles': isController ? 'broker,controller' : 'broker',
    'node.id': nodeId,
    'log.dirs': dataDir,
    ...listeners,
    'controller.listener.names': 'CONTROLLER',
    ...(options.standalone
      ? { 'controller.quorum.bootstrap.servers': controller }
      : { 'controller.quorum.voters': `${controllerId}@${controller}` }),
    ...ONE_REPLICA,
    ...scramSettings(options, listeners),
    ...options.settings,
  };
  return {
    address: { host: LOOPBACK, port: loopbackPortsIn(settings.listeners)[0]! },
    scratchDir,
    dataDir,
    settings,
    peerPorts,
    formatFlags: ['-t', clusterId, ...(options.standalone ? ['--standalone'] : []), ...formatFlags],
    jvmFlags,
  };
}
