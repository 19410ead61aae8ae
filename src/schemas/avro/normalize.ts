/**
 * How Confluent's registry rewrites defaults and attributes when it normalizes a schema. It converts each value to its type,
 * which for a union is always the first branch. So the default 1 of a double becomes 1.0, and `"default": "a"` for
 * `["null", "string"]` is dropped. Ottla does the same, because verdicts and ids follow from the normalized schema.
 */
import { quote } from '../../host/wording.ts';
import { javaDouble, shortestFloat } from '../floats.ts';
import { SchemaError } from '../format.ts';
import type { Json } from '../json/parse.ts';
import { JsonNumber } from '../value.ts';
import { asLatin1, isInteger } from './defaults.ts';
import type { AvroType, Field } from './types.ts';

function convertNumber(json: JsonNumber, kind: AvroType['kind'] | undefined): Json | undefined {
  const isWhole = /^-?\d+$/.test(json.text);
  if (isWhole && !isInteger(json, 64)) return undefined;
  if (kind === undefined || (isWhole && (kind === 'int' || kind === 'long'))) return json;
  if (kind !== 'float' && kind !== 'double') return undefined;
  const double = json.text === '-0' ? 0 : Number(json.text);
  return new JsonNumber(javaDouble(kind === 'float' ? shortestFloat(Math.fround(double)) : double));
}

/** Returns undefined for a number or a string that the type does not take. `owner` names the value in an error. */
function convert(json: Json, declared: AvroType | undefined, owner: string): Json | undefined {
  const type = declared?.kind === 'union' ? declared.branches[0] : declared;
  const kind = type?.kind;
  if (json instanceof JsonNumber) return convertNumber(json, kind);
  if (typeof json === 'string') {
    if (kind === 'bytes' || kind === 'fixed') return asLatin1(json);
    return kind === undefined || kind === 'string' || kind === 'enum' ? json : undefined;
  }
  if (Array.isArray(json)) {
    if (type && type.kind !== 'array' && json.length > 0) throw misfit(owner);
    return json.map((item) => convertPart(item, type?.kind === 'array' ? type.items : undefined, owner));
  }
  if (!(json instanceof Map)) return json;
  const members = Array.from(json, ([name, member]): [string, Json] => {
    if (type?.kind !== 'record')
      return [name, convertPart(member, type?.kind === 'map' ? type.values : undefined, owner)];
    const field = type.fields.get(name);
    if (!field)
      throw new SchemaError(
        `${owner} cannot be normalized: ${quote(type.fullName)} has no field ${quote(name)}`,
      );
    return [name, convertPart(member, field.type, owner)];
  });
  return new Map(members);
}

function misfit(owner: string): SchemaError {
  return new SchemaError(
    `${owner} cannot be normalized: each value must fit the first branch of its union, and each integer 64 bits`,
  );
}

function convertPart(json: Json, type: AvroType | undefined, owner: string): Json {
  const converted = convert(json, type, owner);
  if (converted === undefined) throw misfit(owner);
  return converted;
}

/** Throws SchemaError. */
export function normalizedDefault({ name, type, default: json }: Field): Json | undefined {
  if (type.kind === 'union' && type.branches.length === 0) {
    throw new SchemaError(`the field ${quote(name)} cannot be normalized: its union has no branches`);
  }
  return json === undefined ? undefined : convert(json, type, `the default of the field ${quote(name)}`);
}

/** Throws SchemaError. */
export function normalizedAttribute(name: string, json: Json): Json {
  return convertPart(json, undefined, `the attribute ${quote(name)}`);
}
