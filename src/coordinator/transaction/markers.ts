import type { MetadataImage } from '../../metadata/image.ts';
import { type ChannelLookup, ignoreUnreachable } from '../../network/channel.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { WriteTxnMarkers } from '../../protocol/messages/write-txn-markers.ts';
import type { TransactionEnd } from '../../protocol/records/control.ts';
import { type Partitions, groupPartitionsByTopic } from './metadata.ts';

/**
 * Markers that get these codes are not sent again. A partition that has seen a later producer epoch has no open
 * transaction that this marker could end.
 */
const FINAL_CODES: readonly number[] = [ErrorCode.NONE, ErrorCode.INVALID_PRODUCER_EPOCH];

type Entry = readonly [topic: string, indexes: number[]];

/**
 * Sends one WriteTxnMarkers request to each leader of the given partitions, like Kafka's
 * TransactionMarkerChannelManager. Returns the partitions that still lack the marker. A partition that has been deleted
 * needs none.
 */
export async function writeMarkers(
  { producerId, producerEpoch, isCommit, coordinatorEpoch, transactionVersion }: TransactionEnd,
  partitions: Partitions,
  image: MetadataImage,
  channelTo: ChannelLookup,
): Promise<Partitions> {
  const byLeader = new Map<number, Entry[]>();
  for (const [topic, indexes] of partitions) {
    for (const index of indexes) {
      const leader = image.topic(topic)?.partitions[index]?.leader;
      if (leader === undefined) continue;
      const entries = byLeader.get(leader) ?? [];
      byLeader.set(leader, entries);
      entries.push([topic, [index]]);
    }
  }
  const marker = {
    producerId,
    producerEpoch,
    transactionResult: isCommit,
    coordinatorEpoch,
    transactionVersion,
  };
  const remaining = [...byLeader].map(async ([leader, entries]): Promise<Entry[]> => {
    const topics = [...groupPartitionsByTopic(entries)].map(([name, indexes]) => ({
      name,
      partitionIndexes: [...indexes],
    }));
    const reply = await channelTo(leader)
      ?.call(WriteTxnMarkers, { markers: [{ ...marker, topics }] })
      .catch(ignoreUnreachable);
    if (!reply?.markers[0]) return entries;
    return reply.markers[0].topics.map(({ name, partitions: results }) => [
      name,
      results.flatMap(({ partitionIndex, errorCode }) =>
        FINAL_CODES.includes(errorCode) ? [] : partitionIndex,
      ),
    ]);
  });
  return groupPartitionsByTopic((await Promise.all(remaining)).flat());
}
