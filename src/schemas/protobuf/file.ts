/** A .proto file as it was written, without its comments. Type names are not resolved; `symbols.ts` does that. */
import { SchemaError } from '../format.ts';
import { SCHEMA_LIMITS } from '../limits.ts';

export const MAX_FIELD_NUMBER = 2 ** 29 - 1;
export const MAX_ENUM_NUMBER = 2 ** 31 - 1;

/** The line is absent in a file that came as a descriptor. */
export interface Located {
  readonly line?: number;
}

export type OptionValue =
  /** A `word` is a number, a boolean or an enum value, as it was spelled. */
  | { readonly kind: 'string' | 'word'; readonly text: string }
  | { readonly kind: 'list'; readonly items: readonly OptionValue[] }
  | { readonly kind: 'map'; readonly entries: ReadonlyMap<string, OptionValue> };

/** In `(a.b).c.(d.e) = 1`, the name is `a.b`, which is custom, and the path is `c` and `(d.e)`. */
export interface Option extends Located {
  readonly name: string;
  readonly isCustom: boolean;
  readonly path: readonly string[];
  readonly value: OptionValue;
}

export type Label = 'optional' | 'required' | 'repeated';

export interface Field extends Located {
  readonly name: string;
  readonly number: number;
  readonly label?: Label;
  /** For a map, the type of its values. */
  readonly type: string;
  /** Only a map has one. */
  readonly keyType?: string;
  /** These include `default` and `json_name`, which a descriptor keeps elsewhere. */
  readonly options: readonly Option[];
  /** The message that a proto2 group declares. It has only fields, and no other field can have it as its type. */
  readonly group?: Message;
}

export interface Oneof extends Located {
  readonly name: string;
  readonly fields: Field[];
  readonly options: Option[];
}

/** Both ends are included. `to` is absent where a single number was written. */
export interface Range {
  readonly from: number;
  readonly to?: number;
}

export interface Reserved extends Located {
  readonly items: readonly (Range | string)[];
}

export interface ExtensionRanges extends Located {
  readonly ranges: readonly Range[];
  readonly options: readonly Option[];
}

export interface Extend extends Located {
  readonly extendee: string;
  readonly fields: Field[];
}

/** What both a file and a message can declare. */
export interface Declarations {
  readonly messages: Message[];
  readonly enums: Enum[];
  readonly extends: Extend[];
  readonly options: Option[];
}

export interface Message extends Declarations, Located {
  readonly name: string;
  /** The fields that are in no oneof. */
  readonly fields: Field[];
  readonly oneofs: Oneof[];
  readonly reserved: Reserved[];
  readonly extensionRanges: ExtensionRanges[];
}

export interface EnumValue extends Located {
  readonly name: string;
  readonly number: number;
  readonly options: readonly Option[];
}

export interface Enum extends Located {
  readonly name: string;
  readonly values: EnumValue[];
  readonly reserved: Reserved[];
  readonly options: Option[];
}

export interface MethodArgument {
  readonly type: string;
  readonly isStream: boolean;
}

export interface Method extends Located {
  readonly name: string;
  readonly request: MethodArgument;
  readonly response: MethodArgument;
  readonly options: Option[];
}

export interface Service extends Located {
  readonly name: string;
  readonly methods: Method[];
  readonly options: Option[];
}

export interface Import extends Located {
  readonly path: string;
  readonly isPublic: boolean;
}

export interface ProtoFile extends Declarations {
  /** A file that declares no syntax is proto2. */
  syntax?: 'proto2' | 'proto3';
  packageName?: string;
  readonly imports: Import[];
  readonly services: Service[];
}

export function emptyFile(): ProtoFile {
  return { imports: [], services: [], messages: [], enums: [], extends: [], options: [] };
}

export function emptyMessage(name: string, line?: number): Message {
  const declarations = { messages: [], enums: [], extends: [], options: [] };
  return { name, line, fields: [], oneofs: [], reserved: [], extensionRanges: [], ...declarations };
}

/** The fields of a message, with those of its oneofs. */
export function allFields(message: Message): Field[] {
  return [...message.fields, ...message.oneofs.flatMap((oneof) => oneof.fields)];
}

