import type { GroupType } from '../group.ts';
import { StreamsGroup } from './group.ts';
import { streamsFormat, type StreamsGroupRecord } from './records.ts';

export const streamsGroupType: GroupType<StreamsGroup, StreamsGroupRecord> = {
  ...streamsFormat.groupType,
  create: (groupId, groups) => new StreamsGroup(groupId, groups),
  becomesClassicWhenEmpty: true,
};
