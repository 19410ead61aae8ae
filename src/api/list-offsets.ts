import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, asKafkaError } from '../protocol/errors.ts';
import { ListOffsets, type ListOffsetsPartitionResponse } from '../protocol/messages/list-offsets.ts';
import type { Partition } from '../replica/partition.ts';
import { consumerIsolation } from '../replica/read-params.ts';
import { handler } from './handler.ts';

const CONSUMER = -1;

const SpecialTimestamp = {
  LATEST: -1n,
  EARLIEST: -2n,
  MAX_TIMESTAMP: -3n,
  EARLIEST_LOCAL: -4n,
  LATEST_TIERED: -5n,
  EARLIEST_PENDING_UPLOAD: -6n,
} as const;

const FIRST_VERSION_WITH = new Map<bigint, number>([
  [SpecialTimestamp.LATEST, 1],
  [SpecialTimestamp.EARLIEST, 1],
  [SpecialTimestamp.MAX_TIMESTAMP, 7],
  [SpecialTimestamp.EARLIEST_LOCAL, 8],
  [SpecialTimestamp.LATEST_TIERED, 9],
  [SpecialTimestamp.EARLIEST_PENDING_UPLOAD, 11],
]);

/** Finds the offset for a timestamp. If no record matches, the result is empty, which is sent as -1. */
function lookUp(partition: Partition, target: bigint, maxOffset: number): Init<ListOffsetsPartitionResponse> {
  const { log } = partition;
  if (target === SpecialTimestamp.LATEST) return { offset: maxOffset, leaderEpoch: partition.leaderEpoch };
  if (target === SpecialTimestamp.EARLIEST || target === SpecialTimestamp.EARLIEST_LOCAL) {
    return { offset: log.startOffset, leaderEpoch: log.epochs.epochAt(log.startOffset) };
  }
  // Ottla has no tiered storage.
  if (target < SpecialTimestamp.MAX_TIMESTAMP) return {};
  const found =
    target === SpecialTimestamp.MAX_TIMESTAMP
      ? log.findOffsetOfMaxTimestamp()
      : log.findOffsetByTimestamp(target);
  return found && found.offset < maxOffset ? found : {};
}

/** ListOffsets v1-11. A timestamp finds the first record at or after that time. Negative timestamps are special. */
export const listOffsets = handler(
  ListOffsets,
  ({ topics, replicaId, isolationLevel }, { node, version }) => {
    const byTopic = new Map<string, Map<number, Init<ListOffsetsPartitionResponse>>>();
    for (const { name, partitions } of topics) {
      for (const { partitionIndex, currentLeaderEpoch, timestamp } of partitions) {
        const results = byTopic.get(name) ?? new Map<number, Init<ListOffsetsPartitionResponse>>();
        byTopic.set(name, results);
        try {
          // If a partition is listed twice, the response has only one result for it, which is INVALID_REQUEST.
          if (results.has(partitionIndex)) throw new KafkaError('INVALID_REQUEST');
          if (timestamp < 0n && version < (FIRST_VERSION_WITH.get(timestamp) ?? Infinity)) {
            throw new KafkaError('UNSUPPORTED_VERSION');
          }
          const partition = node.replicas.leader(node.image.topic(name), partitionIndex);
          partition.checkCurrentLeaderEpoch(currentLeaderEpoch);
          const isolation = replicaId === CONSUMER ? consumerIsolation(isolationLevel) : 'LOG_END';
          const found = lookUp(partition, timestamp, partition.maxReadableOffset(isolation));
          // A new leader's high watermark may be behind the previous leader's. A result that depends on it is withheld,
          // so that consumers never see offsets go backwards (KIP-207).
          const dependsOnHighWatermark = timestamp === SpecialTimestamp.LATEST || found.offset === undefined;
          if (replicaId === CONSUMER && partition.hasStaleHighWatermark && dependsOnHighWatermark)
            throw new KafkaError(version >= 5 ? 'OFFSET_NOT_AVAILABLE' : 'LEADER_NOT_AVAILABLE');
          results.set(partitionIndex, { partitionIndex, ...found });
        } catch (error) {
          results.set(partitionIndex, { partitionIndex, errorCode: asKafkaError(error).code });
        }
      }
    }
    return { topics: [...byTopic].map(([name, results]) => ({ name, partitions: [...results.values()] })) };
  },
);
