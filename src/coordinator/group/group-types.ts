import { invariant } from '../../host/errors.ts';
import { classicGroupType } from './classic/type.ts';
import { consumerGroupType } from './consumer/type.ts';
import type { GroupType } from './group.ts';

/** The group types that this broker supports. To add one, implement `GroupType` in a new folder and list it here. */
const GROUP_TYPES: readonly GroupType[] = [classicGroupType, consumerGroupType];

/** A simple group has committed offsets but has never had a member. As in Kafka, it is a classic group. */
export const SIMPLE_GROUP_TYPE: GroupType = classicGroupType;

const BY_NAME = new Map(GROUP_TYPES.map((type) => [type.name, type]));
const BY_KEY_TYPE = new Map(GROUP_TYPES.flatMap((type) => type.keyTypes.map((key) => [key, type] as const)));

export function groupTypeByName(name: string): GroupType {
  const type = BY_NAME.get(name);
  invariant(type !== undefined, 'every group type is listed in GROUP_TYPES');
  return type;
}

/** Returns undefined if no supported group type writes keys of this type. */
export function groupTypeByKeyType(keyType: number): GroupType | undefined {
  return BY_KEY_TYPE.get(keyType);
}
