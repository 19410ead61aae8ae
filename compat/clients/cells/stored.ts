/** Reads what the broker holds, without using the client that is under test. */
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { decode } from '../../../src/protocol/codec/codec.ts';
import { ConsumerProtocolAssignment } from '../../../src/protocol/messages/consumer-assignment.ts';
import { ConsumerGroupDescribe } from '../../../src/protocol/messages/consumer-group-describe.ts';
import { DescribeGroups } from '../../../src/protocol/messages/describe-groups.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import type { RecordBatch } from '../../../src/protocol/records/batch.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { until } from '../../harness/wait.ts';
import { batchesOf } from '../../scenarios/support/batches.ts';
import { endOffset, fetch, only } from '../../scenarios/support/requests.ts';
import type { Settings } from '../protocol/operations.ts';

export const PARTITIONS = [0, 1, 2, 3];

export function createTopic(t: Context, label = 'topic'): Promise<Topic> {
  return t.createTopic(label, { partitions: PARTITIONS.length });
}

/** Returns the batches of each partition. */
export function storedBatches(t: Context, topic: Topic): Promise<RecordBatch[][]> {
  return Promise.all(PARTITIONS.map(async (partition) => batchesOf(await fetch(t, topic, { partition }))));
}

/** Waits until the topic has `count` records, not counting transaction markers. */
export async function awaitStored(t: Context, topic: Topic, count: number): Promise<void> {
  const countStored = async (): Promise<number> =>
    (await storedBatches(t, topic))
      .flat()
      .reduce((sum, one) => sum + (one.isControl ? 0 : one.recordCount), 0);
  assert.equal(await until(`${count} stored records`, countStored, (stored) => stored >= count), count);
}

/** Returns the committed offset of each partition, once no transaction has offsets pending. */
export async function committedOffsets(t: Context, groupId: string, { name }: Topic): Promise<bigint[]> {
  const request = { groupId, topics: [{ name, partitionIndexes: PARTITIONS }], requireStable: true };
  const { topics } = await t.main.callUntil(
    OffsetFetch,
    7,
    request,
    (reply) =>
      reply.errorCode === 0 && only(reply.topics).partitions.every(({ errorCode }) => errorCode === 0),
  );
  const partitions = only(topics).partitions.toSorted((a, b) => a.partitionIndex - b.partitionIndex);
  return partitions.map(({ committedOffset }) => committedOffset);
}

export async function awaitCaughtUp(t: Context, group: string, topic: Topic): Promise<void> {
  const ends = await Promise.all(PARTITIONS.map((partition) => endOffset(t, topic, partition)));
  await until(
    `the group to commit ${ends.join()}`,
    () => committedOffsets(t, group, topic),
    (offsets) => isDeepStrictEqual(offsets, ends),
  );
}

/** Returns the partitions of each member. The result is empty unless the group is stable and uses this protocol. */
export async function stableAssignments(
  t: Context,
  group: string,
  protocol: Settings['groupProtocol'],
): Promise<number[][]> {
  if (protocol === 'consumer') {
    const { groupState, members } = only(
      (await t.call(ConsumerGroupDescribe, 0, { groupIds: [group] })).groups,
    );
    if (groupState !== 'Stable') return [];
    return members.map(({ assignment }) =>
      assignment.topicPartitions.flatMap(({ partitions }) => partitions),
    );
  }
  const { groupState, members } = only((await t.call(DescribeGroups, 5, { groups: [group] })).groups);
  if (groupState !== 'Stable') return [];
  return members.map(({ memberAssignment }) => {
    // Every version of the assignment starts with the fields of version 0.
    const { assignedPartitions } = decode(ConsumerProtocolAssignment, 0, memberAssignment.subarray(2));
    return assignedPartitions.flatMap(({ partitions }) => partitions);
  });
}
