/**
 * Turns a FileDescriptorProto into a file, as Confluent's registry does for the clients that send one in place of text.
 * Like Confluent, it keeps map entries as messages, makes a group a plain message, and drops every custom option but
 * `confluent.*_meta`.
 */
import { quote } from '../../../host/wording.ts';
import { SchemaError, ValueError } from '../../format.ts';
import { type BuiltIns, META_PATH } from '../built-ins.ts';
import { decodeMessage } from '../codec/decode.ts';
import { append, emptyFile, mapValue, standardOption, tidyPath } from '../file.ts';
import type { Enum, Extend, Field, Label, Message, Oneof, Option, OptionValue } from '../file.ts';
import type { ProtoFile, Range, Reserved, Service } from '../file.ts';
import { descriptorLayouts } from './layouts.ts';
import type * as Proto from './protos.ts';

/** The standard options that Confluent keeps, in the order in which it prints them. */
const KEPT_OPTIONS = {
  file: `java_package java_outer_classname java_multiple_files java_generate_equals_and_hash java_string_check_utf8
    optimize_for go_package cc_generic_services java_generic_services py_generic_services deprecated cc_enable_arenas
    objc_class_prefix csharp_namespace swift_prefix php_class_prefix php_namespace php_metadata_namespace ruby_package`,
  message: 'no_standard_descriptor_accessor deprecated map_entry',
  field: 'ctype packed jstype deprecated debug_redact retention targets',
  enum: 'allow_alias deprecated',
  enum_value: 'deprecated debug_redact',
  service: 'deprecated',
  method: 'deprecated idempotency_level',
  extension_range: 'declaration verification',
};

/** A descriptor's names can be any text, which must not become part of the printed file's syntax. */
function word(name: string | undefined, what: string): string {
  if (name === undefined || !/^[\w.-]+$/.test(name))
    throw new SchemaError(`${quote(name ?? '')} is not valid as ${what}`);
  return name;
}

