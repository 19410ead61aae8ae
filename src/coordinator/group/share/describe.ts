import type { Init } from '../../../protocol/codec/schema.ts';
import type { DescribedGroup } from '../../../protocol/messages/share-group-describe.ts';
import { toPartitionList, withoutEpochs } from '../modern/assignment.ts';
import { SIMPLE_ASSIGNOR } from './assignor.ts';
import type { ShareGroup } from './group.ts';

/** Deleted topics are left out of the members' assignments. */
export function describeShareGroup({ id, state, stored, groups }: ShareGroup): Init<DescribedGroup> {
  return {
    groupId: id,
    groupState: state,
    groupEpoch: stored.groupEpoch,
    assignmentEpoch: stored.assignmentEpoch,
    assignorName: SIMPLE_ASSIGNOR,
    members: [...stored.members].map(([memberId, member]) => {
      const { memberEpoch, assigned } = stored.currentAssignment(memberId);
      const topicPartitions = toPartitionList(withoutEpochs(assigned)).flatMap((entry) => {
        const topicName = groups.context.image.topicById(entry.topicId)?.name;
        return topicName === undefined ? [] : [{ ...entry, topicName }];
      });
      return { ...member, memberId, memberEpoch, assignment: { topicPartitions } };
    }),
  };
}
