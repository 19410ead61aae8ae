import { quote } from '../../host/wording.ts';
import { type Field, schemaError } from './file.ts';

/** Protobuf's scalar types. Each name is also that of a method of the library's BinaryReader and BinaryWriter. */
export const SCALARS = [
  'double',
  'float',
  'int32',
  'int64',
  'uint32',
  'uint64',
  'sint32',
  'sint64',
  'fixed32',
  'fixed64',
  'sfixed32',
  'sfixed64',
  'bool',
  'string',
  'bytes',
] as const;

export type Scalar = (typeof SCALARS)[number];

export function isScalar(type: string): type is Scalar {
  return (SCALARS as readonly string[]).includes(type);
}

/** Throws SchemaError for a type that a map's keys cannot have. */
export function mapKey(type: string, map: Field): Scalar {
  if (isScalar(type) && type !== 'bytes' && type !== 'float' && type !== 'double') return type;
  throw schemaError(
    map,
    `the keys of the map ${quote(map.name)} must be integers, booleans or strings, and not ${quote(type)}`,
  );
}
