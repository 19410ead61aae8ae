/**
 * DeleteShareGroupOffsets v0 (KIP-932) deletes an empty share group's state for whole topics. The group then starts them
 * by `share.auto.offset.reset` again. A topic for which the group has no state gets UNKNOWN_TOPIC_OR_PARTITION. The
 * response lists the topics with errors last.
 */
import { deleteGroup, deleteOffsets } from '../../coordinator/group/share/state-changes.ts';
import { DeleteShareGroupOffsets } from '../../protocol/messages/delete-share-group-offsets.ts';
import { isFeatureAvailable } from '../feature-gate.ts';
import { split } from '../guards/guard.ts';
import { handler, type Node } from '../handler.ts';
import {
  changeState,
  DISABLED,
  NO_GROUP_ID,
  SHARE_FEATURE,
  toOutcome,
  UNKNOWN_PARTITION,
} from './support.ts';

const NO_STATE = { ...UNKNOWN_PARTITION, errorMessage: 'There is no offset information to delete.' };

export const deleteShareGroupOffsets = handler(
  DeleteShareGroupOffsets,
  async ({ groupId, topics }, { node }) => {
    if (!isFeatureAvailable(node, SHARE_FEATURE)) return DISABLED;
    if (groupId === '') return NO_GROUP_ID;
    const ids = new Map(topics.map(({ topicName }) => [topicName, node.image.topic(topicName)?.id]));
    try {
      const topicIds = new Set([...ids.values()].filter((id) => id !== undefined));
      const outcomes = await changeState(node, groupId, (context) => deleteOffsets(context, topicIds));
      const responses = [...ids].map(([topicName, topicId]) => {
        const outcome = topicId === undefined ? undefined : outcomes.get(topicId);
        return outcome
          ? { topicName, topicId, ...outcome }
          : { topicName, ...(topicId ? NO_STATE : UNKNOWN_PARTITION) };
      });
      return { responses: split(responses, ({ errorCode }) => errorCode === 0).flat() };
    } catch (error) {
      return toOutcome(error);
    }
  },
);

/** DeleteGroups calls this for a share group, whose state must be deleted first. Returns the error code. */
export function deleteShareGroup(node: Node, groupId: string): Promise<number> {
  return changeState(node, groupId, deleteGroup).catch((error: unknown) => toOutcome(error).errorCode);
}
