import type { GroupType } from '../group.ts';
import { ShareGroup } from './group.ts';
import { shareGroupFormat, type ShareGroupRecord } from './records.ts';

export const shareGroupType: GroupType<ShareGroup, ShareGroupRecord> = {
  ...shareGroupFormat,
  create: (groupId, groups) => new ShareGroup(groupId, groups),
};
