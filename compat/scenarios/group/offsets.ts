/** Offsets committed and fetched from outside a group. */
import type { Init } from '../../../src/protocol/codec/schema.ts';
import {
  OffsetCommit,
  type OffsetCommitRequestPartition,
} from '../../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch, type OffsetFetchResponseTopic } from '../../../src/protocol/messages/offset-fetch.ts';
import { assert } from '../../harness/assert.ts';
import type { Context, Topic } from '../../harness/context.ts';

export type Commits = Init<OffsetCommitRequestPartition>[];

export const UNKNOWN_ID = 'b3R0bGEtdW5rbm93bi1pZA';

/**
 * Commits as an admin tool does, without being a member. Returns each partition's error code, in the order of the
 * response.
 */
export async function commit(
  t: Context,
  groupId: string,
  topics: [Topic, Commits][],
  version = 9,
): Promise<number[]> {
  const request = {
    groupId,
    topics: topics.map(([{ name, id }, partitions]) => ({ name, topicId: id, partitions })),
  };
  const reply = await t.call(OffsetCommit, version, request);
  return reply.topics.flatMap(({ partitions }) => partitions.map(({ errorCode }) => errorCode));
}

export async function fetch(
  t: Context,
  groupId: string,
  wanted: [Topic, number[]][] | null,
  version = 9,
): Promise<OffsetFetchResponseTopic['partitions']> {
  const topics =
    wanted?.map(([{ name, id }, partitionIndexes]) => ({ name, topicId: id, partitionIndexes })) ?? null;
  const request = { groupId, topics, groups: [{ groupId, topics }], requireStable: true };
  const reply = await t.call(OffsetFetch, version, request);
  const group = version >= 8 ? reply.groups[0]! : reply;
  assert.equal(group.errorCode, 0);
  return group.topics.flatMap(({ partitions }) => partitions);
}

export async function offsets(...args: Parameters<typeof fetch>): Promise<bigint[]> {
  return (await fetch(...args)).map(({ committedOffset }) => committedOffset);
}
