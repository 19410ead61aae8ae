/** A parsed Avro schema. Named types are shared by all their uses, so the types form a graph that may have cycles. */
import type { Json } from '../json/parse.ts';

export const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const;
export type PrimitiveKind = (typeof PRIMITIVES)[number];

/** The attributes that Avro gives no meaning while it parses, in their written order. `logicalType` is one of them. */
export type Attributes = ReadonlyMap<string, Json>;

export interface DecimalShape {
  readonly precision: number;
  readonly scale: number;
}

export interface PrimitiveType {
  readonly kind: PrimitiveKind;
  readonly attributes: Attributes;
  /** This is set if the attributes declare a valid decimal. */
  readonly decimal?: DecimalShape;
}

export interface ArrayType {
  readonly kind: 'array';
  readonly items: AvroType;
  readonly attributes: Attributes;
}

export interface MapType {
  readonly kind: 'map';
  readonly values: AvroType;
  readonly attributes: Attributes;
}

export interface UnionType {
  readonly kind: 'union';
  readonly branches: readonly AvroType[];
  /** The position of each branch, by its `typeName`. */
  readonly indexes: ReadonlyMap<string, number>;
}

export interface Name {
  readonly name: string;
  /** The empty string is the null namespace. */
  readonly namespace: string;
  readonly fullName: string;
}

export interface Named extends Name {
  readonly doc: string | undefined;
  /** The aliases by their full names. */
  readonly aliases: ReadonlyMap<string, Name>;
  readonly attributes: Attributes;
}

export interface Field {
  readonly name: string;
  readonly type: AvroType;
  readonly doc: string | undefined;
  readonly default: Json | undefined;
  readonly order: string;
  readonly aliases: readonly string[];
  readonly attributes: Attributes;
}

export interface RecordType extends Named {
  readonly kind: 'record';
  /** Whether the record was declared with the type `error`, which only its printed text shows. */
  readonly isError: boolean;
  readonly fields: ReadonlyMap<string, Field>;
  /** How many of the fields have no default. */
  readonly requiredFieldCount: number;
}

export interface EnumType extends Named {
  readonly kind: 'enum';
  readonly symbols: readonly string[];
  readonly indexes: ReadonlyMap<string, number>;
  readonly default: string | undefined;
}

export interface FixedType extends Named {
  readonly kind: 'fixed';
  readonly size: number;
  /** This is set if the attributes declare a valid decimal. */
  readonly decimal?: DecimalShape;
}

export type NamedType = RecordType | EnumType | FixedType;
export type AvroType = PrimitiveType | ArrayType | MapType | UnionType | NamedType;

export function isPrimitiveKind(name: string): name is PrimitiveKind {
  return (PRIMITIVES as readonly string[]).includes(name);
}

export function isNamed(type: AvroType): type is NamedType {
  return 'fullName' in type;
}

/** The name that tells the branches of a union apart. */
export function typeName(type: AvroType): string {
  return isNamed(type) ? type.fullName : type.kind;
}

/** Resolves a name as it is written inside `enclosingNamespace`. A name with a dot brings its own namespace. */
export function qualify(written: string, enclosingNamespace: string): Name {
  const dot = written.lastIndexOf('.');
  const name = written.slice(dot + 1);
  const namespace = dot < 0 ? enclosingNamespace : written.slice(0, dot);
  return { name, namespace, fullName: namespace === '' ? name : `${namespace}.${name}` };
}
