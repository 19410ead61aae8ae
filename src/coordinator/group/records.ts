/**
 * The records of `__consumer_offsets`.
 *
 *   key:   i16 type, then the key's fields
 *   value: i16 version, then the value's fields; or null, which deletes the key
 */
import { invariant } from '../../host/errors.ts';
import type { Logger } from '../../host/logger.ts';
import { decode } from '../../protocol/codec/codec.ts';
import { Reader } from '../../protocol/codec/reader.ts';
import { MalformedError } from '../../protocol/errors.ts';
import {
  GroupMetadataKey,
  GroupMetadataValue,
  LegacyOffsetCommitKey,
  OffsetCommitKey,
  OffsetCommitValue,
} from '../../protocol/messages/group-records.ts';
import type { NewRecord } from '../../protocol/records/builder.ts';
import { decodeValue, prefixed } from '../runtime/prefixed.ts';
import type { RecordFormat } from '../runtime/state-machine.ts';
import {
  type ConsumerRecord,
  consumerRecord,
  type Part,
  PART_BY_KEY_TYPE,
  PART_SCHEMAS,
  type PartValues,
} from './consumer/records.ts';

export interface OffsetRecord {
  readonly kind: 'offset';
  readonly key: OffsetCommitKey;
  readonly value: OffsetCommitValue | null;
}

export interface ClassicGroupRecord {
  readonly kind: 'classic-group';
  readonly key: GroupMetadataKey;
  readonly value: GroupMetadataValue | null;
}

/** Stands for a record of a group that we cannot read. It is never written. */
export interface SkippedRecord {
  readonly kind: 'skipped';
  /** `id` is the whole stored key. */
  readonly key: { readonly group: string; readonly id: string };
  readonly isTombstone: boolean;
}

export type GroupRecord = OffsetRecord | ClassicGroupRecord | ConsumerRecord | SkippedRecord;

export const NO_EXPIRY = -1n;

const KEY_TYPE_BYTES = 2;
const CLASSIC_GROUP_VERSION = 3;
const OFFSET_VERSION = 4;
/** The only version with room for an expiry time. */
const EXPIRING_OFFSET_VERSION = 1;

function encodeConsumerRecord({ part, key: { group, name }, value }: ConsumerRecord): NewRecord {
  const [keySchema, valueSchema] = PART_SCHEMAS[part];
  return {
    key: prefixed(keySchema.type, keySchema, 0, { groupId: group, memberId: name, regularExpression: name }),
    value: value && prefixed(0, valueSchema, 0, value),
  };
}

function encodeRecord(record: GroupRecord): NewRecord {
  invariant(record.kind !== 'skipped', 'a skipped record is never written');
  if (record.kind === 'consumer') return encodeConsumerRecord(record);
  const { kind, key, value } = record;
  if (kind === 'classic-group') {
    return {
      key: prefixed(GroupMetadataKey.type, GroupMetadataKey, 0, key),
      value: value && prefixed(CLASSIC_GROUP_VERSION, GroupMetadataValue, CLASSIC_GROUP_VERSION, value),
    };
  }
  const version = value?.expireTimestamp === NO_EXPIRY ? OFFSET_VERSION : EXPIRING_OFFSET_VERSION;
  return {
    key: prefixed(OffsetCommitKey.type, OffsetCommitKey, 0, key),
    value: value && prefixed(version, OffsetCommitValue, version, value),
  };
}

/** Every type of key starts as a classic group's does, with the group's id. */
function skippedRecord(key: Buffer, value: Buffer | null): SkippedRecord | undefined {
  try {
    const { group } = decode(GroupMetadataKey, 0, new Reader(key.subarray(KEY_TYPE_BYTES)));
    return { kind: 'skipped', key: { group, id: key.toString('latin1') }, isTombstone: value === null };
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}

function decodeConsumerRecord(part: Part, key: Reader, value: Buffer | null): ConsumerRecord {
  const [keySchema, valueSchema] = PART_SCHEMAS[part];
  const { groupId, memberId, regularExpression } = decode(keySchema, 0, key);
  const fields = decodeValue(valueSchema, value) as PartValues[Part] | null;
  return consumerRecord(groupId, part, memberId ?? regularExpression ?? '', fields);
}

function decodeRecord(keyBytes: Buffer, value: Buffer | null): GroupRecord | undefined {
  const key = new Reader(keyBytes);
  const type = key.int16();
  const part = PART_BY_KEY_TYPE.get(type);
  if (part) return decodeConsumerRecord(part, key, value);
  switch (type) {
    // The legacy key and value have the layout of their successors' version 0.
    case LegacyOffsetCommitKey.type:
    case OffsetCommitKey.type:
      return {
        kind: 'offset',
        key: decode(OffsetCommitKey, 0, key),
        value: decodeValue(OffsetCommitValue, value),
      };
    case GroupMetadataKey.type:
      return {
        kind: 'classic-group',
        key: decode(GroupMetadataKey, 0, key),
        value: decodeValue(GroupMetadataValue, value),
      };
    default:
      return skippedRecord(keyBytes, value);
  }
}

/** One unreadable record costs a warning, and not every group of its partition. */
export function groupRecordFormat(logger: Logger, partition: number): RecordFormat<GroupRecord> {
  return {
    encode: encodeRecord,
    decode({ key, value, offset }) {
      if (key === null) return undefined;
      try {
        return decodeRecord(key, value);
      } catch (error) {
        if (!(error instanceof MalformedError)) throw error;
        logger.warn(
          { partition, offset, reason: error.message },
          'Skipped an unreadable record in __consumer_offsets',
        );
        return skippedRecord(key, value);
      }
    },
  };
}
