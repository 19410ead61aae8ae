/** The names and the paths by which the container image offers Kafka's tools. */
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { acls } from './acls.ts';
import { apiVersions } from './api-versions.ts';
import { clusterId, randomId } from './cluster-id.ts';
import { configs } from './configs.ts';
import { consoleConsumer } from './console-consumer.ts';
import { consoleProducer } from './console-producer.ts';
import { consumerGroups } from './consumer-groups.ts';
import { kafkaReady } from './kafka-ready.ts';
import { metadataQuorum } from './metadata-quorum.ts';
import { type Tool, ToolError, USE_KAFKAS_TOOL } from './tool.ts';
import { topics } from './topics.ts';

/** In order: Confluent (on Debian this is also /bin), Apache and wurstmeister, Bitnami, and Debezium. */
const DIRECTORIES = ['usr/bin', 'opt/kafka/bin', 'opt/bitnami/kafka/bin', 'kafka/bin'];

/** Kafka's other tools are linked too, so that a script that calls one is told what to use instead. */
const ABSENT = [
  'client-metrics',
  'consumer-perf-test',
  'delegation-tokens',
  'delete-records',
  'features',
  'get-offsets',
  'groups',
  'leader-election',
  'log-dirs',
  'producer-perf-test',
  'reassign-partitions',
  'run-class',
  'share-groups',
  'streams-application-reset',
  'streams-groups',
  'transactions',
];

function absent(advice: string): Tool {
  return () => Promise.reject(new ToolError(`Ottla's image does not have this tool; ${advice}.`));
}

export const TOOLS: ReadonlyMap<string, Tool> = new Map([
  ['cub', kafkaReady],
  ['ub', kafkaReady],
  ['kafka-acls', acls],
  ['kafka-broker-api-versions', apiVersions],
  ['kafka-cluster', clusterId],
  ['kafka-configs', configs],
  ['kafka-console-consumer', consoleConsumer],
  ['kafka-console-producer', consoleProducer],
  ['kafka-consumer-groups', consumerGroups],
  ['kafka-metadata-quorum', metadataQuorum],
  ['kafka-storage', randomId],
  ['kafka-topics', topics],
  ['kafka-dump-log', absent('use ottla dump')],
  ['kafka-server-start', absent('leave out the command, and the image starts the broker')],
  ...ABSENT.map((name) => [`kafka-${name}`, absent(USE_KAFKAS_TOOL)] as const),
]);

/** Links every name to `bundle`, in each image's directory below `root`. */
export function linkTools(bundle: string, root: string): void {
  const names = [...TOOLS.keys()].flatMap((name) =>
    name.startsWith('kafka-') ? [name, `${name}.sh`] : name,
  );
  for (const directory of DIRECTORIES) {
    mkdirSync(join(root, directory), { recursive: true });
    for (const name of names) symlinkSync(bundle, join(root, directory, name));
  }
}
