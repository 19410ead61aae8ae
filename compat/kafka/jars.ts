import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** The release of Apache Kafka that Ottla is judged against. */
export const KAFKA_VERSION = '4.4.0';

type Artifact = readonly [group: string, artifact: string, version: string];

const LOG4J_1: Artifact = ['org.slf4j', 'slf4j-reload4j', '1.7.36'];
export const LOG4J_2: Artifact = ['org.apache.logging.log4j', 'log4j-slf4j-impl', '2.25.5'];

/** The older releases are used only to write directories for Ottla to open. The jars of 2.8.2 include ZooKeeper. */
const ARTIFACTS = {
  [KAFKA_VERSION]: [
    ['org.apache.kafka', 'kafka_2.13', KAFKA_VERSION],
    ['org.apache.kafka', 'kafka-tools', KAFKA_VERSION],
    LOG4J_2,
  ],
  '3.9.1': [['org.apache.kafka', 'kafka_2.13', '3.9.1'], LOG4J_1],
  '2.8.2': [['org.apache.kafka', 'kafka_2.13', '2.8.2'], LOG4J_1],
} satisfies Record<string, Artifact[]>;

export type Release = keyof typeof ARTIFACTS;

/** Returns a directory with the jars of Kafka's broker and tools. */
export function kafkaJars(release: Release = KAFKA_VERSION): string {
  return mavenJars(`kafka-${release}`, ARTIFACTS[release]);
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
      ([group, artifact, version]) =>
        `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`,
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
