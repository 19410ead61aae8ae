import { coordinatorPartitionFor } from '../../../src/coordinator/runtime/partition-for.ts';
import { decode } from '../../../src/protocol/codec/codec.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { GroupMetadataKey } from '../../../src/protocol/messages/group-records.ts';
import { ListOffsets } from '../../../src/protocol/messages/list-offsets.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { batchesIn } from '../../../src/protocol/records/batch.ts';
import { OFFSETS_TOPIC } from '../../../src/protocol/topic-name.ts';
import type { Context } from '../../harness/context.ts';

const UNRECORDED = { unrecorded: true };

/** Returns a function that reads the records which have been stored for the group since this call. */
export async function watchLog<Shown>(
  t: Context,
  groupId: string,
  show: (key: Buffer, value: Buffer | null) => Shown,
  name: string = OFFSETS_TOPIC,
  coordinatorKey: string = groupId,
): Promise<() => Promise<Shown[]>> {
  const metadata = await t.call(
    Metadata,
    9,
    { topics: [{ name }], allowAutoTopicCreation: false },
    UNRECORDED,
  );
  const partition = coordinatorPartitionFor(coordinatorKey, metadata.topics[0]!.partitions.length);
  const latest = {
    replicaId: -1,
    topics: [{ name, partitions: [{ partitionIndex: partition, timestamp: -1 }] }],
  };
  const fetchOffset = (await t.call(ListOffsets, 5, latest, UNRECORDED)).topics[0]!.partitions[0]!.offset;
  return async () => {
    const topics = [{ topic: name, partitions: [{ partition, fetchOffset, partitionMaxBytes: 50_000_000 }] }];
    const { responses } = await t.call(Fetch, 11, { topics }, UNRECORDED);
    return [...batchesIn(responses[0]!.partitions[0]!.records!)]
      .flatMap((batch) => (batch.isControl ? [] : [...batch.records()]))
      .filter(({ key }) => decode(GroupMetadataKey, 0, key!.subarray(2)).group === groupId)
      .map(({ key, value }) => show(key!, value));
  };
}
