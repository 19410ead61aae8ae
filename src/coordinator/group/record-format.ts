/**
 * Encodes and decodes the records of `__consumer_offsets`. This matches Kafka's `GroupCoordinatorRecordSerde`.
 *
 *   key:   i16 type, then the key's fields
 *   value: i16 version, then the value's fields; or null for a tombstone
 */
import { invariant } from '../../host/errors.ts';
import type { Logger } from '../../host/logger.ts';
import { decode } from '../../protocol/codec/codec.ts';
import { Reader } from '../../protocol/codec/reader.ts';
import { MalformedError } from '../../protocol/errors.ts';
import {
  GroupMetadataKey,
  LegacyOffsetCommitKey,
  OffsetCommitKey,
  OffsetCommitValue,
} from '../../protocol/messages/group-records.ts';
import type { NewRecord } from '../../protocol/records/builder.ts';
import { decodeValue, encodeWithPrefix } from '../runtime/record-codec.ts';
import type { RecordFormat } from '../runtime/state-machine.ts';
import { groupTypeByKeyType, groupTypeByName } from './group-types.ts';
import { type GroupRecord, NO_EXPIRY, type SkippedRecord } from './record-types.ts';

const KEY_TYPE_BYTES = 2;
const OFFSET_VERSION = 4;
/** Version 1 is the only version of `OffsetCommitValue` that has an expire timestamp. */
const EXPIRING_OFFSET_VERSION = 1;

function encodeRecord(record: GroupRecord): NewRecord {
  invariant(record.kind !== 'skipped', 'a skipped record is never written');
  if (record.kind === 'group') return groupTypeByName(record.groupType).encodeRecord(record);
  const { key, value } = record;
  const version = value?.expireTimestamp === NO_EXPIRY ? OFFSET_VERSION : EXPIRING_OFFSET_VERSION;
  return {
    key: encodeWithPrefix(OffsetCommitKey.type, OffsetCommitKey, 0, key),
    value: value && encodeWithPrefix(version, OffsetCommitValue, version, value),
  };
}

/** Reads only the group id, which is the first field of every type of key. Returns undefined if that fails too. */
function decodeAsSkipped(key: Buffer, value: Buffer | null): SkippedRecord | undefined {
  try {
    const { group } = decode(GroupMetadataKey, 0, new Reader(key.subarray(KEY_TYPE_BYTES)));
    return { kind: 'skipped', key: { group, id: key.toString('latin1') }, isTombstone: value === null };
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}

function decodeRecord(keyBytes: Buffer, value: Buffer | null): GroupRecord | undefined {
  const key = new Reader(keyBytes);
  const keyType = key.int16();
  // The legacy offset key and value have the same layout as version 0 of the current ones.
  if (keyType === OffsetCommitKey.type || keyType === LegacyOffsetCommitKey.type)
    return {
      kind: 'offset',
      key: decode(OffsetCommitKey, 0, key),
      value: decodeValue(OffsetCommitValue, value),
    };
  return groupTypeByKeyType(keyType)?.decodeRecord(keyType, key, value) ?? decodeAsSkipped(keyBytes, value);
}

/** The format skips an unreadable record with a warning, so that the other groups of the partition still load. */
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
        return decodeAsSkipped(key, value);
      }
    },
  };
}
