/** The files and commands of one Kafka node, which are the same from jars and in a container. */
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { freePorts, type LaunchOptions, LOOPBACK, scramSettings } from '../harness/broker.ts';
import type { Address } from '../harness/wire.ts';

/** These flags make a JVM start sooner but run slower, so a benchmark must not use them. */
export const QUICK_JVM_FLAGS = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xmx1G'];

/** These are the flags that Kafka's own start script passes. */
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

/** The logging set-up for releases before 4.0, which use log4j 1. */
const OLD_LOG_CONFIG = [
  'log4j.appender.out=org.apache.log4j.ConsoleAppender',
  'log4j.appender.out.layout=org.apache.log4j.PatternLayout',
  'log4j.appender.out.layout.ConversionPattern=%p %c{1} %m%n',
  'log4j.rootLogger=INFO,out',
];

/**
 * The broker session is short, because a killed broker stays registered, and its restart must wait for that session to
 * expire.
 */
export const SHORT_SESSION = { 'broker.session.timeout.ms': '2000', 'broker.heartbeat.interval.ms': '500' };

export const ONE_REPLICA = {
  'offsets.topic.replication.factor': '1',
  'transaction.state.log.replication.factor': '1',
  'transaction.state.log.min.isr': '1',
};

export interface KafkaOptions extends LaunchOptions {
  /** Formats with `--standalone`, which keeps the voters in the metadata log. */
  readonly standalone?: boolean;
  /** Joins nodes that run from jars into one cluster. Node 1 is its controller, and the others are only brokers. */
  readonly cluster?: { readonly id: string; readonly controllerPort: number };
  /** More flags for `kafka-storage format`. */
  readonly formatFlags?: readonly string[];
  readonly jvmFlags?: readonly string[];
}

export interface NodeFiles {
  readonly address: Address;
  readonly scratchDir: string;
  readonly dataDir: string;
  /**
   * The arguments for `java`, after the class path. `formatArgs` is undefined if the directory is already formatted.
   */
  readonly formatArgs: readonly string[] | undefined;
  readonly serveArgs: readonly string[];
}

export function writeProperties(path: string, settings: Readonly<Record<string, string>>): string {
  const lines = Object.entries(settings).map(([key, value]) => `${key}=${value.replaceAll('\\', '/')}`);
  writeFileSync(path, lines.join('\n'));
  return path;
}

/** Returns the JVM flags that send the log of any release to stdout. */
export function writeLogConfig(directory: string): string[] {
  const [current, old] = [join(directory, 'log4j2.properties'), join(directory, 'log4j.properties')];
  writeFileSync(current, LOG_CONFIG.join('\n'));
  writeFileSync(old, OLD_LOG_CONFIG.join('\n'));
  return [`-Dlog4j2.configurationFile=${current}`, `-Dlog4j.configuration=${pathToFileURL(old).href}`];
}

/** Several `log.dirs` in the settings must all lie inside `dataDir`, which is what a container mounts. */
export async function writeNodeFiles(options: KafkaOptions, bindHost: string): Promise<NodeFiles> {
  const [port, sparePort] = (await freePorts(2)) as [number, number];
  // The first byte is fixed, because an id that starts with a dash reads as a flag.
  const ownId = randomBytes(16).fill(0x10, 0, 1).toString('base64url');
  const { id: clusterId, controllerPort } = options.cluster ?? { id: ownId, controllerPort: sparePort };
  const scratchDir = mkdtempSync(join(tmpdir(), 'ottla-kafka-'));
  const dataDir = resolve(options.dataDir ?? join(scratchDir, 'data'));
  mkdirSync(dataDir, { recursive: true });
  const nodeId = options.settings?.['node.id'] ?? '1';
  const controllerId = options.cluster ? '1' : nodeId;
  const listener = `PLAINTEXT://${bindHost}:${port}`;
  const defaults = {
    ...(nodeId === controllerId
      ? {
          'process.roles': 'broker,controller',
          listeners: `${listener},CONTROLLER://${LOOPBACK}:${controllerPort}`,
        }
      : { 'process.roles': 'broker', listeners: listener }),
    'node.id': nodeId,
    'log.dirs': dataDir,
    'advertised.listeners': `PLAINTEXT://${LOOPBACK}:${port}`,
    'controller.listener.names': 'CONTROLLER',
    ...(options.standalone
      ? { 'controller.quorum.bootstrap.servers': `${LOOPBACK}:${controllerPort}` }
      : { 'controller.quorum.voters': `${controllerId}@${LOOPBACK}:${controllerPort}` }),
    ...ONE_REPLICA,
  };
  const { listeners, 'advertised.listeners': advertised } = defaults;
  const settings = {
    ...defaults,
    ...scramSettings(options, { listeners, 'advertised.listeners': advertised }),
    ...options.settings,
  };
  const properties = writeProperties(join(scratchDir, 'server.properties'), settings);
  const [firstLogDir] = settings['log.dirs'].split(',') as [string];

  const format = [...QUICK_JVM_FLAGS, 'kafka.tools.StorageTool', 'format', '-t', clusterId, '-c', properties];
  if (options.standalone) format.push('--standalone');
  format.push(...(options.formatFlags ?? []));
  const { jvmFlags = QUICK_JVM_FLAGS } = options;
  return {
    address: { host: LOOPBACK, port },
    scratchDir,
    dataDir,
    formatArgs: existsSync(join(firstLogDir, 'meta.properties')) ? undefined : format,
    serveArgs: [...jvmFlags, ...writeLogConfig(scratchDir), 'kafka.Kafka', properties],
  };
}
