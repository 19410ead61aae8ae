import * as stored from '../../../protocol/messages/consumer-group-records.ts';
import { partFormat, type PartRecord, type PartSchemas } from '../modern/parts.ts';

export const CONSUMER = 'consumer';

/** Maps the short name of each part of a consumer group to the value of its Kafka record. */
export interface PartValues {
  epoch: stored.ConsumerGroupMetadataValue;
  /** Kafka 4.0 stored the subscribed topics here. The metadata hash replaced this record, so Ottla only deletes it. */
  topics: stored.ConsumerGroupPartitionMetadataValue;
  assignmentEpoch: stored.ConsumerGroupTargetAssignmentMetadataValue;
  member: stored.ConsumerGroupMemberMetadataValue;
  target: stored.ConsumerGroupTargetAssignmentMemberValue;
  current: stored.ConsumerGroupCurrentMemberAssignmentValue;
  pattern: stored.ConsumerGroupRegularExpressionValue;
}

export type Part = keyof PartValues;

export type ConsumerGroupRecord = PartRecord<PartValues>;

export const PART_SCHEMAS: PartSchemas<PartValues> = {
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

export const consumerFormat = partFormat<PartValues>(CONSUMER, PART_SCHEMAS);
