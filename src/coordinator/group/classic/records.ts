/** A classic group is stored in a single record, which holds its generation, its members and their assignments. */
import { decode } from '../../../protocol/codec/codec.ts';
import type { Reader } from '../../../protocol/codec/reader.ts';
import { GroupMetadataKey, GroupMetadataValue } from '../../../protocol/messages/group-records.ts';
import type { NewRecord } from '../../../protocol/records/builder.ts';
import { decodeValue, encodeWithPrefix } from '../../runtime/record-codec.ts';
import type { GroupMetadataRecord } from '../record-types.ts';

export const CLASSIC = 'classic';
const VALUE_VERSION = 3;

export interface ClassicGroupRecord extends GroupMetadataRecord {
  readonly groupType: typeof CLASSIC;
  readonly value: GroupMetadataValue | null;
}

export function classicRecord(groupId: string, value: GroupMetadataValue | null): ClassicGroupRecord {
  return { kind: 'group', groupType: CLASSIC, key: { group: groupId }, value };
}

/** Returns the first record of a new group, which has no members and no protocol yet. */
export function newGroupRecord(groupId: string, nowMs: number): ClassicGroupRecord {
  return classicRecord(groupId, {
    protocolType: '',
    generation: 0,
    protocol: null,
    leader: null,
    currentStateTimestamp: BigInt(nowMs),
    members: [],
  });
}

export function encodeClassicRecord({ key, value }: ClassicGroupRecord): NewRecord {
  return {
    key: encodeWithPrefix(GroupMetadataKey.type, GroupMetadataKey, 0, key),
    value: value && encodeWithPrefix(VALUE_VERSION, GroupMetadataValue, VALUE_VERSION, value),
  };
}

export function decodeClassicRecord(key: Reader, value: Buffer | null): ClassicGroupRecord {
  return classicRecord(decode(GroupMetadataKey, 0, key).group, decodeValue(GroupMetadataValue, value));
}
