/** The files and commands of one Kafka node, which are the same from jars and in a container. */
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { NodePlan, Settings } from './node-plan.ts';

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

/** The arguments of `java`, after the class path. */
export interface NodeFiles {
  /** Undefined if the directory is already formatted. */
  readonly formatArgs: readonly string[] | undefined;
  readonly jvmArgs: readonly string[];
  readonly mainArgs: readonly string[];
}

export function writeProperties(path: string, settings: Settings): string {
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

export function writeNodeFiles(plan: NodePlan): NodeFiles {
  const { scratchDir, dataDir, settings, formatFlags, jvmFlags = QUICK_JVM_FLAGS } = plan;
  mkdirSync(dataDir, { recursive: true });
  const properties = writeProperties(join(scratchDir, 'server.properties'), settings);
  const [firstLogDir] = settings['log.dirs']!.split(',') as [string];
  const format = [...QUICK_JVM_FLAGS, 'kafka.tools.StorageTool', 'format', '-c', properties, ...formatFlags];
  return {
    formatArgs: existsSync(join(firstLogDir, 'meta.properties')) ? undefined : format,
    jvmArgs: [...jvmFlags, ...writeLogConfig(scratchDir)],
    mainArgs: ['kafka.Kafka', properties],
  };
}
