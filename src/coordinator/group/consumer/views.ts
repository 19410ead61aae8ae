import type { Init } from '../../../protocol/codec/schema.ts';
import type { DescribedGroup, Member } from '../../../protocol/messages/consumer-group-describe.ts';
import type { GroupContext } from '../context.ts';
import { preferredAssignor } from './assignors/index.ts';
import { type Assignment, assignmentOf } from './partitions.ts';
import type { StoredGroup } from './stored.ts';

const MemberType = { CLASSIC: 0, CONSUMER: 1 } as const;

/** A member's assignment includes what it has yet to give up. Deleted topics are left out. */
export function description(group: StoredGroup, { image, settings }: GroupContext): Init<DescribedGroup> {
  const named = (assignment: Assignment): Init<Member['assignment']> => ({
    topicPartitions: [...assignment].flatMap(([topicId, partitions]) => {
      const topicName = image.topicById(topicId)?.name;
      return topicName === undefined ? [] : [{ topicId, topicName, partitions }];
    }),
  });
  return {
    groupId: group.id,
    groupState: group.state,
    groupEpoch: group.epoch,
    assignmentEpoch: group.assignmentEpoch,
    assignorName: preferredAssignor(group, settings.assignors).name,
    members: [...group.members].map(([memberId, member]) => {
      const { epoch, assigned, revoking } = group.progressOf(memberId);
      return {
        memberId,
        instanceId: member.instanceId,
        rackId: member.rackId,
        memberEpoch: epoch,
        clientId: member.clientId,
        clientHost: member.clientHost,
        subscribedTopicNames: member.subscribedTopicNames,
        subscribedTopicRegex: member.subscribedTopicRegex,
        assignment: named(assignmentOf(assigned, revoking)),
        targetAssignment: named(group.targetOf(memberId)),
        memberType: member.classicMemberMetadata ? MemberType.CLASSIC : MemberType.CONSUMER,
      };
    }),
  };
}