export function plainFields({ fields }: Message | Oneof): Field[] {
  return fields.filter((field) => !field.group);
}

export function groups({ fields }: Message | Oneof): Field[] {
  return fields.filter((field) => field.group);
}

/** Orders by UTF-16 code units, as Java does. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function byName(a: { name: string }, b: { name: string }): number {
  return compareText(a.name, b.name);
}

/** Confluent tidies a path as a file system would, but leaves `..` alone. */
export function tidyPath(path: string): string {
  const parts = path.split(/[/\\]/).filter((part) => part !== '' && part !== '.');
  return (/^[/\\]/.test(path) ? '/' : '') + parts.join('/') || '.';
}

/** The text of a standard option, such as `packed`. */
export function optionText(options: readonly Option[], name: string): string | undefined {
  const value = options.findLast((option) => option.name === name && !option.isCustom)?.value;
  return value && 'text' in value ? value.text : undefined;
}

/** `default` and `json_name` are written as options, but belong to the field itself. */
export function isFieldProperty({ name, isCustom }: Option): boolean {
  return !isCustom && (name === 'default' || name === 'json_name');
}

/** Only the default of a string is stored in quotes. That of bytes is not. */
export function hasQuotedDefault({ type, keyType }: Field): boolean {
  return type === 'string' && keyType === undefined;
}

export function standardOption(name: string, kind: 'string' | 'word', text: string): Option {
  return { name, isCustom: false, path: [], value: { kind, text } };
}

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (lists.has(key)) lists.get(key)!.push(item);
  else lists.set(key, [item]);
}

export function itemsOf(value: OptionValue): readonly OptionValue[] {
  return value.kind === 'list' ? value.items : [value];
}

/** A message as an option's value. A field that is given several times becomes a list. */
export function mapValue(members: Iterable<readonly [string, OptionValue]>): OptionValue {
  const values = new Map<string, OptionValue[]>();
  for (const [name, value] of members) append(values, name, value);
  const merge = (given: OptionValue[]): OptionValue =>
    given.length === 1 ? given[0]! : { kind: 'list', items: given.flatMap(itemsOf) };
  return { kind: 'map', entries: new Map(Array.from(values, ([name, given]) => [name, merge(given)])) };
}

/** Turns `(a).b.c = 1` into `(a) = { b: { c: 1 } }`. */
export function valueWithPath({ path, value }: Option): OptionValue {
  return path.reduceRight<OptionValue>(
    (inner, step) => ({ kind: 'map', entries: new Map([[step.replace(/^\(|\)$/g, ''), inner]]) }),
    value,
  );
}

/** The value of an integer as options spell it: in decimal digits, in hexadecimal after `0x`, or in octal after `0`. */
export function integerLiteral(word: string): bigint | undefined {
  const [, sign, digits] = /^(-?)(0x[\da-f]{1,100}|0[0-7]{0,100}|[1-9]\d{0,100})$/i.exec(word) ?? [];
  if (digits === undefined) return undefined;
  return BigInt(digits.replace(/^0(?=\d)/, '0o')) * (sign ? -1n : 1n);
}

/** The field's name in Protobuf's JSON mapping, unless its `json_name` option gives another. */
export function defaultJsonName(name: string): string {
  return name.replace(/_+(.?)/g, (_, next: string) => next.toUpperCase());
}

/** The name of the message that stands for the entries of a map field. */
export function mapEntryName(fieldName: string): string {
  return `${defaultJsonName(`_${fieldName}`)}Entry`;
}

/** A message that stands for a map's entries, as the text of a schema that came as a descriptor has them. */
export function isMapEntry(message: Message): boolean {
  return optionText(message.options, 'map_entry') === 'true';
}

/** Indentation and full names can make a schema's stored text, or its descriptor, many times longer than it was sent. */
export function checkOutputLength(length: number): void {
  const most = 8 * SCHEMA_LIMITS.textBytes;
  if (length > most)
    throw new SchemaError(`the schema is longer than ${most} characters once it is laid out`);
}

export function schemaError({ line }: Located, cause: string): SchemaError {
  return new SchemaError(line === undefined ? cause : `line ${line}: ${cause}`);
}
