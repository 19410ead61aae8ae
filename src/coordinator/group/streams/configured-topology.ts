import type { MetadataImage } from '../../../metadata/image.ts';
import type { Init } from '../../../protocol/codec/schema.ts';
import { KafkaError } from '../../../protocol/errors.ts';
import type { CreatableTopic } from '../../../protocol/messages/create-topics.ts';
import type { Status } from '../../../protocol/messages/streams-group-heartbeat.ts';
import { derivePartitionCounts, type PartitionCounts } from './partition-counts.ts';
import { StatusCode, summarize } from './status.ts';
import type { Topology } from './topology.ts';

/** The assignment of more tasks would not fit in a batch of `__consumer_offsets`, which holds 1 MiB by default. */
const MAX_TASKS = 100_000;

/** The result of checking a topology against the cluster's topics. It matches Kafka's `ConfiguredTopology`. */
export interface ConfiguredTopology {
  /** The counts are undefined until all topics exist and fit each other. The group assigns no task until then. */
  readonly counts?: PartitionCounts;
  /** The reason why there are no counts. */
  readonly status?: Status;
  readonly topicsToCreate?: readonly Init<CreatableTopic>[];
}

const notReady = (statusCode: number, statusDetail: string): ConfiguredTopology => ({
  status: { statusCode, statusDetail },
});

/** Throws a `KafkaError` if the topology can never run, whichever topics are created. */
export function configureTopology(topology: Topology, image: MetadataImage): ConfiguredTopology {
  const existing = (name: string): number | undefined => image.topic(name)?.partitions.length;
  const subtopologies = [...topology.subtopologies.values()];
  const missing = new Set(
    subtopologies.flatMap((each) => each.sourceTopics).filter((name) => !existing(name)),
  );
  if (missing.size > 0)
    return notReady(
      StatusCode.MISSING_SOURCE_TOPICS,
      `Source topics ${summarize([...missing].sort())} are missing.`,
    );

  const counts = derivePartitionCounts(topology, existing);
  if (typeof counts === 'string') return notReady(StatusCode.INCORRECTLY_PARTITIONED_TOPICS, counts);
  const internal = subtopologies.flatMap((each) => [
    ...each.repartitionSourceTopics,
    ...each.stateChangelogTopics,
  ]);
  const toCreate = new Map<string, Init<CreatableTopic>>();
  for (const { name, replicationFactor, topicConfigs } of internal) {
    const [numPartitions, found] = [counts.internalTopics.get(name), existing(name)];
    if (found === undefined) {
      const configs = topicConfigs.map(({ key, value }) => ({ name: key, value }));
      toCreate.set(name, { name, numPartitions, replicationFactor: replicationFactor || -1, configs });
    } else if (found !== numPartitions) {
      return notReady(
        StatusCode.INCORRECTLY_PARTITIONED_TOPICS,
        `Existing topic ${name} has different number of partitions: expected ${numPartitions}, found ${found}`,
      );
    }
  }
  if (toCreate.size > 0) {
    const detail = `Internal topics are missing: ${summarize([...toCreate.keys()].sort())}`;
    return {
      ...notReady(StatusCode.MISSING_INTERNAL_TOPICS, detail),
      topicsToCreate: [...toCreate.values()],
    };
  }

  const taskCount = [...counts.tasks.values()].reduce((sum, count) => sum + count, 0);
  if (taskCount <= MAX_TASKS) return { counts };
  throw new KafkaError(
    'STREAMS_INVALID_TOPOLOGY',
    `The topology has ${taskCount} tasks, and a group can have ${MAX_TASKS}. Use fewer partitions or subtopologies.`,
  );
}
