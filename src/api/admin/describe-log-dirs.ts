import { dirname } from 'node:path';
import type { Init } from '../../protocol/codec/schema.ts';
import { asKafkaError } from '../../protocol/errors.ts';
import {
  type DescribableLogDirTopic,
  DescribeLogDirs,
  type DescribeLogDirsTopic,
} from '../../protocol/messages/describe-log-dirs.ts';
import type { Partition } from '../../replica/partition.ts';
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

function topicsIn(logDir: string, requested: [string, Partition[]][]): Init<DescribeLogDirsTopic>[] {
  return requested.flatMap(([name, hosted]) => {
    const partitions = hosted
      .filter(({ log }) => dirname(log.directory) === logDir)
      .map(({ index, log }) => ({
        partitionIndex: index,
        partitionSize: log.segments.all.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0),
      }));
    return partitions.length > 0 ? { name, partitions } : [];
  });
}

/**
 * DescribeLogDirs v1-5. A null list means all partitions. Partitions that are not on this broker are left out. A
 * partition's size counts its segments without their indexes.
 */
export const describeLogDirs = handler(DescribeLogDirs, ({ topics }, { node }) => {
  const requested = requestedPartitions(topics, node);
  const results = node.config.logDirs.map((logDir) => {
    try {
      return { logDir, topics: topicsIn(logDir, requested), ...node.replicas.volumeSpace(logDir) };
    } catch (error) {
      return { logDir, errorCode: asKafkaError(error).code };
    }
  });
  return { results };
});
