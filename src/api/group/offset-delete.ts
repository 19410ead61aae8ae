/**
 * OffsetDelete v0 (KIP-496). A partition gets its own error if it does not exist, or if a member of the group
 * subscribes to its topic. Deleting an offset that does not exist succeeds. If the group's members are neither consumers
 * nor stream threads, the group must be empty. The response lists unknown partitions first.
 */
import type { GroupDecision } from '../../coordinator/group/context.ts';
import type { Group, GroupStore } from '../../coordinator/group/group.ts';
import { offsetTombstone } from '../../coordinator/group/tombstones.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  OffsetDelete,
  type OffsetDeleteRequest,
  type OffsetDeleteRequestTopic,
  type OffsetDeleteResponse,
  type OffsetDeleteResponseTopic,
} from '../../protocol/messages/offset-delete.ts';
import { handler } from '../handler.ts';
import { mergeByTopic } from './store-offsets.ts';

type Response = Init<OffsetDeleteResponse>;

const readsTopics = ({ type, protocolType }: Group): boolean =>
  protocolType === 'consumer' || type === 'streams';

/**
 * Returns a test for whether the group subscribes to a topic. If the consumers' subscriptions cannot be decoded, every
 * topic counts as subscribed.
 */
function subscriptionTest(group: Group): (name: string) => boolean {
  if (!readsTopics(group)) return () => false;
  const topics = group.subscribedTopics();
  return (name) => topics?.has(name) ?? true;
}

function resolveTopics(
  topics: readonly OffsetDeleteRequestTopic[],
  image: MetadataImage,
): Record<'known' | 'unknown', OffsetDeleteRequestTopic[]> {
  const [known, unknown]: [OffsetDeleteRequestTopic[], OffsetDeleteRequestTopic[]] = [[], []];
  for (const { name, partitions } of topics) {
    const topic = image.topic(name);
    const present = partitions.filter(({ partitionIndex }) => topic?.partitions[partitionIndex]);
    const missing = partitions.filter(({ partitionIndex }) => !topic?.partitions[partitionIndex]);
    if (present.length > 0) known.push({ name, partitions: present });
    if (!topic || missing.length > 0) unknown.push({ name, partitions: missing });
  }
  return { known, unknown };
}

function topicResponse(
  { name, partitions }: OffsetDeleteRequestTopic,
  errorCode: number,
): OffsetDeleteResponseTopic {
  return { name, partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })) };
}

function deleteOffsets(
  groups: GroupStore,
  { groupId, topics }: OffsetDeleteRequest,
): GroupDecision<Response> {
  const group = groups.get(groupId);
  if (!group || group.type === 'share') return { reply: { errorCode: ErrorCode.GROUP_ID_NOT_FOUND } };
  if (!readsTopics(group) && group.state !== 'Empty')
    return { reply: { errorCode: ErrorCode.NON_EMPTY_GROUP } };

  const { known, unknown } = resolveTopics(topics, groups.context.image);
  const isSubscribed = subscriptionTest(group);
  const records = mergeByTopic(known.filter(({ name }) => !isSubscribed(name)))
    .flatMap(({ name, partitions }) =>
      [...new Set(partitions.map((each) => each.partitionIndex))].map((index) =>
        offsetTombstone(groupId, name, index),
      ),
    )
    .filter(
      ({ key }) =>
        groups.offsets.forGroup(groupId).get(key.topic)?.has(key.partition) ||
        groups.pendingOffsets.has({ key }),
    );
  const results = known.map((topic) =>
    topicResponse(topic, isSubscribed(topic.name) ? ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC : ErrorCode.NONE),
  );
  const failed = unknown.map((topic) => topicResponse(topic, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION));
  return {
    records,
    reply: { topics: failed.length > 0 ? mergeByTopic([...failed, ...results]) : results },
  };
}

export const offsetDelete = handler(OffsetDelete, (request, { node }) => {
  if (request.groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  return node.groups.run<Response>(
    request.groupId,
    (groups) => deleteOffsets(groups, request),
    (errorCode) => ({ errorCode }),
  );
});
