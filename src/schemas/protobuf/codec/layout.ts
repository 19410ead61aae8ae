/** How each message of a schema lies on the wire: its fields with their types resolved, by number and by name. */
import { WireType } from '@bufbuild/protobuf/wire';
import { quote } from '../../../host/wording.ts';
import { append, defaultJsonName, type Field, MAX_FIELD_NUMBER, optionText, schemaError } from '../file.ts';
import { mapKey, type Scalar } from '../scalars.ts';
import {
  type EnumType,
  type Extension,
  type LinkedFile,
  mapFieldsOf,
  type MessageType,
  type NamedType,
} from '../symbols.ts';
import { WELL_KNOWN_TYPES, type WellKnownType } from './well-known.ts';

export interface EnumLayout {
  readonly kind: 'enum';
  readonly fullName: string;
  readonly numbers: ReadonlyMap<string, number>;
  /** Of several aliases, the first. */
  readonly names: ReadonlyMap<number, string>;
  readonly defaultNumber: number;
}

export interface MessageLayout {
  readonly kind: 'message';
  readonly fullName: string;
  /** In the order of their numbers, and with the extensions that the schema knows. */
  readonly fields: FieldLayout[];
  readonly required: FieldLayout[];
  /** The fields that a decoded message has even if its bytes do not. */
  readonly withDefault: FieldLayout[];
  readonly byNumber: Map<number, FieldLayout>;
  /** By the name in the .proto file, and by the JSON name. */
  readonly byName: Map<string, FieldLayout>;
  wellKnown?: WellKnownType;
}

export type ValueType = Scalar | EnumLayout | MessageLayout;

export interface FieldLayout {
  /** An extension has its full name in brackets, as in Protobuf's JSON mapping. */
  readonly name: string;
  readonly number: number;
  /** A map's type is the message of its entries. */
  readonly type: ValueType;
  /** A field that is `implicit` has no presence: when it is absent, it has its type's default value. */
  readonly shape: 'implicit' | 'optional' | 'required' | 'repeated' | 'map';
  /** The wire type of one value. */
  readonly wireType: WireType;
  readonly isPacked: boolean;
  readonly oneof?: string;
}

export function isMessage(type: ValueType): type is MessageLayout {
  return typeof type !== 'string' && type.kind === 'message';
}

export function typeName(type: ValueType): string {
  return typeof type === 'string' ? type : type.fullName;
}

function wireTypeOf(type: ValueType): WireType {
  if (isMessage(type) || type === 'string' || type === 'bytes') return WireType.LengthDelimited;
  if (type === 'double' || type === 'fixed64' || type === 'sfixed64') return WireType.Bit64;
  return type === 'float' || type === 'fixed32' || type === 'sfixed32' ? WireType.Bit32 : WireType.Varint;
}

function declarationOf({ name, number, type, shape, oneof }: FieldLayout): string {
  const entryTypes = shape === 'map' && (type as MessageLayout).fields.map((field) => typeName(field.type));
  if (entryTypes) return `map<${entryTypes.join(', ')}> ${name}=${number}`;
  return `${shape === 'implicit' || oneof ? '' : `${shape} `}${typeName(type)} ${name}=${number}`;
}

function emptyLayout(fullName: string): MessageLayout {
  return {
    kind: 'message',
    fullName,
    fields: [],
    required: [],
    withDefault: [],
    byNumber: new Map(),
    byName: new Map(),
  };
}

function addField(layout: MessageLayout, field: FieldLayout): void {
  layout.fields.push(field);
  if (field.shape === 'required') layout.required.push(field);
  else if (field.shape !== 'optional' && !field.name.startsWith('[')) layout.withDefault.push(field);
  layout.byNumber.set(field.number, field);
  layout.byName.set(field.name, field);
}

function entryLayout(key: ValueType, value: ValueType): MessageLayout {
  const layout = emptyLayout('a map entry');
  for (const [index, type] of [key, value].entries()) {
    const name = index === 0 ? 'key' : 'value';
    addField(layout, {
      name,
      number: index + 1,
      type,
      shape: 'optional',
      wireType: wireTypeOf(type),
      isPacked: false,
    });
  }
  return layout;
}

function enumLayout({ fullName, node: { values } }: EnumType): EnumLayout {
  return {
    kind: 'enum',
    fullName,
    numbers: new Map(values.map(({ name, number }) => [name, number])),
    names: new Map(values.toReversed().map(({ name, number }) => [number, name])),
    defaultNumber: values[0]?.number ?? 0,
  };
}

/** Lays out the messages that one file can see. */
export class Layouts {
  readonly #layouts = new Map<NamedType, MessageLayout | EnumLayout>();
  /** By the full name of the message that they extend. */
  readonly #extensions = new Map<string, Extension[]>();
  /** Messages whose fields are still to be added. A chain of types can be longer than the call stack is deep. */
  readonly #unfinished: MessageType[] = [];

