import type { GroupType } from '../group.ts';
import { ConsumerGroup } from './group.ts';
import { classicMemberProtocol } from './migration/classic-members.ts';
import { consumerFormat, type ConsumerGroupRecord } from './records.ts';

export const consumerGroupType: GroupType<ConsumerGroup, ConsumerGroupRecord> = {
  ...consumerFormat.groupType,
  create: (groupId, groups) => new ConsumerGroup(groupId, groups),
  classicProtocol: classicMemberProtocol,
};
