import type { GroupType } from '../group.ts';
import { ConsumerGroup } from './group.ts';
import { classicMemberProtocol } from './migration/classic-members.ts';
import {
  CONSUMER,
  type ConsumerGroupRecord,
  decodeConsumerGroupRecord,
  encodeConsumerGroupRecord,
  PART_BY_KEY_TYPE,
} from './records.ts';

export const consumerGroupType: GroupType<ConsumerGroup, ConsumerGroupRecord> = {
  name: CONSUMER,
  keyTypes: [...PART_BY_KEY_TYPE.keys()],
  decodeRecord: decodeConsumerGroupRecord,
  encodeRecord: encodeConsumerGroupRecord,
  isGroupTombstone: ({ part, value }) => part === 'epoch' && value === null,
  create: (groupId, groups) => new ConsumerGroup(groupId, groups),
  classicProtocol: classicMemberProtocol,
};
