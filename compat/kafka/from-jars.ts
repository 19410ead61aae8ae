import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BrokerProcess } from '../harness/broker-process.ts';
import { KAFKA_VERSION, kafkaJars, type Release } from './jars.ts';
import { JVM_SIGTERM_EXIT_CODE, writeNodeFiles } from './node-files.ts';
import { type KafkaOptions, type NodePlan, planNode } from './node-plan.ts';

/** Only the compat suite's set-up sets this variable, so a benchmark starts Kafka as Kafka's own script does. */
export const ARCHIVE_VARIABLE = 'OTTLA_CLASS_ARCHIVE';

export function classPathArgs(release: Release = KAFKA_VERSION): string[] {
  const archive = release === KAFKA_VERSION ? process.env[ARCHIVE_VARIABLE] : undefined;
  const sharing = archive ? [`-XX:SharedArchiveFile=${archive}`, '-Xlog:cds*=off'] : [];
  return [...sharing, '-cp', join(kafkaJars(release), '*')];
}

/** Formats the directory and does not start the broker, so that a benchmark can time the start alone. */
export async function kafkaFromJars(
  options: KafkaOptions = {},
  release?: Exclude<Release, '2.8.2'>,
): Promise<BrokerProcess> {
  return nodeFromJars(await planNode(options), release);
}

export async function nodeFromJars(plan: NodePlan, release?: Release): Promise<BrokerProcess> {
  const classPath = classPathArgs(release);
  const { formatArgs, jvmArgs, mainArgs } = writeNodeFiles(plan);
  const broker = new BrokerProcess({
    ...plan,
    command: 'java',
    args: [...classPath, ...jvmArgs, ...mainArgs],
    cleanExitCode: JVM_SIGTERM_EXIT_CODE,
  });
  try {
    if (formatArgs) await promisify(execFile)('java', [...classPath, ...formatArgs]);
  } catch (cause) {
    await broker.dispose();
    throw new Error('Could not format a directory for Kafka, which needs Java 17 or later.', { cause });
  }
  return broker;
}
