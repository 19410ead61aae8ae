import { dirname } from 'node:path';
import type { Init } from '../../protocol/codec/schema.ts';
import { KafkaError } from '../../protocol/errors.ts';
import {
  type DescribableLogDirTopic,
  DescribeLogDirs,
  type DescribeLogDirsPartition,
  type DescribeLogDirsTopic,
} from '../../protocol/messages/describe-log-dirs.ts';
import type { Partition } from '../../replica/partition.ts';
import { storageError } from '../../storage/storage-error.ts';
import { handler, type Node } from '../handler.ts';

function requestedPartitions(
  topics: DescribableLogDirTopic[] | null,
  { image, replicas }: Node,
): [string, Partition[]][] {
  if (topics === null) return [...image.topics()].map(({ name, id }) => [name, replicas.partitionsOf(id)]);
  const indexesByName = new Map<string, Set<number>>();
  for (const { topic, partitions } of topics) {
    const indexes = indexesByName.get(topic) ?? new Set();
    for (const index of partitions) indexes.add(index);
    indexesByName.set(topic, indexes);
  }
  return [...indexesByName].map(([name, indexes]) => {
    const topic = image.topic(name);
    return [name, topic ? replicas.partitionsOf(topic.id).filter(({ index }) => indexes.has(index)) : []];
  });
}

/** Describes the replica's log or its future log, whichever is in the directory. */
function describeLog(logDir: string, partition: Partition, node: Node): Init<DescribeLogDirsPartition> | [] {
  const { index: partitionIndex, log } = partition;
  if (dirname(log.directory) === logDir)
    return {
      partitionIndex,
      partitionSize: log.segments.all.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0),
    };
  const move = node.replicas.mover?.moveOf(partition);
  if (move?.destination.path !== logDir) return [];
  const { sizeBytes, offsetLag } = move.future;
  return { partitionIndex, partitionSize: sizeBytes, offsetLag, isFutureKey: true };
}

function topicsIn(
  logDir: string,
  requested: [string, Partition[]][],
  node: Node,
): Init<DescribeLogDirsTopic>[] {
  return requested.flatMap(([name, hosted]) => {
    const partitions = hosted.flatMap((partition) => describeLog(logDir, partition, node));
    return partitions.length > 0 ? { name, partitions } : [];
  });
}

/**
 * DescribeLogDirs v1-5. A null list means all partitions. Partitions that are not on this broker are left out. A
 * partition's size counts its segments without their indexes. A replica that is moving is listed in both directories.
 */
export const describeLogDirs = handler(DescribeLogDirs, ({ topics }, { node }) => {
  const requested = requestedPartitions(topics, node);
  const results = node.config.logDirs.map((logDir) => {
    try {
      return { logDir, topics: topicsIn(logDir, requested, node), ...node.replicas.volumeSpace(logDir) };
    } catch (error) {
      const { code } = error instanceof KafkaError ? error : storageError(error, logDir, node.logger);
      return { logDir, errorCode: code };
    }
  });
  return { results };
});
