/**
 * OffsetDelete v0. A partition fails alone if it is unknown, or if a member of the group subscribes to its topic. One
 * without an offset succeeds. A group of anything but consumers must be empty. Unknown partitions come first.
 */
import { subscribedTopics } from '../../coordinator/group/classic/subscriptions.ts';
import type { GroupDecision } from '../../coordinator/group/context.ts';
import type { Group, Groups } from '../../coordinator/group/groups.ts';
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

type Reply = Init<OffsetDeleteResponse>;

/** Consumers whose subscriptions cannot be read may be using any topic. */
function usesTopic(group: Group): (name: string) => boolean {
  if (group.protocolType !== 'consumer') return () => false;
  const topics = group.type === 'consumer' ? group.stored.subscribedTopics() : subscribedTopics(group);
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

function answered(
  { name, partitions }: OffsetDeleteRequestTopic,
  errorCode: number,
): OffsetDeleteResponseTopic {
  return { name, partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })) };
}

function deleteOffsets(groups: Groups, { groupId, topics }: OffsetDeleteRequest): GroupDecision<Reply> {
  const group = groups.get(groupId);
  if (!group) return { reply: { errorCode: ErrorCode.GROUP_ID_NOT_FOUND } };
  if (group.protocolType !== 'consumer' && group.state !== 'Empty')
    return { reply: { errorCode: ErrorCode.NON_EMPTY_GROUP } };

  const { known, unknown } = resolveTopics(topics, groups.context.image);
  const isUsed = usesTopic(group);
  const records = mergeByTopic(known.filter(({ name }) => !isUsed(name)))
    .flatMap(({ name, partitions }) =>
      [...new Set(partitions.map((each) => each.partitionIndex))].map((index) =>
        offsetTombstone(groupId, name, index),
      ),
    )
    .filter(
      ({ key }) =>
        groups.offsets.of(groupId).get(key.topic)?.has(key.partition) || groups.staged.has({ key }),
    );
  const results = known.map((topic) =>
    answered(topic, isUsed(topic.name) ? ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC : ErrorCode.NONE),
  );
  const refused = unknown.map((topic) => answered(topic, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION));
  return {
    records,
    reply: { topics: refused.length > 0 ? mergeByTopic([...refused, ...results]) : results },
  };
}

export const offsetDelete = handler(OffsetDelete, (request, { node }) => {
  if (request.groupId === '') return { errorCode: ErrorCode.INVALID_GROUP_ID };
  return node.groups.run<Reply>(
    request.groupId,
    (groups) => deleteOffsets(groups, request),
    (errorCode) => ({ errorCode }),
  );
});
