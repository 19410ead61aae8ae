/**
 * A group whose coordinator computes the assignment is stored as several types of record, which this file calls parts.
 * Each part has its own key, so a change rewrites only that part.
 */
import { invariant } from '../../../host/errors.ts';
import { decode } from '../../../protocol/codec/codec.ts';
import type { Reader } from '../../../protocol/codec/reader.ts';
import type { StoredSchema } from '../../../protocol/codec/schema.ts';
import type { NewRecord } from '../../../protocol/records/builder.ts';
import { decodeValue, encodeWithPrefix } from '../../runtime/record-codec.ts';

/** The union of the fields of all parts' keys. */
export interface KeyFields {
  groupId: string;
  memberId?: string;
  regularExpression?: string;
}

/** `Values` maps the short name of each part to the value of its Kafka record. */
export type PartRecord<Values> = {
  [P in keyof Values]: {
    readonly kind: 'group';
    readonly groupType: string;
    readonly part: P;
    /** `name` is a member id or a regular expression. It is empty for a part that each group has only once. */
    readonly key: { readonly group: string; readonly name: string };
    readonly value: (Values[P] & object) | null;
  };
}[keyof Values];

/** The schemas of each part's key and value. The tombstone of the part `epoch` deletes the group. */
export type PartSchemas<Values> = Record<
  keyof Values | 'epoch',
  readonly [StoredSchema<KeyFields>, StoredSchema<object>]
>;

export interface PartFormat<Values> {
  record<P extends keyof Values>(
    this: void,
    group: string,
    part: P,
    name: string,
    value: Values[P] | null,
  ): PartRecord<Values>;
  /** The members of `GroupType` that follow from the parts. */
  readonly groupType: {
    readonly name: string;
    readonly keyTypes: readonly number[];
    isGroupTombstone(record: PartRecord<Values>): boolean;
    encodeRecord(record: PartRecord<Values>): NewRecord;
    decodeRecord(keyType: number, key: Reader, value: Buffer | null): PartRecord<Values>;
  };
}

export function partFormat<Values>(groupType: string, schemas: PartSchemas<Values>): PartFormat<Values> {
  const parts = Object.keys(schemas) as (keyof Values)[];
  const byKeyType = new Map(parts.map((part) => [schemas[part][0].type, part]));
  const record = (group: string, part: keyof Values, name: string, value: unknown): PartRecord<Values> =>
    ({ kind: 'group', groupType, part, key: { group, name }, value }) as PartRecord<Values>;
  return {
    record,
    groupType: {
      name: groupType,
      keyTypes: [...byKeyType.keys()],
      isGroupTombstone: ({ part, value }) => part === 'epoch' && value === null,
      encodeRecord({ part, key: { group, name }, value }) {
        const [keySchema, valueSchema] = schemas[part];
        const key = { groupId: group, memberId: name, regularExpression: name };
        return {
          key: encodeWithPrefix(keySchema.type, keySchema, 0, key),
          value: value && encodeWithPrefix<object>(0, valueSchema, 0, value),
        };
      },
      decodeRecord(keyType, key, value) {
        const part = byKeyType.get(keyType);
        invariant(part !== undefined, 'a group type decodes only its own key types');
        const [keySchema, valueSchema] = schemas[part];
        const { groupId, memberId, regularExpression } = decode(keySchema, 0, key);
        return record(groupId, part, memberId ?? regularExpression ?? '', decodeValue(valueSchema, value));
      },
    },
  };
}
