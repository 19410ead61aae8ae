import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** The release of Apache Kafka that Ottla is judged against. */
export const KAFKA_VERSION = '4.4.0';

type Artifact = readonly [group: string, artifact: string, version: string, classifier?: string];

const LOG4J_1: Artifact = ['org.slf4j', 'slf4j-reload4j', '1.7.36'];
export const LOG4J_2: Artifact = ['org.apache.logging.log4j', 'log4j-slf4j-impl', '2.25.5'];

/**
 * One release of each older line. CI uses only 2.8.2 and 3.9.1. The others show what `kafkaVersion` must advertise.
 * The jars of the releases before 4.0 include ZooKeeper.
 */
export const OLDER_RELEASES = [
  '2.8.2',
  '3.0.2',
  '3.1.2',
  '3.2.3',
  '3.3.2',
  '3.4.1',
  '3.5.2',
  '3.6.2',
  '3.7.2',
  '3.8.1',
  '3.9.1',
  '4.0.1',
  '4.1.1',
  '4.2.0',
  '4.3.2',
] as const;

export type Release = (typeof OLDER_RELEASES)[number] | typeof KAFKA_VERSION;

/** Returns a directory with the jars of Kafka's broker. Those of the newest release include the tools. */
export function kafkaJars(release: Release = KAFKA_VERSION): string {
  const names = release === KAFKA_VERSION ? ['kafka_2.13', 'kafka-tools'] : ['kafka_2.13'];
  const artifacts = names.map((name): Artifact => ['org.apache.kafka', name, release]);
  return mavenJars(`kafka-${release}`, [...artifacts, parseInt(release) < 4 ? LOG4J_1 : LOG4J_2]);
}

/**
 * Returns a directory with these jars and their dependencies, which Maven fetches at the first call on a machine. The
 * cache is keyed by `name` alone, so the name must change when the artifacts do.
 */
export function mavenJars(name: string, artifacts: readonly Artifact[]): string {
  const cache = process.env.OTTLA_CACHE_DIR ?? join(homedir(), '.cache', 'ottla');
  const jars = join(cache, name);
  if (existsSync(jars)) return jars;

  mkdirSync(cache, { recursive: true });
  const scratch = mkdtempSync(join(cache, 'download-'));
  try {
    const dependencies = artifacts.map(
      ([group, artifact, version, classifier = '']) =>
        `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>` +
        `<classifier>${classifier}</classifier></dependency>`,
    );
    writeFileSync(
      join(scratch, 'pom.xml'),
      `<project><modelVersion>4.0.0</modelVersion><groupId>ottla</groupId><artifactId>judge</artifactId>` +
        `<version>1</version><dependencies>${dependencies.join('')}</dependencies></project>`,
    );
    execFileSync('mvn', ['-q', '-B', 'dependency:copy-dependencies', '-DoutputDirectory=lib'], {
      cwd: scratch,
      shell: process.platform === 'win32',
    });
    // The directory is renamed into place, so that an interrupted download is never taken for a complete one.
    renameSync(join(scratch, 'lib'), jars);
  } catch (error) {
    if (!existsSync(jars)) {
      throw new Error(`Could not fetch ${name}: install Maven and Java 17.`, { cause: error });
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return jars;
}
