/** The records of a consumer group. Each part of the group has a key of its own, so that a change rewrites little. */
import type { StoredSchema } from '../../../protocol/codec/schema.ts';
import * as stored from '../../../protocol/messages/consumer-group-records.ts';

export interface PartValues {
  epoch: stored.ConsumerGroupMetadataValue;
  /** Kafka 4.0 listed the subscribed topics here. The hash in `epoch` took its place, so it is only ever deleted. */
  topics: stored.ConsumerGroupPartitionMetadataValue;
  assignmentEpoch: stored.ConsumerGroupTargetAssignmentMetadataValue;
  member: stored.ConsumerGroupMemberMetadataValue;
  target: stored.ConsumerGroupTargetAssignmentMemberValue;
  current: stored.ConsumerGroupCurrentMemberAssignmentValue;
  pattern: stored.ConsumerGroupRegularExpressionValue;
}

export type Part = keyof PartValues;

export type ConsumerRecord = {
  [P in Part]: {
    readonly kind: 'consumer';
    readonly part: P;
    /** `name` is a member's id or a pattern's text. It is empty for a part that the group has once. */
    readonly key: { readonly group: string; readonly name: string };
    readonly value: PartValues[P] | null;
  };
}[Part];

/** Each of Kafka's keys has some of these fields. */
export interface KeyFields {
  groupId: string;
  memberId?: string;
  regularExpression?: string;
}

export const PART_SCHEMAS: Record<Part, readonly [StoredSchema<KeyFields>, StoredSchema<object>]> = {
  epoch: [stored.ConsumerGroupMetadataKey, stored.ConsumerGroupMetadataValue],
  topics: [stored.ConsumerGroupPartitionMetadataKey, stored.ConsumerGroupPartitionMetadataValue],
  assignmentEpoch: [
    stored.ConsumerGroupTargetAssignmentMetadataKey,
    stored.ConsumerGroupTargetAssignmentMetadataValue,
  ],
  member: [stored.ConsumerGroupMemberMetadataKey, stored.ConsumerGroupMemberMetadataValue],
  target: [stored.ConsumerGroupTargetAssignmentMemberKey, stored.ConsumerGroupTargetAssignmentMemberValue],
  current: [stored.ConsumerGroupCurrentMemberAssignmentKey, stored.ConsumerGroupCurrentMemberAssignmentValue],
  pattern: [stored.ConsumerGroupRegularExpressionKey, stored.ConsumerGroupRegularExpressionValue],
};

export const PART_BY_KEY_TYPE: ReadonlyMap<number, Part> = new Map(
  Object.entries(PART_SCHEMAS).map(([part, [key]]) => [key.type, part as Part]),
);

export function consumerRecord<P extends Part>(
  group: string,
  part: P,
  name: string,
  value: PartValues[P] | null,
): ConsumerRecord {
  return { kind: 'consumer', part, key: { group, name }, value } as ConsumerRecord;
}
