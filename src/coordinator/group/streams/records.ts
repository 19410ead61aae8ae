/** The records of a Streams group in `__consumer_offsets`, which have the key types 17 and 19 to 23. */
import * as stored from '../../../protocol/messages/streams-group-records.ts';
import { type PartitionEpochs, readPartitionEpochs, writePartitionEpochs } from '../modern/assignment.ts';
import type { CurrentAssignment } from '../modern/member.ts';
import { partFormat, type PartRecord, type PartSchemas } from '../modern/parts.ts';
import { joinRoles, splitRoles, type TaskLists } from './tasks.ts';

export const STREAMS = 'streams';

/** Maps the short name of each part of a Streams group to the value of its Kafka record. */
export interface PartValues {
  epoch: stored.StreamsGroupMetadataValue;
  member: stored.StreamsGroupMemberMetadataValue;
  assignmentEpoch: stored.StreamsGroupTargetAssignmentMetadataValue;
  target: stored.StreamsGroupTargetAssignmentMemberValue;
  current: stored.StreamsGroupCurrentMemberAssignmentValue;
  topology: stored.StreamsGroupTopologyValue;
}

export type Part = keyof PartValues;
export type StreamsGroupRecord = PartRecord<PartValues>;

/** A member's metadata. Its client tags are sorted by key. */
export type StreamsGroupMember = Readonly<PartValues['member']>;

export const PART_SCHEMAS: PartSchemas<PartValues> = {
  epoch: [stored.StreamsGroupMetadataKey, stored.StreamsGroupMetadataValue],
  member: [stored.StreamsGroupMemberMetadataKey, stored.StreamsGroupMemberMetadataValue],
  assignmentEpoch: [
    stored.StreamsGroupTargetAssignmentMetadataKey,
    stored.StreamsGroupTargetAssignmentMetadataValue,
  ],
  target: [stored.StreamsGroupTargetAssignmentMemberKey, stored.StreamsGroupTargetAssignmentMemberValue],
  current: [stored.StreamsGroupCurrentMemberAssignmentKey, stored.StreamsGroupCurrentMemberAssignmentValue],
  topology: [stored.StreamsGroupTopologyKey, stored.StreamsGroupTopologyValue],
};

export const streamsFormat = partFormat<PartValues>(STREAMS, PART_SCHEMAS);

/** A Streams group numbers its members' states from 1, and `MemberState` numbers the same states from 0. */
const FIRST_STORED_STATE = 1;

type StoredTasks = stored.StreamsGroupCurrentMemberAssignmentValueTaskIds;

export function readCurrentAssignment(value: PartValues['current']): CurrentAssignment {
  const { memberEpoch, previousMemberEpoch } = value;
  const pending = joinRoles({
    activeTasks: value.activeTasksPendingRevocation,
    standbyTasks: value.standbyTasksPendingRevocation,
    warmupTasks: value.warmupTasksPendingRevocation,
  });
  return {
    memberEpoch,
    previousMemberEpoch,
    state: value.state - FIRST_STORED_STATE,
    assigned: readPartitionEpochs(joinRoles(value), memberEpoch),
    pendingRevocation: readPartitionEpochs(pending, memberEpoch),
  };
}

/** Only active tasks commit offsets, so only they store their assignment epochs. */
function writeTasks(tasks: PartitionEpochs): TaskLists<StoredTasks> {
  const { activeTasks, standbyTasks, warmupTasks } = splitRoles(writePartitionEpochs(tasks));
  const withoutEpochs = (entry: StoredTasks): StoredTasks => ({ ...entry, assignmentEpochs: [] });
  return {
    activeTasks,
    standbyTasks: standbyTasks.map(withoutEpochs),
    warmupTasks: warmupTasks.map(withoutEpochs),
  };
}

export function writeCurrentAssignment(current: CurrentAssignment): PartValues['current'] {
  const pending = writeTasks(current.pendingRevocation);
  return {
    memberEpoch: current.memberEpoch,
    previousMemberEpoch: current.previousMemberEpoch,
    state: current.state + FIRST_STORED_STATE,
    ...writeTasks(current.assigned),
    activeTasksPendingRevocation: pending.activeTasks,
    standbyTasksPendingRevocation: pending.standbyTasks,
    warmupTasksPendingRevocation: pending.warmupTasks,
  };
}
