import { invariant } from '../../host/errors.ts';
import { Lazy } from '../../host/lazy.ts';
import { CodeNeeded } from '../runtime/state-machine.ts';
import { classicGroupType } from './classic/type.ts';
import { consumerGroupType } from './consumer/type.ts';
import type { GroupType } from './group.ts';

/** The group types that every start loads. */
const COMMON_TYPES: readonly GroupType[] = [classicGroupType, consumerGroupType];

/** A group type whose code loads with its first request, or when a coordinator finds one of its records. */
interface LazyGroupType extends Pick<GroupType, 'name' | 'keyTypes'> {
  readonly code: Lazy<GroupType>;
}

/** To add a group type, implement `GroupType` in a new folder and list it here. */
const LAZY_TYPES: readonly LazyGroupType[] = [
  {
    name: 'share',
    keyTypes: [10, 11, 12, 13, 14, 15],
    code: new Lazy(async () => (await import('./share/type.ts')).shareGroupType),
  },
  {
    name: 'streams',
    keyTypes: [17, 19, 20, 21, 22, 23],
    code: new Lazy(async () => (await import('./streams/type.ts')).streamsGroupType),
  },
];

/** A simple group has committed offsets but has never had a member. As in Kafka, it is a classic group. */
export const SIMPLE_GROUP_TYPE: GroupType = classicGroupType;

const TYPES = [...COMMON_TYPES, ...LAZY_TYPES];
const BY_NAME = new Map(TYPES.map((type) => [type.name, type]));
const BY_KEY_TYPE = new Map(TYPES.flatMap((type) => type.keyTypes.map((key) => [key, type] as const)));

/** The handlers of a type's own requests await this before they write one of its records. */
export async function loadGroupType(name: string): Promise<void> {
  await LAZY_TYPES.find((type) => type.name === name)?.code.load();
}

export function groupTypeByName(name: string): GroupType {
  const row = BY_NAME.get(name);
  const type = row && 'code' in row ? row.code.value : row;
  invariant(type !== undefined, 'a group type is listed and loaded before it has a group');
  return type;
}

/** Returns undefined if no group type writes keys of this type. Throws CodeNeeded if that type is not loaded yet. */
export function groupTypeByKeyType(keyType: number): GroupType | undefined {
  const row = BY_KEY_TYPE.get(keyType);
  if (!row || !('code' in row)) return row;
  if (!row.code.value) throw new CodeNeeded(row.code);
  return row.code.value;
}
