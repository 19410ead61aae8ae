/**
 * OffsetDelete v0. A partition fails alone if it is unknown, or if a member of the group subscribes to its topic. One
 * without an offset succeeds. A group of anything but consumers must be empty. Unknown partitions come first.
 */
import { subscribedTopics } from '../../coordinator/group/classic/subscriptions.ts';
import type { GroupDecision } from '../../coordinator/group/context.ts';
import type { Group, Groups } from '../../coordinator/group/groups.ts';
import type { OffsetRecord } from '../../coordinator/group/records.ts';
import { offsetTombstone } from '../../coordinator/group/tombstones.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  OffsetDelete,
  type OffsetDeleteRequest,
  type OffsetDeleteResponse,
  type OffsetDeleteResponsePartition,
} from '../../protocol/messages/offset-delete.ts';
import { handler } from '../handler.ts';

type Reply = Init<OffsetDeleteResponse>;

/** Consumers whose subscriptions cannot be read may be using any topic. */
function usesTopic(group: Group): (name: string) => boolean {
  if (group.protocolType !== 'consumer') return () => false;
  const topics = group.type === 'consumer' ? group.stored.subscribedTopics() : subscribedTopics(group);
  return (name) => topics?.has(name) ?? true;
}

function deleteOffsets(groups: Groups, { groupId, topics }: OffsetDeleteRequest): GroupDecision<Reply> {
  const group = groups.get(groupId);
  if (!group) return { reply: { errorCode: ErrorCode.GROUP_ID_NOT_FOUND } };
  if (group.protocolType !== 'consumer' && group.state !== 'Empty')
    return { reply: { errorCode: ErrorCode.NON_EMPTY_GROUP } };

  const { image } = groups.context;
  const isUsed = usesTopic(group);
  const results = new Map<string, OffsetDeleteResponsePartition[]>();
  const resultsOf = (name: string): OffsetDeleteResponsePartition[] =>
    results.get(name) ?? results.set(name, []).get(name) ?? [];
  const known = topics.flatMap(({ name, partitions }) => {
    const topic = image.topic(name);
    if (!topic) resultsOf(name);
    return partitions.flatMap(({ partitionIndex }) => {
      if (topic?.partitions[partitionIndex]) return [offsetTombstone(groupId, name, partitionIndex)];
      resultsOf(name).push({ partitionIndex, errorCode: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION });
      return [];
    });
  });

  const records = new Map<string, OffsetRecord>();
  for (const tombstone of known) {
    const { topic, partition } = tombstone.key;
    const errorCode = isUsed(topic) ? ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC : ErrorCode.NONE;
    resultsOf(topic).push({ partitionIndex: partition, errorCode });
    const isStored = groups.offsets.of(groupId).get(topic)?.has(partition) || groups.staged.has(tombstone);
    if (errorCode === ErrorCode.NONE && isStored) records.set(`${partition} ${topic}`, tombstone);
  }
  return {
    records: [...records.values()],
    reply: { topics: [...results].map(([name, partitions]) => ({ name, partitions })) },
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
