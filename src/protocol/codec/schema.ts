import type { Chunk } from '../../host/disk.ts';

export type Scalar =
  | 'bool'
  | 'int8'
  | 'int16'
  | 'uint16'
  | 'int32'
  | 'int64'
  | 'float64'
  | 'uuid'
  | 'string'
  | 'bytes'
  | 'records';

export type FieldType = Scalar | { readonly struct: readonly Field[] } | { readonly array: FieldType };

/** A range of versions in the notation of Kafka's schemas: `3`, `3-7` or `3+`. */
export type Versions = string;

export interface FieldOptions {
  readonly nullable?: Versions;
  readonly tag?: number;
  /** The default is given only if it differs from the type's zero or empty value. */
  readonly default?: null | boolean | number | bigint | string;
}

export type Field = readonly [name: string, type: FieldType, versions: Versions, options?: FieldOptions];

/** The layout of a message or stored record at all its versions. `T` is what it decodes to. */
export interface Schema<T> {
  readonly name: string;
  readonly minVersion: number;
  readonly maxVersion: number;
  /** The first flexible version (KIP-482), in which lengths are varints and every struct ends with tagged fields. */
  readonly flexibleFrom: number;
  readonly fields: readonly Field[];
  /** This field is never set. It exists only to carry the type `T`. */
  readonly decoded?: T;
}

/** The schema of a record in an internal topic or the metadata log, where the number `type` identifies the record. */
export interface StoredSchema<T> extends Schema<T> {
  readonly type: number;
}

export interface Api<Request, Response> {
  readonly name: string;
  readonly key: number;
  readonly request: Schema<Request>;
  readonly response: Schema<Response>;
}

/** The values that can be encoded as a `T`. A field that is left out takes its default. */
export type Init<T> = T extends bigint
  ? bigint | number
  : T extends Buffer
    ? Buffer
    : T extends readonly (infer Item)[]
      ? readonly Init<Item>[]
      : T extends object
        ? {
            readonly [K in keyof T]?: K extends 'records' | 'unalignedRecords'
              ? T[K] | readonly Chunk[]
              : Init<T[K]>;
          }
        : T;

export function includesVersion(versions: Versions | undefined, version: number): boolean {
  if (versions === undefined) return false;
  const [first, last = first] = versions.replace('+', '-Infinity').split('-');
  return version >= Number(first) && version <= Number(last);
}

export function hasVersion(schema: Schema<unknown>, version: number): boolean {
  return version >= schema.minVersion && version <= schema.maxVersion;
}
