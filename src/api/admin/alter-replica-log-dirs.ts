import { asKafkaError, ErrorCode } from '../../protocol/errors.ts';
import {
  type AlterReplicaLogDirPartitionResult,
  AlterReplicaLogDirs,
  type AlterReplicaLogDirsRequest,
} from '../../protocol/messages/alter-replica-log-dirs.ts';
import { clusterGuard, type Guarded, guarded } from '../guards/guard.ts';
import { handler } from '../handler.ts';

/** Returns the requested directories, by topic and partition. If a partition is listed twice, the last entry counts. */
function requestedPaths({ dirs }: AlterReplicaLogDirsRequest): Map<string, Map<number, string>> {
  const byTopic = new Map<string, Map<number, string>>();
  for (const { path, topics } of dirs)
    for (const { name, partitions } of topics)
      for (const index of partitions) byTopic.set(name, (byTopic.get(name) ?? new Map()).set(index, path));
  return byTopic;
}

/**
 * AlterReplicaLogDirs v1-2 (KIP-113). The response does not wait for the moves, whose progress DescribeLogDirs shows. A
 * partition that has no replica here gets an error, but a replica that comes later is created in the requested directory.
 */
const alterReplicaLogDirs = handler(AlterReplicaLogDirs, async (request, { node }) => {
  async function alter(
    topic: string,
    [index, path]: [number, string],
  ): Promise<AlterReplicaLogDirPartitionResult> {
    try {
      await (await node.replicas.loadMover()).alter({ topic, index }, path);
      return { partitionIndex: index, errorCode: ErrorCode.NONE };
    } catch (error) {
      return { partitionIndex: index, errorCode: asKafkaError(error).code };
    }
  }
  const results = [...requestedPaths(request)].map(async ([topicName, paths]) => ({
    topicName,
    partitions: await Promise.all([...paths].map((entry) => alter(topicName, entry))),
  }));
  return { results: await Promise.all(results) };
});

export const logDirHandlers: Guarded[] = [
  guarded(
    alterReplicaLogDirs,
    clusterGuard('ALTER', ({ errorCode }, { dirs }) => ({
      results: dirs
        .flatMap(({ topics }) => topics)
        .map(({ name, partitions }) => ({
          topicName: name,
          partitions: partitions.map((partitionIndex) => ({ partitionIndex, errorCode })),
        })),
    })),
  ),
];
