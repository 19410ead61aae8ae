import { fileURLToPath } from 'node:url';
import { pipeLines } from '../harness/command.ts';
import { classPathArgs } from '../kafka/from-jars.ts';
import { launchKafka } from '../kafka/launch.ts';
import { QUICK_JVM_FLAGS } from '../kafka/node-files.ts';

const SETTINGS = {
  'offsets.topic.num.partitions': '1',
  'transaction.state.log.num.partitions': '1',
  'share.coordinator.state.topic.num.partitions': '1',
  'share.coordinator.state.topic.replication.factor': '1',
  'share.coordinator.state.topic.min.isr': '1',
  'group.initial.rebalance.delay.ms': '0',
  'group.share.heartbeat.interval.ms': '200',
  'group.share.min.heartbeat.interval.ms': '200',
  'metadata.log.max.record.bytes.between.snapshots': '2000',
};

/** Returns the arguments with which Java runs one of this folder's programs from its source. */
export function javaArgs(program: string): string[] {
  const source = fileURLToPath(new URL(`${program}.java`, import.meta.url));
  return [...QUICK_JVM_FLAGS, '-Dfile.encoding=UTF-8', '-Dstdout.encoding=UTF-8', ...classPathArgs(), source];
}

/** Has real Kafka fill the directory and stop on it. */
export async function writeWithKafka(dataDir: string): Promise<void> {
  const kafka = await launchKafka({ dataDir, settings: SETTINGS });
  try {
    await pipeLines('java', [...javaArgs('Workload'), `${kafka.address.host}:${kafka.address.port}`]);
    await kafka.stop();
  } finally {
    await kafka.dispose();
  }
}
