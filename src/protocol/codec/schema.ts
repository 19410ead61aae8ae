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

/** `3`, `3-7` or `3+`. */
export type Versions = string;

export interface FieldOptions {
  readonly nullable?: Versions;
  readonly tag?: number;
  /** Given only where it is not the type's zero or empty value. */
  readonly default?: null | boolean | number | bigint | string;
}

export type Field = readonly [name: string, type: FieldType, versions: Versions, options?: FieldOptions];

/** The layout of a message or stored record at all its versions. `T` is what it decodes to. */
export interface Schema<T> {
  readonly name: string;
  readonly minVersion: number;
  readonly maxVersion: number;
  /** From this version on, lengths are varints and every struct ends with tagged fields. */
  readonly flexibleFrom: number;
  readonly fields: readonly Field[];
  /** Never set: it only carries the type. */
  readonly decoded?: T;
}

/** A record in an internal log, where a number tells its kind. */
export interface StoredSchema<T> extends Schema<T> {
  readonly type: number;
}

export interface Api<Request, Response> {
  readonly name: string;
  readonly key: number;
  readonly request: Schema<Request>;
  readonly response: Schema<Response>;
}

/** What can be encoded as a `T`. A field that is left out takes its default. */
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
