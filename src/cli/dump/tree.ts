/** A stored record as the JSON that Kafka's tool shows: its version's fields, less the tagged ones at their default. */
import { decode } from '../../protocol/codec/codec.ts';
import { Reader } from '../../protocol/codec/reader.ts';
import { type Field, type FieldType, includesVersion, type Schema } from '../../protocol/codec/schema.ts';
import { ZERO_UUID } from '../../protocol/uuid.ts';
import { jacksonString, javaDouble } from './java.ts';

/** Java prints 1.0 where an integer would be 1. */
class Double {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }

  toJSON(): number | string {
    return Number.isFinite(this.value) ? this.value : String(this.value);
  }
}

export type Tree = null | boolean | number | bigint | string | Double | Tree[] | Branch;
export interface Branch {
  [name: string]: Tree;
}

type Struct = Record<string, unknown>;

function isDefault([, type, , options]: Field, value: unknown): boolean {
  if (options?.default !== undefined) return value === options.default;
  if (value === null) return false;
  if (Array.isArray(value) || Buffer.isBuffer(value)) return value.length === 0;
  if (typeof type === 'object' && 'struct' in type)
    return type.struct.every((field) => isDefault(field, (value as Struct)[field[0]]));
  return type === 'uuid' ? value === ZERO_UUID : !value;
}

function treeOf(type: FieldType, version: number, value: unknown): Tree {
  if (value === null) return null;
  if (Buffer.isBuffer(value)) return value.toString('base64');
  if (type === 'float64') return new Double(value as number);
  if (typeof type === 'string') return value as Tree;
  if ('array' in type) return (value as unknown[]).map((item) => treeOf(type.array, version, item));
  return branchOf(type.struct, version, value as Struct);
}

function branchOf(fields: readonly Field[], version: number, struct: Struct): Branch {
  const branch: Branch = {};
  for (const field of fields) {
    const [name, type, versions, options] = field;
    if (!includesVersion(versions, version)) continue;
    if (options?.tag === undefined || !isDefault(field, struct[name]))
      branch[name] = treeOf(type, version, struct[name]);
  }
  return branch;
}

/** Throws MalformedError. */
export function readTree(schema: Schema<unknown>, version: number, reader: Reader): Branch {
  return branchOf(schema.fields, version, decode(schema, version, reader) as Struct);
}

/** The codec takes a negative byte for a null struct, but under a tag Kafka writes 0. So the byte is looked at first. */
export function readTreeWithTaggedStruct(schema: Schema<unknown>, version: number, bytes: Buffer): Branch {
  const tagged = schema.fields.find(
    ([, type, , options]) =>
      typeof type === 'object' && 'struct' in type && options?.tag !== undefined && options.nullable,
  );
  if (tagged) {
    const struct = decode(withPresenceByte(schema, tagged), version, bytes) as Struct;
    if (struct[tagged[0]] === 0) return branchOf(schema.fields, version, { ...struct, [tagged[0]]: null });
  }
  return readTree(schema, version, new Reader(bytes));
}

/** The codec compiles each schema object once and keeps it, so the same one must be handed to it again. */
const presenceSchemas = new WeakMap<Field, Schema<unknown>>();

function withPresenceByte(schema: Schema<unknown>, tagged: Field): Schema<unknown> {
  let changed = presenceSchemas.get(tagged);
  if (!changed) {
    const presence: Field = [tagged[0], 'int8', tagged[2], { tag: tagged[3]?.tag, default: 1 }];
    changed = { ...schema, fields: schema.fields.map((field) => (field === tagged ? presence : field)) };
    presenceSchemas.set(tagged, changed);
  }
  return changed;
}

export function jacksonJson(tree: Tree): string {
  if (typeof tree === 'string') return jacksonString(tree);
  if (tree === null || typeof tree !== 'object') return String(tree);
  if (Array.isArray(tree)) return `[${tree.map(jacksonJson).join(',')}]`;
  if (tree instanceof Double)
    return Number.isFinite(tree.value) ? javaDouble(tree.value) : `"${javaDouble(tree.value)}"`;
  const members = Object.entries(tree).map(([name, value]) => `"${name}":${jacksonJson(value)}`);
  return `{${members.join(',')}}`;
}
