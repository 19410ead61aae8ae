/**
 * OffsetFetch v1-10. A partition without a committed offset gets offset -1 and no error, even if its group or its topic
 * does not exist.
 *
 * v1 repeats a group's error on each partition. From v2 a null topic list asks for all the group's offsets. v5 adds
 * leader epochs. From v7, with `requireStable`, a partition that has a pending offset in an open transaction gets
 * UNSTABLE_OFFSET_COMMIT (KIP-447). v8 takes several groups. From v9 a member of a consumer group must give its exact
 * member epoch. v10 names topics by id, and the response lists unknown ids last with UNKNOWN_TOPIC_ID.
 */
import type { Groups } from '../../coordinator/group/groups.ts';
import { matchesTopicId, type CommittedOffset, type GroupOffsets } from '../../coordinator/group/offsets.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  OffsetFetch,
  type OffsetFetchRequestGroup,
  type OffsetFetchRequestTopics,
  type OffsetFetchResponseGroup,
  type OffsetFetchResponsePartitions,
  type OffsetFetchResponseTopics,
} from '../../protocol/messages/offset-fetch.ts';
import { ZERO_UUID } from '../../protocol/uuid.ts';
import { accessFor } from '../access.ts';
import { type Context, handler } from '../handler.ts';
import { memoizeByKey } from '../memoize.ts';

function partitionResponse(
  partitionIndex: number,
  committed: CommittedOffset | undefined,
  errorCode: number = ErrorCode.NONE,
): OffsetFetchResponsePartitions {
  return {
    partitionIndex,
    committedOffset: committed?.offset ?? -1n,
    committedLeaderEpoch: committed?.leaderEpoch ?? -1,
    metadata: committed?.metadata ?? '',
    errorCode,
  };
}

function topicErrorResponse(topic: OffsetFetchRequestTopics, errorCode: number): OffsetFetchResponseTopics {
  const partitions = topic.partitionIndexes.map((index) => partitionResponse(index, undefined, errorCode));
  return { name: topic.name, topicId: topic.topicId, partitions };
}

function fetchAllOffsets(offsets: GroupOffsets, context: Context): OffsetFetchResponseTopics[] {
  const { node, version } = context;
  const access = accessFor(context);
  return [...offsets]
    .filter(([name]) => !access || access.isAllowed('DESCRIBE', 'TOPIC', name))
    .map(([name, partitions]) => ({
      name,
      topicId: node.image.topic(name)?.id ?? ZERO_UUID,
      partitions: [...partitions]
        .filter(([, committed]) => matchesTopicId(committed, node.image.topic(name)?.id ?? ZERO_UUID))
        .sort(([a], [b]) => a - b)
        .map(([index, committed]) => partitionResponse(index, committed)),
    }))
    .filter(({ topicId }) => version < 10 || topicId !== ZERO_UUID);
}

function fetchOffsets(
  offsets: GroupOffsets,
  topics: readonly OffsetFetchRequestTopics[],
  context: Context,
): OffsetFetchResponseTopics[] {
  const { node, version } = context;
  const access = accessFor(context);
  const known = [];
  const failed = [];
  for (const topic of topics) {
    const { topicId, partitionIndexes } = topic;
    const name = version >= 10 ? node.image.topicById(topicId)?.name : topic.name;
    if (name === undefined) {
      failed.push(topicErrorResponse(topic, ErrorCode.UNKNOWN_TOPIC_ID));
      continue;
    }
    if (access && !access.authorize('DESCRIBE', 'TOPIC', name)) {
      failed.push(topicErrorResponse(topic, ErrorCode.TOPIC_AUTHORIZATION_FAILED));
      continue;
    }
    // The topic id is compared, because the group may still have offsets for a deleted topic of the same name. That
    // happens if their tombstones could not be written.
    const currentId = node.image.topic(name)?.id ?? ZERO_UUID;
    const partitions = partitionIndexes.map((index) => {
      const committed = offsets.get(name)?.get(index);
      return partitionResponse(
        index,
        committed && matchesTopicId(committed, currentId) ? committed : undefined,
      );
    });
    known.push({ name, topicId, partitions });
  }
  return [...known, ...failed];
}

function failUnstableOffsets(
  topic: OffsetFetchResponseTopics,
  group: string,
  groups: Groups,
): OffsetFetchResponseTopics {
  const partitions = topic.partitions.map((reply) =>
    !reply.errorCode &&
    groups.pendingOffsets.has({ key: { group, topic: topic.name, partition: reply.partitionIndex } })
      ? partitionResponse(reply.partitionIndex, undefined, ErrorCode.UNSTABLE_OFFSET_COMMIT)
      : reply,
  );
  return { ...topic, partitions };
}

async function fetchGroup(
  { groupId, memberId, memberEpoch, topics }: OffsetFetchRequestGroup,
  requireStable: boolean,
  once: ReturnType<typeof memoizeByKey<OffsetFetchResponseTopics[]>>,
  context: Context,
): Promise<OffsetFetchResponseGroup> {
  function groupErrorResponse(errorCode: number): OffsetFetchResponseGroup {
    const repeatedOn = context.version < 2 && topics ? topics : [];
    return { groupId, topics: repeatedOn.map((topic) => topicErrorResponse(topic, errorCode)), errorCode };
  }
  if (accessFor(context)?.authorize('DESCRIBE', 'GROUP', groupId) === false)
    return groupErrorResponse(ErrorCode.GROUP_AUTHORIZATION_FAILED);
  return context.node.groups.run<OffsetFetchResponseGroup>(
    groupId,
    (groups) => {
      const errorCode = groups.get(groupId)?.validateOffsetFetch(memberId, memberEpoch) ?? ErrorCode.NONE;
      if (errorCode !== ErrorCode.NONE) return { reply: { groupId, topics: [], errorCode } };
      const offsets = groups.offsets.forGroup(groupId);
      const checkStable = (found: OffsetFetchResponseTopics[]): OffsetFetchResponseTopics[] =>
        requireStable ? found.map((topic) => failUnstableOffsets(topic, groupId, groups)) : found;
      const fetched = topics
        ? checkStable(fetchOffsets(offsets, topics, context))
        : once(groupId, () => checkStable(fetchAllOffsets(offsets, context)));
      return { reply: { groupId, topics: fetched, errorCode } };
    },
    groupErrorResponse,
  );
}

export const offsetFetch = handler(OffsetFetch, async (request, context) => {
  const { requireStable } = request;
  const once = memoizeByKey<OffsetFetchResponseTopics[]>();
  if (context.version >= 8) {
    const groups = request.groups.map((group) => fetchGroup(group, requireStable, once, context));
    return { groups: await Promise.all(groups) };
  }
  const topics = request.topics?.map((topic) => ({ ...topic, topicId: ZERO_UUID })) ?? null;
  return fetchGroup(
    { groupId: request.groupId, memberId: null, memberEpoch: -1, topics },
    requireStable,
    once,
    context,
  );
});
