import type { MetadataImage } from '../../../metadata/image.ts';
import type { Init } from '../../../protocol/codec/schema.ts';
import type { DescribedGroup, Member } from '../../../protocol/messages/consumer-group-describe.ts';
import type { GroupContext } from '../context.ts';
import { preferredAssignor } from './assignors/index.ts';
import { type Assignment, assignmentOf } from './partitions.ts';
import type { StoredGroup } from './stored.ts';

const MemberType = { CLASSIC: 0, CONSUMER: 1 } as const;

/** Lists the assignments one after the other within each topic. Deleted topics are left out. */
function named(image: MetadataImage, ...assignments: Assignment[]): Init<Member['assignment']> {
  const topicIds = new Set(assignments.flatMap((assignment) => [...assignment.keys()]));
  return {
    topicPartitions: [...topicIds].flatMap((topicId) => {
      const topicName = image.topicById(topicId)?.name;
      const partitions = assignments.flatMap((assignment) => assignment.get(topicId) ?? []);
      return topicName === undefined ? [] : [{ topicId, topicName, partitions }];
    }),
  };
}

/** A member's assignment includes what it has yet to give up. */
export function description(group: StoredGroup, { image, settings }: GroupContext): Init<DescribedGroup> {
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
        assignment: named(image, assignmentOf(assigned), assignmentOf(revoking)),
        targetAssignment: named(image, group.targetOf(memberId)),
        memberType: member.classicMemberMetadata ? MemberType.CLASSIC : MemberType.CONSUMER,
      };
    }),
  };
}
