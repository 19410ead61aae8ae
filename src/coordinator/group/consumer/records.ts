/** The records of a consumer group. Each part of the group has its own key, so a change rewrites only that part. */
import { invariant } from '../../../host/errors.ts';
import { decode } from '../../../protocol/codec/codec.ts';
import type { Reader } from '../../../protocol/codec/reader.ts';
import type { StoredSchema } from '../../../protocol/codec/schema.ts';
import * as stored from '../../../protocol/messages/consumer-group-records.ts';
import type { NewRecord } from '../../../protocol/records/builder.ts';
import { decodeValue, encodeWithPrefix } from '../../runtime/record-codec.ts';

export const CONSUMER = 'consumer';

/**
 * A consumer group is stored as several types of record, which this file calls parts. This interface maps the short
 * name of each part to the value of its Kafka record.
 */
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

export type ConsumerGroupRecord = {
  [P in Part]: {
    readonly kind: 'group';
    readonly groupType: typeof CONSUMER;
    readonly part: P;
    /** `name` is a member id or a regular expression. It is empty for a part that each group has only once. */
    readonly key: { readonly group: string; readonly name: string };
    readonly value: PartValues[P] | null;
  };
}[Part];

/** The union of the fields of all consumer group keys. */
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

export function consumerGroupRecord<P extends Part>(
  group: string,
  part: P,
  name: string,
  value: PartValues[P] | null,
): ConsumerGroupRecord {
  return { kind: 'group', groupType: CONSUMER, part, key: { group, name }, value } as ConsumerGroupRecord;
}

export function encodeConsumerGroupRecord({
  part,
  key: { group, name },
  value,
}: ConsumerGroupRecord): NewRecord {
  const [keySchema, valueSchema] = PART_SCHEMAS[part];
  return {
    key: encodeWithPrefix(keySchema.type, keySchema, 0, {
      groupId: group,
      memberId: name,
      regularExpression: name,
    }),
    value: value && encodeWithPrefix(0, valueSchema, 0, value),
  };
}

export function decodeConsumerGroupRecord(
  keyType: number,
  key: Reader,
  value: Buffer | null,
): ConsumerGroupRecord {
  const part = PART_BY_KEY_TYPE.get(keyType);
  invariant(part !== undefined, 'a group type decodes only its own key types');
  const [keySchema, valueSchema] = PART_SCHEMAS[part];
  const { groupId, memberId, regularExpression } = decode(keySchema, 0, key);
  const fields = decodeValue(valueSchema, value) as PartValues[Part] | null;
  return consumerGroupRecord(groupId, part, memberId ?? regularExpression ?? '', fields);
}
