import type { Init } from '../../protocol/codec/schema.ts';
import { KafkaError, refusal } from '../../protocol/errors.ts';
import {
  type EpochEndOffset,
  OffsetForLeaderEpoch,
  type OffsetForLeaderPartition,
} from '../../protocol/messages/offset-for-leader-epoch.ts';
import { handler, type Node } from '../handler.ts';

const NO_EPOCH = -1;

function endOf(
  name: string,
  wanted: OffsetForLeaderPartition,
  { image, replicas }: Node,
): Init<EpochEndOffset> {
  const { partition: index, currentLeaderEpoch, leaderEpoch } = wanted;
  try {
    const topic = image.topic(name);
    const known = topic && replicas.hosted(topic.id, index) && topic.partitions[index]?.leaderEpoch;
    // A follower also says whose idea of the leader is the older.
    if (known !== undefined && currentLeaderEpoch !== NO_EPOCH && currentLeaderEpoch !== known)
      throw new KafkaError(currentLeaderEpoch < known ? 'FENCED_LEADER_EPOCH' : 'UNKNOWN_LEADER_EPOCH');
    const partition = replicas.leader(topic, index);
    const { epochs, endOffset } = partition.log;
    const end = leaderEpoch === NO_EPOCH ? undefined : epochs.endOf(leaderEpoch, endOffset);
    return { partition: index, leaderEpoch: end?.epoch, endOffset: end?.endOffset };
  } catch (error) {
    return { partition: index, errorCode: refusal(error).code };
  }
}

/**
 * OffsetForLeaderEpoch v2-4: where an epoch ends. After a restart, consumers ask this to learn whether what they had
 * read is still there. An epoch from the future gives -1 and no error.
 */
export const offsetForLeaderEpoch = handler(OffsetForLeaderEpoch, ({ topics }, { node }) => ({
  topics: topics.map(({ topic, partitions }) => ({
    topic,
    partitions: partitions.map((partition) => endOf(topic, partition, node)),
  })),
}));
