import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BrokerProcess } from '../harness/broker-process.ts';
import { LOOPBACK } from '../harness/broker.ts';
import { KAFKA_VERSION, kafkaJars, type Release } from './jars.ts';
import { JVM_SIGTERM_EXIT_CODE, type KafkaOptions, writeNodeFiles } from './node-files.ts';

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
  const classPath = classPathArgs(release);
  const { formatArgs, serveArgs, ...files } = await writeNodeFiles(options, LOOPBACK);
  const broker = new BrokerProcess({
    ...files,
    command: 'java',
    args: [...classPath, ...serveArgs],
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
