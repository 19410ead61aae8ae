/** The files and commands of one Kafka node, which are the same from jars and in a container. */
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { freePorts, type LaunchOptions, LOOPBACK } from '../harness/broker.ts';
import type { Address } from '../harness/wire.ts';

/** These start a JVM sooner and make it slower, so a benchmark must not use them. */
export const QUICK_JVM_FLAGS = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xmx1G'];

/** What Kafka's own start script passes. */
export const BENCHMARK_JVM_FLAGS = [
  '-Xms1G',
  '-Xmx1G',
  '-XX:+UseG1GC',
  '-XX:MaxGCPauseMillis=20',
  '-XX:InitiatingHeapOccupancyPercent=35',
  '-XX:MaxInlineLevel=15',
];

/** A JVM that ends on SIGTERM reports 128 + 15, also after its shutdown hooks have run. */
export const JVM_SIGTERM_EXIT_CODE = 143;

const LOG_CONFIG = [
  'appender.out.type=Console',
  'appender.out.name=out',
  'appender.out.layout.type=PatternLayout',
  'appender.out.layout.pattern=%p %c{1} %m%n',
  'rootLogger.level=INFO',
  'rootLogger.appenderRef.out.ref=out',
];

export interface KafkaOptions extends LaunchOptions {
  readonly jvmFlags?: readonly string[];
}

export interface NodeFiles {
  readonly address: Address;
  readonly scratchDir: string;
  readonly dataDir: string;
  /** Arguments for `java`, after the class path. There is nothing to format in a directory that has been. */
  readonly formatArgs: readonly string[] | undefined;
  readonly serveArgs: readonly string[];
}

export async function writeNodeFiles(options: KafkaOptions, bindHost: string): Promise<NodeFiles> {
  const [port, controllerPort] = (await freePorts(2)) as [number, number];
  const scratchDir = mkdtempSync(join(tmpdir(), 'ottla-kafka-'));
  const dataDir = resolve(options.dataDir ?? join(scratchDir, 'data'));
  mkdirSync(dataDir, { recursive: true });
  const nodeId = options.settings?.['node.id'] ?? '1';
  const settings = {
    'process.roles': 'broker,controller',
    'node.id': nodeId,
    'log.dirs': dataDir.replaceAll('\\', '/'),
    listeners: `PLAINTEXT://${bindHost}:${port},CONTROLLER://${LOOPBACK}:${controllerPort}`,
    'advertised.listeners': `PLAINTEXT://${LOOPBACK}:${port}`,
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': `${nodeId}@${LOOPBACK}:${controllerPort}`,
    'offsets.topic.replication.factor': '1',
    'transaction.state.log.replication.factor': '1',
    'transaction.state.log.min.isr': '1',
    ...options.settings,
  };
  const properties = join(scratchDir, 'server.properties');
  const logConfig = join(scratchDir, 'log4j2.properties');
  const lines = Object.entries(settings).map(([key, value]) => `${key}=${value}`);
  writeFileSync(properties, lines.join('\n'));
  writeFileSync(logConfig, LOG_CONFIG.join('\n'));

  // The first byte is fixed, because an id that starts with a dash reads as a flag.
  const clusterId = randomBytes(16).fill(0x10, 0, 1).toString('base64url');
  const format = [...QUICK_JVM_FLAGS, 'kafka.tools.StorageTool', 'format', '-t', clusterId, '-c', properties];
  const { jvmFlags = QUICK_JVM_FLAGS } = options;
  return {
    address: { host: LOOPBACK, port },
    scratchDir,
    dataDir,
    formatArgs: existsSync(join(dataDir, 'meta.properties')) ? undefined : format,
    serveArgs: [...jvmFlags, `-Dlog4j2.configurationFile=${logConfig}`, 'kafka.Kafka', properties],
  };
}
