/** `kafka-topics --describe`. */
import { onlyEntry } from '../../client/errors.ts';
import {
  type Cursor,
  DescribeTopicPartitions,
  type DescribeTopicPartitionsResponsePartition as Partition,
  type DescribeTopicPartitionsResponseTopic as Topic,
} from '../../protocol/messages/describe-topic-partitions.ts';
import type { Connection } from '../../client/connection.ts';
import { inJavaHashMapOrder } from '../../coordinator/group/java-order.ts';
import { type Admin, requireSuccess } from './admin.ts';
import { describeConfigs } from './configs.ts';
import type { Options } from './options.ts';
import type { ToolStreams } from './tool.ts';

const DEFAULT_CONFIG = 5;

const PARTITION_FILTERS: Record<string, (partition: Partition, minIsr: number) => boolean> = {
  'under-replicated-partitions': ({ isrNodes, replicaNodes }) => isrNodes.length < replicaNodes.length,
  'unavailable-partitions': ({ leaderId }) => leaderId < 0,
  'under-min-isr-partitions': ({ leaderId, isrNodes }, minIsr) => leaderId < 0 || isrNodes.length < minIsr,
  'at-min-isr-partitions': ({ isrNodes }, minIsr) => isrNodes.length === minIsr,
};

export const DESCRIBE_FILTERS = ['topics-with-overrides', ...Object.keys(PARTITION_FILTERS)];

/** The broker pages its answer (KIP-966), and a topic may go on from one page to the next. */
async function describePartitions(broker: Connection, name: string): Promise<Topic> {
  const pages: Topic[] = [];
  let cursor: Cursor | null = null;
  do {
    const response: { topics: Topic[]; nextCursor: Cursor | null } = await broker.call(
      DescribeTopicPartitions,
      { topics: [{ name }], cursor },
    );
    const page = onlyEntry(response.topics);
    requireSuccess(`describe topic ${name}`, page);
    pages.push(page);
    cursor = response.nextCursor;
  } while (cursor);
  return { ...onlyEntry(pages), partitions: pages.flatMap(({ partitions }) => partitions) };
}

function partitionLine(topic: string, partition: Partition): string {
  const { partitionIndex, leaderId, replicaNodes, isrNodes, eligibleLeaderReplicas, lastKnownElr } =
    partition;
  return [
    `\tTopic: ${topic}`,
    `Partition: ${partitionIndex}`,
    `Leader: ${leaderId < 0 ? 'none' : leaderId}`,
    `Replicas: ${replicaNodes.join()}`,
    `Isr: ${isrNodes.join()}`,
    `Elr: ${eligibleLeaderReplicas?.join() ?? ''}`,
    `LastKnownElr: ${lastKnownElr?.join() ?? ''}`,
  ].join('\t');
}

export async function describeTopics(
  admin: Admin,
  names: readonly string[],
  options: Options,
  print: ToolStreams['print'],
): Promise<void> {
  const filters = Object.entries(PARTITION_FILTERS).filter(([name]) => options.has(name));
  const onlyOverrides = options.has('topics-with-overrides');
  for (const name of names) {
    const { topicId, partitions } = await admin.call('describeTopics', (broker) =>
      describePartitions(broker, name),
    );
    const configs = await describeConfigs(admin, name);
    const overrides = inJavaHashMapOrder(configs, (each) => each.name).filter(
      ({ configSource }) => configSource !== DEFAULT_CONFIG,
    );
    if (filters.length === 0 && !(onlyOverrides && overrides.length === 0)) {
      const counts = `PartitionCount: ${partitions.length}\tReplicationFactor: ${partitions[0]?.replicaNodes.length}`;
      const settings = overrides.map((each) => `${each.name}=${each.value}`).join();
      print(`Topic: ${name}\tTopicId: ${topicId}\t${counts}\tConfigs: ${settings}`);
    }
    if (onlyOverrides) continue;
    const minIsr = Number(configs.find((each) => each.name === 'min.insync.replicas')?.value);
    for (const partition of partitions)
      if (filters.length === 0 || filters.some(([, matches]) => matches(partition, minIsr)))
        print(partitionLine(name, partition));
  }
}