/** The text has these strings in quotes, but without escapes. */
function unescaped(text: string, what: string): string {
  if (/["\\]/.test(text)) throw new SchemaError(`${quote(text)} is not valid as ${what}`);
  return text;
}

function metaValue({ doc, params, tags }: Proto.Meta): OptionValue | undefined {
  const text = (value: string): OptionValue => ({ kind: 'string', text: value });
  const pairs = Object.entries(params).map(([key, value]) => {
    const pair = Object.entries({ key: text(key), value: text(value) });
    // Confluent prints the two parameters of a decimal with their value first.
    return mapValue(key === 'precision' || key === 'scale' ? pair.reverse() : pair);
  });
  const members: [string, OptionValue][] = [];
  if (doc !== '') members.push(['doc', text(doc)]);
  if (pairs.length > 0) members.push(['params', { kind: 'list', items: pairs }]);
  if (tags.length > 0) members.push(['tags', { kind: 'list', items: tags.map(text) }]);
  return members.length > 0 ? mapValue(members) : undefined;
}

function optionValue(value: unknown, isText: boolean): OptionValue {
  if (typeof value !== 'object')
    return { kind: isText && typeof value === 'string' ? 'string' : 'word', text: String(value as string) };
  return mapValue(Object.entries(value!).map(([name, member]) => [name, optionValue(member, true)]));
}

function readOptions(owner: keyof typeof KEPT_OPTIONS, proto: Proto.Options | undefined): Option[] {
  if (!proto) return [];
  const options = KEPT_OPTIONS[owner].split(/\s+/).flatMap((name) =>
    [proto[name] ?? []]
      .flat()
      // A number is the value of an enum that a later release of Protobuf has added.
      .filter((value) => typeof value !== 'number')
      // Only a file has options that are text. Any other string is an enum's value.
      .map((value): Option => ({
        name,
        isCustom: false,
        path: [],
        value: optionValue(value, owner === 'file' && name !== 'optimize_for'),
      })),
  );
  const name = `confluent.${owner}_meta`;
  const meta = proto[`[${name}]`] as Proto.Meta | undefined;
  const value = meta && metaValue(meta);
  return value ? [...options, { name, isCustom: true, path: [], value }] : options;
}

/** A message's ranges leave out their end, and an enum's include it. */
function readRange({ start = 0, end = 0 }: Proto.Range, includesEnd: boolean): Range {
  const to = includesEnd ? end : end - 1;
  return to === start ? { from: start } : { from: start, to };
}

function readReserved(proto: Proto.Message | Proto.Enum, includesEnd: boolean): Reserved[] {
  const ranges = proto.reserved_range.map((range) => readRange(range, includesEnd));
  const names = proto.reserved_name.map((name) => unescaped(name, 'a reserved name'));
  return [...ranges, ...names].map((item) => ({ items: [item] }));
}

function isInOneof(proto: Proto.Field): boolean {
  return proto.oneof_index !== undefined && !proto.proto3_optional;
}

function readLabel(proto: Proto.Field, isProto3: boolean): Label | undefined {
  if (isInOneof(proto)) return undefined;
  if (proto.label === 'LABEL_REPEATED') return 'repeated';
  if (isProto3) return proto.proto3_optional ? 'optional' : undefined;
  return proto.label === 'LABEL_REQUIRED' ? 'required' : 'optional';
}

function readField(proto: Proto.Field, isProto3: boolean): Field {
  const name = word(proto.name, "a field's name");
  const type = word(
    proto.type_name ??
      String(proto.type ?? '')
        .replace('TYPE_', '')
        .toLowerCase(),
    `the type of ${name}`,
  );
  const options = readOptions('field', proto.options);
  if (proto.default_value !== undefined && !isProto3) {
    const text =
      type === 'string' ? proto.default_value : word(proto.default_value, `the default of ${name}`);
    options.push(standardOption('default', 'string', text));
  }
  if (proto.json_name !== undefined) options.push(standardOption('json_name', 'string', proto.json_name));
  return { name, number: proto.number ?? 0, label: readLabel(proto, isProto3), type, options };
}

function readExtends(protos: readonly Proto.Field[], isProto3: boolean): Extend[] {
  const byExtendee = new Map<string, Field[]>();
  for (const proto of protos)
    append(byExtendee, word(proto.extendee, 'a message to extend'), readField(proto, isProto3));
  return Array.from(byExtendee, ([extendee, fields]) => ({ extendee, fields }));
}

function readEnum(proto: Proto.Enum): Enum {
  return {
    name: word(proto.name, "an enum's name"),
    values: proto.value.map(({ name, number = 0, options }) => ({
      name: word(name, "an enum value's name"),
      number,
      options: readOptions('enum_value', options),
    })),
    reserved: readReserved(proto, true),
    options: readOptions('enum', proto.options),
  };
}

function readMessage(proto: Proto.Message, isProto3: boolean): Message {
  const fields: Field[] = [];
  const oneofs = proto.oneof_decl.map(({ name }): Oneof => ({
    name: word(name, "a oneof's name"),
    fields: [],
    options: [],
  }));
  for (const field of proto.field) {
    const siblings = isInOneof(field) ? oneofs[field.oneof_index!]?.fields : fields;
    if (!siblings)
      throw new SchemaError(`the field ${quote(field.name ?? '')} is in a oneof that its message lacks`);
    siblings.push(readField(field, isProto3));
  }
  return {
    name: word(proto.name, "a message's name"),
    fields,
    // Each optional field of proto3 has a oneof of its own, which stays empty here.
    oneofs: oneofs.filter((oneof) => oneof.fields.length > 0),
    reserved: readReserved(proto, false),
    extensionRanges: proto.extension_range.map((range) => ({
      ranges: [readRange(range, false)],
      options: readOptions('extension_range', range.options),
    })),
    messages: proto.nested_type.map((nested) => readMessage(nested, isProto3)),
    enums: proto.enum_type.map(readEnum),
    extends: readExtends(proto.extension, isProto3),
    options: readOptions('message', proto.options),
  };
}

function readService(proto: Proto.Service): Service {
  return {
    name: word(proto.name, "a service's name"),
    options: readOptions('service', proto.options),
    methods: proto.method.map((method) => ({
      name: word(method.name, "a method's name"),
      request: {
        type: word(method.input_type, "a request's type"),
        isStream: method.client_streaming ?? false,
      },
      response: {
        type: word(method.output_type, "a response's type"),
        isStream: method.server_streaming ?? false,
      },
      options: readOptions('method', method.options),
    })),
  };
}

function readFile(proto: Proto.File): ProtoFile {
  // Confluent takes any other syntax, such as that of editions, for none.
  const syntax = (['proto2', 'proto3'] as const).find((each) => each === proto.syntax);
  const isProto3 = syntax === 'proto3';
  const [publicIndexes, weakIndexes] = [new Set(proto.public_dependency), new Set(proto.weak_dependency)];
  return {
    ...emptyFile(),
    syntax,
    packageName: proto.package ? word(proto.package, "a package's name") : undefined,
    imports: proto.dependency.flatMap((path, index) => {
      return weakIndexes.has(index)
        ? []
        : { path: unescaped(tidyPath(path), 'an import'), isPublic: publicIndexes.has(index) };
    }),
    options: readOptions('file', proto.options),
    messages: proto.message_type.map((message) => readMessage(message, isProto3)),
    enums: proto.enum_type.map(readEnum),
    extends: readExtends(proto.extension, isProto3),
    services: proto.service.map(readService),
  };
}

/** Throws SchemaError. */
export function readDescriptor(bytes: Buffer, builtIns: BuiltIns): ProtoFile {
  try {
    const layout = descriptorLayouts(builtIns.file(META_PATH)!, builtIns)('FileDescriptorProto');
    return readFile(decodeMessage(layout, bytes) as unknown as Proto.File);
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new SchemaError(
      `the schema is neither the text of a .proto file nor a descriptor in base64: ${error.message}`,
    );
  }
}
