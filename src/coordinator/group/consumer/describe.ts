import type { MetadataImage } from '../../../metadata/image.ts';
import type { Init } from '../../../protocol/codec/schema.ts';
import type { DescribedGroup, Member } from '../../../protocol/messages/consumer-group-describe.ts';
import type { GroupContext } from '../context.ts';
import { type Assignment, withoutEpochs } from '../modern/assignment.ts';
import { preferredAssignor } from './assignors/index.ts';
import type { ConsumerGroupState } from './state.ts';

const MemberType = { CLASSIC: 0, CONSUMER: 1 } as const;

/** Concatenates the assignments within each topic, and adds the topics' names. Deleted topics are left out. */
function describeAssignments(image: MetadataImage, ...assignments: Assignment[]): Init<Member['assignment']> {
  const topicIds = new Set(assignments.flatMap((assignment) => [...assignment.keys()]));
  return {
    topicPartitions: [...topicIds].flatMap((topicId) => {
      const topicName = image.topicById(topicId)?.name;
      const partitions = assignments.flatMap((assignment) => assignment.get(topicId) ?? []);
      return topicName === undefined ? [] : [{ topicId, topicName, partitions }];
    }),
  };
}

/** In the description, a member's assignment includes the partitions that the member has not revoked yet. */
export function describeConsumerGroup(
  group: ConsumerGroupState,
  { image, settings }: GroupContext,
): Init<DescribedGroup> {
  return {
    groupId: group.id,
    groupState: group.state,
    groupEpoch: group.groupEpoch,
    assignmentEpoch: group.assignmentEpoch,
    assignorName: preferredAssignor(group, settings.assignors).name,
    members: [...group.members].map(([memberId, member]) => {
      const { memberEpoch, assigned, pendingRevocation } = group.currentAssignment(memberId);
      return {
        memberId,
        instanceId: member.instanceId,
        rackId: member.rackId,
        memberEpoch,
        clientId: member.clientId,
        clientHost: member.clientHost,
        subscribedTopicNames: member.subscribedTopicNames,
        subscribedTopicRegex: member.subscribedTopicRegex,
        assignment: describeAssignments(image, withoutEpochs(assigned), withoutEpochs(pendingRevocation)),
        targetAssignment: describeAssignments(image, group.targetAssignment(memberId)),
        memberType: member.classicMemberMetadata ? MemberType.CLASSIC : MemberType.CONSUMER,
      };
    }),
  };
}
