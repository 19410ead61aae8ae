/**
 * AlterShareGroupOffsets v0 (KIP-932) sets where an empty share group starts in each partition, and makes it forget what
 * it has delivered there. It creates a group that does not exist. The offset is not checked against the log. Unknown
 * topics come first in the response. If a partition is listed twice, its last offset is used.
 */
import { alterOffsets, type StartOffset } from '../../coordinator/group/share/state-changes.ts';
import type { Outcome } from '../../coordinator/share/persister.ts';
import { AlterShareGroupOffsets } from '../../protocol/messages/alter-share-group-offsets.ts';
import { split } from '../guards/guard.ts';
import { handler } from '../handler.ts';
import { changeState, ensureShareFeature, NO_GROUP_ID, toOutcome, UNKNOWN_PARTITION } from './support.ts';

export const alterShareGroupOffsets = handler(
  AlterShareGroupOffsets,
  async ({ groupId, topics }, { node }) => {
    const refusal = await ensureShareFeature(node);
    if (refusal) return refusal;
    if (groupId === '') return NO_GROUP_ID;
    const [known, unknown] = split(
      topics.map((requested) => ({ ...requested, topic: node.image.topic(requested.topicName) })),
      ({ topic }) => topic !== undefined,
    );
    const wanted = new Map<string, StartOffset>();
    for (const { topicName, topic, partitions } of known)
      for (const { partitionIndex: partition, startOffset } of partitions)
        if (topic?.partitions[partition])
          wanted.set(`${topicName}:${partition}`, { topicId: topic.id, partition, startOffset });

    let outcomes: Outcome[];
    try {
      outcomes = await changeState(node, groupId, (context) => alterOffsets(context, [...wanted.values()]));
    } catch (error) {
      return toOutcome(error);
    }
    // If one partition fails, none counts as initialized, and a member that joins may initialize them all again.
    const outcome = outcomes.find(({ errorCode }) => errorCode) ?? {};
    return {
      responses: [...unknown, ...known].map(({ topicName, topic, partitions }) => ({
        topicName,
        topicId: topic?.id,
        partitions: partitions.map(({ partitionIndex }) => ({
          partitionIndex,
          ...(wanted.has(`${topicName}:${partitionIndex}`) ? outcome : UNKNOWN_PARTITION),
        })),
      })),
    };
  },
);
