import type { Init } from '../../protocol/codec/schema.ts';
import { KafkaError, asKafkaError } from '../../protocol/errors.ts';
import {
  type EpochEndOffset,
  OffsetForLeaderEpoch,
  type OffsetForLeaderPartition,
} from '../../protocol/messages/offset-for-leader-epoch.ts';
import { handler, type Node } from '../handler.ts';

const NO_EPOCH = -1;

function epochEndOffset(
  name: string,
  requested: OffsetForLeaderPartition,
  { image, replicas }: Node,
): Init<EpochEndOffset> {
  const { partition: index, currentLeaderEpoch, leaderEpoch } = requested;
  try {
    const topic = image.topic(name);
    const localEpoch = topic && replicas.hosted(topic.id, index) && topic.partitions[index]?.leaderEpoch;
    // Leader epoch fencing comes before the check for leadership, so a follower also reports a mismatched epoch.
    if (localEpoch !== undefined && currentLeaderEpoch !== NO_EPOCH && currentLeaderEpoch !== localEpoch)
      throw new KafkaError(currentLeaderEpoch < localEpoch ? 'FENCED_LEADER_EPOCH' : 'UNKNOWN_LEADER_EPOCH');
    const partition = replicas.leader(topic, index);
    const { epochs, endOffset } = partition.log;
    const end = leaderEpoch === NO_EPOCH ? undefined : epochs.endOf(leaderEpoch, endOffset);
    return { partition: index, leaderEpoch: end?.epoch, endOffset: end?.endOffset };
  } catch (error) {
    return { partition: index, errorCode: asKafkaError(error).code };
  }
}

/**
 * OffsetForLeaderEpoch v2-4 returns the end offset of a leader epoch. After a leader change or a restart, consumers use
 * it to detect log truncation (KIP-320). An epoch above the partition's latest one gets -1 and no error.
 */
export const offsetForLeaderEpoch = handler(OffsetForLeaderEpoch, ({ topics }, { node }) => ({
  topics: topics.map(({ topic, partitions }) => ({
    topic,
    partitions: partitions.map((partition) => epochEndOffset(topic, partition, node)),
  })),
}));
