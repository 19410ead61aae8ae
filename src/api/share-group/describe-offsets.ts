/**
 * DescribeShareGroupOffsets v0-1 (KIP-932). A null list of topics asks for all the partitions that the group has state
 * for, and only the group's coordinator can answer that. A partition without state has the start offset -1 and no error,
 * even if its topic or the group does not exist.
 *
 * v1 adds the lag (KIP-1226): the offsets from the start offset to the high watermark that are neither accepted nor
 * archived.
 */
import { findShareGroup } from '../../coordinator/group/share/group.ts';
import { decide } from '../../coordinator/group/share/state-changes.ts';
import type { Outcome, StateSummary } from '../../coordinator/share/persister.ts';
import type { Topic } from '../../metadata/image.ts';
import { ignoreUnreachable } from '../../network/channel.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  DescribeShareGroupOffsets,
  type DescribeShareGroupOffsetsRequestGroup as RequestGroup,
  type DescribeShareGroupOffsetsRequestTopic as RequestTopic,
  type DescribeShareGroupOffsetsResponseGroup,
  type DescribeShareGroupOffsetsResponsePartition,
  type DescribeShareGroupOffsetsResponseTopic,
} from '../../protocol/messages/describe-share-group-offsets.ts';
import { ListOffsets, type ListOffsetsPartitionResponse } from '../../protocol/messages/list-offsets.ts';
import { SHARE_STATE_TOPIC } from '../../protocol/topic-name.ts';
import { isFeatureAvailable } from '../feature-gate.ts';
import { handler, type Node } from '../handler.ts';
import { memoizeByKey } from '../memoize.ts';
import { DISABLED, SHARE_FEATURE, toOutcome } from './support.ts';

type GroupResult = Init<DescribeShareGroupOffsetsResponseGroup>;
type TopicResult = Init<DescribeShareGroupOffsetsResponseTopic>;
type PartitionResult = Init<DescribeShareGroupOffsetsResponsePartition>;

const LATEST_TIMESTAMP = -1;
const CONSUMER_REPLICA_ID = -1;

/** Asks each leader once. A partition whose leader cannot be reached has no entry. */
async function listEndOffsets(
  { channelTo }: Node,
  { name, partitions }: Topic,
  indexes: readonly number[],
): Promise<Map<number, ListOffsetsPartitionResponse>> {
  const leaders = new Set(indexes.map((index) => partitions[index]!.leader));
  const responses = [...leaders].map(async (leader) => {
    const led = indexes
      .filter((index) => partitions[index]!.leader === leader)
      .map((partitionIndex) => ({ partitionIndex, timestamp: LATEST_TIMESTAMP }));
    const request = { replicaId: CONSUMER_REPLICA_ID, topics: [{ name, partitions: led }] };
    return (
      (await channelTo(leader)?.call(ListOffsets, request).catch(ignoreUnreachable))?.topics[0]?.partitions ??
      []
    );
  });
  return new Map((await Promise.all(responses)).flat().map((result) => [result.partitionIndex, result]));
}

const hasLag = ({ errorCode, startOffset, deliveryCompleteCount }: Outcome & StateSummary): boolean =>
  errorCode === ErrorCode.NONE && startOffset !== -1n && deliveryCompleteCount !== -1;

function partitionResult(
  summary: (Outcome & StateSummary) | undefined,
  end: ListOffsetsPartitionResponse | undefined,
): PartitionResult {
  if (!summary || summary.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) return { startOffset: -1 };
  const { errorCode, errorMessage, startOffset, leaderEpoch, deliveryCompleteCount } = summary;
  if (!hasLag(summary)) return { errorCode, errorMessage, startOffset, leaderEpoch };
  if (!end || end.errorCode) {
    const problem = "The partition's leader did not give its end offset; ask again.";
    return {
      startOffset: -1,
      errorCode: end?.errorCode ?? ErrorCode.LEADER_NOT_AVAILABLE,
      errorMessage: problem,
    };
  }
  const lag = BigInt.asIntN(64, end.offset - startOffset - BigInt(deliveryCompleteCount));
  return { startOffset, leaderEpoch, lag };
}

async function describeTopic(
  node: Node,
  groupId: string,
  { topicName, partitions }: RequestTopic,
): Promise<TopicResult> {
  const topic = node.image.topic(topicName);
  if (!topic)
    return {
      topicName,
      partitions: partitions.map((partitionIndex) => ({ partitionIndex, startOffset: -1 })),
    };
  const persister = await node.shares.persister();
  // Without the coordinators' topic there is no state, and a description must not create that topic.
  const known = node.image.topic(SHARE_STATE_TOPIC)
    ? [...new Set(partitions)].filter((i) => topic.partitions[i])
    : [];
  const reads = known.map(
    async (partition) =>
      [partition, await persister.readSummary({ groupId, topicId: topic.id, partition })] as const,
  );
  const summaries = new Map(await Promise.all(reads));
  const ends = await listEndOffsets(
    node,
    topic,
    known.filter((index) => hasLag(summaries.get(index)!)),
  );
  return {
    topicName,
    topicId: topic.id,
    partitions: partitions.map((index) => ({
      partitionIndex: index,
      ...partitionResult(summaries.get(index), ends.get(index)),
    })),
  };
}

function initializedTopics({ groups, image }: Node, groupId: string): Promise<RequestTopic[]> {
  return decide({ groups, groupId }, (machine) => {
    const initialized = findShareGroup(machine, groupId)?.stored.statePartitions.initialized ?? [];
    const reply = [...initialized].flatMap(([topicId, partitions]) => {
      const topicName = image.topicById(topicId)?.name;
      return topicName === undefined ? [] : [{ topicName, partitions: [...partitions] }];
    });
    return { reply };
  });
}

/** Unknown topics come last in the result, as in Kafka. */
export async function describeShareOffsets(
  node: Node,
  { groupId, topics }: RequestGroup,
): Promise<GroupResult> {
  if (!isFeatureAvailable(node, SHARE_FEATURE)) return { groupId, ...DISABLED };
  try {
    const wanted = topics ?? (await initializedTopics(node, groupId));
    const isKnown = ({ topicName }: RequestTopic): boolean => node.image.topic(topicName) !== undefined;
    const known = wanted.filter(isKnown);
    if (groupId === '' && known.length > 0)
      return { groupId, errorCode: ErrorCode.UNKNOWN_SERVER_ERROR, errorMessage: 'The group id is empty.' };
    const ordered = [...known, ...wanted.filter((topic) => !isKnown(topic))];
    return {
      groupId,
      topics: await Promise.all(ordered.map((topic) => describeTopic(node, groupId, topic))),
    };
  } catch (error) {
    return { groupId, ...toOutcome(error) };
  }
}

export const describeShareGroupOffsets = handler(DescribeShareGroupOffsets, async ({ groups }, { node }) => {
  const once = memoizeByKey<Promise<GroupResult>>();
  const results = groups.map((group) =>
    group.topics
      ? describeShareOffsets(node, group)
      : once(group.groupId, () => describeShareOffsets(node, group)),
  );
  return { groups: await Promise.all(results) };
});
