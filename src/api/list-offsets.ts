import type { Init } from '../protocol/codec/schema.ts';
import { KafkaError, refusal } from '../protocol/errors.ts';
import { ListOffsets, type ListOffsetsPartitionResponse } from '../protocol/messages/list-offsets.ts';
import type { Partition } from '../replica/partition.ts';
import { READ_COMMITTED } from './fetch/read.ts';
import { handler } from './handler.ts';

const CONSUMER = -1;

const Special = {
  LATEST: -1n,
  EARLIEST: -2n,
  MAX_TIMESTAMP: -3n,
  EARLIEST_LOCAL: -4n,
  LATEST_TIERED: -5n,
  EARLIEST_PENDING_UPLOAD: -6n,
} as const;

const FIRST_VERSION_WITH = new Map<bigint, number>([
  [Special.LATEST, 1],
  [Special.EARLIEST, 1],
  [Special.MAX_TIMESTAMP, 7],
  [Special.EARLIEST_LOCAL, 8],
  [Special.LATEST_TIERED, 9],
  [Special.EARLIEST_PENDING_UPLOAD, 11],
]);

/** Where nothing matches, the reply keeps its defaults of -1. */
function lookUp(
  partition: Partition,
  target: bigint,
  ceilingOffset: number,
): Init<ListOffsetsPartitionResponse> {
  const { log } = partition;
  if (target === Special.LATEST) return { offset: ceilingOffset, leaderEpoch: partition.leaderEpoch };
  if (target === Special.EARLIEST || target === Special.EARLIEST_LOCAL) {
    return { offset: log.startOffset, leaderEpoch: log.epochs.epochAt(log.startOffset) };
  }
  // Nothing is ever in tiered storage.
  if (target < Special.MAX_TIMESTAMP) return {};
  const found = target === Special.MAX_TIMESTAMP ? log.findLatestTime() : log.findTime(target);
  return found && found.offset < ceilingOffset ? found : {};
}

/** ListOffsets v1-11. A time gives the first record that reaches it; negative times have meanings of their own. */
export const listOffsets = handler(
  ListOffsets,
  ({ topics, replicaId, isolationLevel }, { node, version }) => {
    const byTopic = new Map<string, Map<number, Init<ListOffsetsPartitionResponse>>>();
    for (const { name, partitions } of topics) {
      for (const { partitionIndex, currentLeaderEpoch, timestamp } of partitions) {
        const answers = byTopic.get(name) ?? new Map<number, Init<ListOffsetsPartitionResponse>>();
        byTopic.set(name, answers);
        try {
          // A partition that is asked for twice has one answer, and this replaces the first.
          if (answers.has(partitionIndex)) throw new KafkaError('INVALID_REQUEST');
          if (timestamp < 0n && version < (FIRST_VERSION_WITH.get(timestamp) ?? Infinity)) {
            throw new KafkaError('UNSUPPORTED_VERSION');
          }
          const partition = node.replicas.leader(node.image.topic(name), partitionIndex);
          partition.checkEpoch(currentLeaderEpoch);
          const visibleOffset =
            isolationLevel === READ_COMMITTED ? partition.lastStableOffset : partition.highWatermark;
          const ceilingOffset = replicaId === CONSUMER ? visibleOffset : partition.log.endOffset;
          const found = lookUp(partition, timestamp, ceilingOffset);
          // An answer that depends on the high watermark could go back on an earlier leader's.
          const isPremature = timestamp === Special.LATEST || found.offset === undefined;
          if (replicaId === CONSUMER && partition.isCatchingUp && isPremature)
            throw new KafkaError(version >= 5 ? 'OFFSET_NOT_AVAILABLE' : 'LEADER_NOT_AVAILABLE');
          answers.set(partitionIndex, { partitionIndex, ...found });
        } catch (error) {
          answers.set(partitionIndex, { partitionIndex, errorCode: refusal(error).code });
        }
      }
    }
    return { topics: [...byTopic].map(([name, answers]) => ({ name, partitions: [...answers.values()] })) };
  },
);
