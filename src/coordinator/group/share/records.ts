/** The records of a share group in `__consumer_offsets`. Its progress is elsewhere, in `__share_group_state`. */
import * as stored from '../../../protocol/messages/share-group-records.ts';
import { partFormat, type PartRecord } from '../modern/parts.ts';

export const SHARE = 'share';

export interface PartValues {
  member: stored.ShareGroupMemberMetadataValue;
  epoch: stored.ShareGroupMetadataValue;
  assignmentEpoch: stored.ShareGroupTargetAssignmentMetadataValue;
  target: stored.ShareGroupTargetAssignmentMemberValue;
  current: stored.ShareGroupCurrentMemberAssignmentValue;
  /** The partitions for which the share coordinators have state. */
  partitions: stored.ShareGroupStatePartitionMetadataValue;
}

export type Part = keyof PartValues;
export type ShareGroupRecord = PartRecord<PartValues>;

export const { record: shareGroupRecord, groupType: shareGroupFormat } = partFormat<PartValues>(SHARE, {
  member: [stored.ShareGroupMemberMetadataKey, stored.ShareGroupMemberMetadataValue],
  epoch: [stored.ShareGroupMetadataKey, stored.ShareGroupMetadataValue],
  assignmentEpoch: [
    stored.ShareGroupTargetAssignmentMetadataKey,
    stored.ShareGroupTargetAssignmentMetadataValue,
  ],
  target: [stored.ShareGroupTargetAssignmentMemberKey, stored.ShareGroupTargetAssignmentMemberValue],
  current: [stored.ShareGroupCurrentMemberAssignmentKey, stored.ShareGroupCurrentMemberAssignmentValue],
  partitions: [stored.ShareGroupStatePartitionMetadataKey, stored.ShareGroupStatePartitionMetadataValue],
});