  readonly #hasShortForms: boolean;

  /** Without short forms, a Timestamp and the other well-known types are objects of their fields, like any message. */
  constructor(file: LinkedFile, { hasShortForms = true } = {}) {
    this.#hasShortForms = hasShortForms;
    for (const extension of file.reachedFiles().flatMap(({ extensions }) => extensions)) {
      const extended = extension.file.findType(extension.extendee, extension.parent)?.fullName;
      if (extended !== undefined) append(this.#extensions, extended, extension);
    }
  }

  /** Throws SchemaError if this message, or one that it can hold, has no single meaning on the wire. */
  of(type: MessageType): MessageLayout {
    const layout = this.#begin(type) as MessageLayout;
    for (let next; (next = this.#unfinished.pop());) this.#finish(next);
    return layout;
  }

  #begin(type: NamedType): MessageLayout | EnumLayout {
    if (!this.#layouts.has(type)) {
      this.#layouts.set(type, type.kind === 'enum' ? enumLayout(type) : emptyLayout(type.fullName));
      if (type.kind === 'message') this.#unfinished.push(type);
    }
    return this.#layouts.get(type)!;
  }

  #finish(message: MessageType): void {
    const layout = this.#layouts.get(message) as MessageLayout;
    const members = [{ name: undefined, fields: message.node.fields }, ...message.node.oneofs];
    for (const { name: oneof, fields } of members) {
      for (const field of fields) {
        const refuse = (cause: string): Error =>
          schemaError(field, `the field ${quote(`${message.fullName}.${field.name}`)} ${cause}`);
        if (field.number < 1 || field.number > MAX_FIELD_NUMBER) {
          throw refuse(`needs a number from 1 to ${MAX_FIELD_NUMBER}`);
        }
        if (layout.byNumber.has(field.number))
          throw refuse(`has the number ${field.number}, as another field does`);
        if (layout.byName.has(field.name)) throw refuse('is declared twice');
        addField(layout, { ...this.#field(field, message.file, message, oneof !== undefined), oneof });
      }
    }
    for (const field of members.flatMap(({ fields }) => fields)) {
      const jsonName = optionText(field.options, 'json_name') ?? defaultJsonName(field.name);
      if (!layout.byName.has(jsonName)) layout.byName.set(jsonName, layout.byName.get(field.name)!);
    }
    for (const { field, file, parent, fullName } of this.#extensions.get(message.fullName) ?? []) {
      const name = `[${fullName}]`;
      // Two imports may each claim a number or a name. The one that is nearer to the schema keeps it.
      if (layout.byNumber.has(field.number) || layout.byName.has(name)) continue;
      if (field.number < 1 || field.number > MAX_FIELD_NUMBER) continue;
      addField(layout, { ...this.#field(field, file, parent, true), name });
    }
    layout.fields.sort((a, b) => a.number - b.number);
    const wellKnown = this.#hasShortForms && WELL_KNOWN_TYPES.get(layout.fullName);
    if (wellKnown && wellKnown.fields === layout.fields.map(declarationOf).join(', '))
      layout.wellKnown = wellKnown;
  }

  #field(field: Field, file: LinkedFile, scope: MessageType | undefined, hasPresence: boolean): FieldLayout {
    const { name, number, label, keyType } = field;
    const laidOut = (type: Scalar | NamedType): ValueType =>
      typeof type === 'string' ? type : this.#begin(type);
    const mapOf = (key: string, value: Scalar | NamedType): FieldLayout => {
      const type = entryLayout(mapKey(key, field), laidOut(value));
      return { name, number, type, shape: 'map', wireType: WireType.LengthDelimited, isPacked: false };
    };
    const declared = file.fieldType(field, scope);
    if (keyType !== undefined) return mapOf(keyType, declared);
    const entry = label === 'repeated' ? mapFieldsOf(declared) : undefined;
    if (entry?.key.number === 1 && entry.value.number === 2) {
      const entryType = declared as MessageType;
      return mapOf(entry.key.type, entryType.file.fieldType(entry.value, entryType));
    }

    const type = laidOut(declared);
    const wireType = field.group ? WireType.StartGroup : wireTypeOf(type);
    const isProto3 = file.node.syntax === 'proto3';
    const canPack = label === 'repeated' && wireTypeOf(type) !== WireType.LengthDelimited;
    const isPacked = canPack && (optionText(field.options, 'packed') ?? String(isProto3)) === 'true';
    const shape = label ?? (isProto3 && !hasPresence && !isMessage(type) ? 'implicit' : 'optional');
    return { name, number, type, shape, wireType, isPacked };
  }
}
