/**
 * Decodes a stored record into the JSON tree that kafka-dump-log.sh prints. The tree has the fields of the
 * record's version, except for tagged fields that have their default value.
 */
import { decode } from '../../protocol/codec/codec.ts';
import type { Reader } from '../../protocol/codec/reader.ts';
import { type Field, type FieldType, includesVersion, type Schema } from '../../protocol/codec/schema.ts';
import { ZERO_UUID } from '../../protocol/uuid.ts';
import { javaDouble } from '../../schemas/floats.ts';
import { jacksonString } from './java.ts';

/** Marks a float64 value, because Java prints a double as 1.0 where JavaScript would print 1. */
class Double {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }

  toJSON(): number | string {
    return Number.isFinite(this.value) ? this.value : String(this.value);
  }
}

export type Tree = null | boolean | number | bigint | string | Double | Tree[] | TreeObject;
export interface TreeObject {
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

function valueToTree(type: FieldType, version: number, value: unknown): Tree {
  if (value === null) return null;
  if (Buffer.isBuffer(value)) return value.toString('base64');
  if (type === 'float64') return new Double(value as number);
  if (typeof type === 'string') return value as Tree;
  if ('array' in type) return (value as unknown[]).map((item) => valueToTree(type.array, version, item));
  return structToTree(type.struct, version, value as Struct);
}

function structToTree(fields: readonly Field[], version: number, struct: Struct): TreeObject {
  const branch: TreeObject = {};
  for (const field of fields) {
    const [name, type, versions, options] = field;
    if (!includesVersion(versions, version)) continue;
    if (options?.tag === undefined || !isDefault(field, struct[name]))
      branch[name] = valueToTree(type, version, struct[name]);
  }
  return branch;
}

/** Decodes one record body into a tree. Throws MalformedError if the bytes do not match the schema. */
export function readTree(schema: Schema<unknown>, version: number, reader: Reader): TreeObject {
  return structToTree(schema.fields, version, decode(schema, version, reader) as Struct);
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
