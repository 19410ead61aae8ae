/**
 * Turns a file into the FileDescriptorProto that protoc would make of it, for `format=serialized`. One thing differs: the
 * messages of maps and groups come after the declared ones, so that a record's message path means the same in both forms.
 */
import { SchemaError, ValueError } from '../../format.ts';
import type { BuiltIns } from '../built-ins.ts';
import { encodeMessage } from '../codec/encode.ts';
import type { MessageLayout } from '../codec/layout.ts';
import { defaultJsonName, groups, mapEntryName, MAX_ENUM_NUMBER, MAX_FIELD_NUMBER } from '../file.ts';
import { checkOutputLength, optionText, plainFields, valueWithPath } from '../file.ts';
import type { Enum, Extend, Field, Located, Message, Option, Range, Reserved, Service } from '../file.ts';
import type { LinkedFile, MessageType } from '../symbols.ts';
import { descriptorLayouts } from './layouts.ts';
import { addOption, wordValue } from './options.ts';
import type * as Proto from './protos.ts';

type Scope = MessageType | undefined;

/** A message's ranges leave out their end, and an enum's include it. */
function writeRange({ from, to }: Range, isOfEnum = false): Proto.Range {
  if (to !== undefined && to >= MAX_FIELD_NUMBER)
    return { start: from, end: isOfEnum ? MAX_ENUM_NUMBER : MAX_FIELD_NUMBER + 1 };
  return { start: from, end: (to ?? from) + Number(!isOfEnum) };
}

function writeReserved(
  reserved: readonly Reserved[],
  isOfEnum: boolean,
): Pick<Proto.Enum, 'reserved_range' | 'reserved_name'> {
  const items = reserved.flatMap((statement) => statement.items);
  return {
    reserved_range: items
      .filter((item) => typeof item !== 'string')
      .map((range) => writeRange(range, isOfEnum)),
    reserved_name: items.filter((item) => typeof item === 'string'),
  };
}

/** A descriptor spells a number's default in decimal digits. */
function writeDefault({ type, options }: Field): string | undefined {
  const text = optionText(options, 'default');
  if (text === undefined || !/^(float|double|[su]?int\d\d|s?fixed\d\d)$/.test(type)) return text;
  const value = wordValue(text);
  return typeof value === 'bigint' || Number.isFinite(value) ? String(value) : text;
}

class DescriptorWriter {
  readonly #file: LinkedFile;
  readonly #layoutOf: (name: string) => MessageLayout;
  /** The paths of the built-in files whose names the file uses. It need not import them, but its descriptor must. */
  readonly #usedBuiltIns = new Set<string>();
  /** The length so far of the parts that the text has once and the descriptor repeats. */
  #repeatedLength = 0;

  constructor(file: LinkedFile, builtIns: BuiltIns) {
    this.#file = file;
    this.#layoutOf = descriptorLayouts(file, builtIns);
  }

  bytes(): Uint8Array {
    const { node } = this.#file;
    const declarations = {
      message_type: node.messages.map((message) => this.#message(message)),
      enum_type: node.enums.map((each) => this.#enum(each, undefined)),
      extension: this.#extensions(node.extends, undefined),
      service: node.services.map((service) => this.#service(service)),
      options: this.#options('File', node.options, undefined),
    };
    const publicPaths = new Set(node.imports.filter(({ isPublic }) => isPublic).map(({ path }) => path));
    const dependency = [...new Set([...node.imports.map(({ path }) => path), ...this.#usedBuiltIns])];
    const proto: Proto.File = {
      // The registry does not know the file's name. Confluent gives this one, and clients replace it.
      name: 'default',
      package: node.packageName,
      syntax: node.syntax === 'proto3' ? 'proto3' : undefined,
      dependency,
      public_dependency: dependency.flatMap((path, index) => (publicPaths.has(path) ? index : [])),
      weak_dependency: [],
      ...declarations,
    };
    return encodeMessage(this.#layoutOf('FileDescriptorProto'), proto);
  }

  #repeat(length: number): void {
    checkOutputLength((this.#repeatedLength += length));
  }

  #use({ fullName, file }: { fullName: string; file: LinkedFile }): string {
    if (file.path !== '') this.#usedBuiltIns.add(file.path);
    this.#repeat(fullName.length);
    return fullName;
  }

  #typeName(name: string, scope: Scope, place: Located): string {
    return `.${this.#use(this.#file.resolve(name, scope, place))}`;
  }

  #options(owner: string, options: readonly Option[], scope: Scope): Proto.Options | undefined {
    const proto = Object.create(null) as Proto.Options;
    for (const option of options) {
      const extension = option.isCustom ? this.#file.findExtension(option.name, scope) : undefined;
      if (option.isCustom && !extension) continue;
      const name = extension ? `[${this.#use(extension)}]` : option.name;
      addOption(proto, this.#layoutOf(`${owner}Options`), name, valueWithPath(option));
    }
    return Object.keys(proto).length > 0 ? proto : undefined;
  }

  #fieldType(field: Field, scope: Scope): Proto.Field {
    if (field.keyType !== undefined && scope) {
      return {
        label: 'LABEL_REPEATED',
        type: 'TYPE_MESSAGE',
        type_name: `.${this.#use(scope)}.${mapEntryName(field.name)}`,
      };
    }
    const label = `LABEL_${(field.label ?? 'optional').toUpperCase()}`;
    const type = this.#file.fieldType(field, scope);
    if (typeof type === 'string') return { label, type: `TYPE_${type.toUpperCase()}` };
    return {
      label,
      type: field.group ? 'TYPE_GROUP' : `TYPE_${type.kind.toUpperCase()}`,
      type_name: `.${this.#use(type)}`,
    };
  }

  #field(field: Field, scope: Scope): Proto.Field {
    return {
      name: field.name,
      number: field.number,
      ...this.#fieldType(field, scope),
      default_value: writeDefault(field),
      json_name: optionText(field.options, 'json_name') ?? defaultJsonName(field.name),
      options: this.#options('Field', field.options, scope),
      proto3_optional: (field.label === 'optional' && this.#file.node.syntax === 'proto3') || undefined,
    };
  }

  #extensions(blocks: readonly Extend[], scope: Scope): Proto.Field[] {
    return blocks.flatMap((block) => {
      if (block.fields.length === 0) return [];
      const extendee = this.#typeName(block.extendee, scope, block);
      return block.fields.map((field) => ({ ...this.#field(field, scope), extendee }));
    });
  }

  #mapEntry(field: Field, scope: MessageType): Partial<Proto.Message> {
    const part = (name: string, number: number, type: string): Proto.Field =>
      this.#field({ name, number, type, options: [], line: field.line }, scope);
    const parts = [part('key', 1, field.keyType!), part('value', 2, field.type)];
    return { name: mapEntryName(field.name), field: parts, options: { map_entry: true } };
  }

  #message(message: Message): Proto.Message {
    const scope = this.#file.typeOf(message);
    // The fields are in the order of the stored text.
    const members = [
      ...plainFields(message).map((field) => ({ field, oneof_index: undefined })),
      ...message.oneofs.flatMap((oneof, index) =>
        [...plainFields(oneof), ...groups(oneof)].map((field) => ({ field, oneof_index: index })),
      ),
      ...groups(message).map((field) => ({ field, oneof_index: undefined })),
    ];
    const fields = members.map(({ field, oneof_index }) => ({ ...this.#field(field, scope), oneof_index }));
    const oneofs = message.oneofs.map(({ name, options }) => ({
      name,
      options: this.#options('Oneof', options, scope),
    }));
    const names = new Set([...fields, ...oneofs].map(({ name }) => name));
    // An optional field of proto3 gets its presence from a oneof of its own.
    for (const field of fields.filter(({ proto3_optional }) => proto3_optional)) {
      let name = field.name!.replace(/^_?/, '_');
      if (names.has(name)) name = `X${name}`;
      field.oneof_index = oneofs.push({ name, options: undefined }) - 1;
    }
    const generated = members.flatMap(({ field }) => {
      if (field.group) return this.#message(field.group);
      return field.keyType === undefined ? [] : (this.#mapEntry(field, scope) as Proto.Message);
    });
    return {
      name: message.name,
      field: fields,
      oneof_decl: oneofs,
      nested_type: [...message.messages.map((nested) => this.#message(nested)), ...generated],
      enum_type: message.enums.map((each) => this.#enum(each, scope)),
      extension: this.#extensions(message.extends, scope),
      extension_range: message.extensionRanges.flatMap(({ ranges, options }) => {
        const shared = this.#options('ExtensionRange', options, scope);
        if (shared)
          this.#repeat(ranges.length * encodeMessage(this.#layoutOf('ExtensionRangeOptions'), shared).length);
        return ranges.map((range) => ({ ...writeRange(range), options: shared }));
      }),
      ...writeReserved(message.reserved, false),
      options: this.#options('Message', message.options, scope),
    };
  }

  #enum({ name, values, reserved, options }: Enum, scope: Scope): Proto.Enum {
    return {
      name,
      value: values.map((value) => ({
        name: value.name,
        number: value.number,
        options: this.#options('EnumValue', value.options, scope),
      })),
      ...writeReserved(reserved, true),
      options: this.#options('Enum', options, scope),
    };
  }

  #service({ name, methods, options }: Service): Proto.Service {
    return {
      name,
      method: methods.map((method) => ({
        name: method.name,
        input_type: this.#typeName(method.request.type, undefined, method),
        output_type: this.#typeName(method.response.type, undefined, method),
        client_streaming: method.request.isStream || undefined,
        server_streaming: method.response.isStream || undefined,
        options: this.#options('Method', method.options, undefined),
      })),
      options: this.#options('Service', options, undefined),
    };
  }
}

/** Throws SchemaError for a file that the registry accepts but that has no descriptor, such as a map of an unknown type. */
export function writeDescriptor(file: LinkedFile, builtIns: BuiltIns): Buffer {
  try {
    return Buffer.from(new DescriptorWriter(file, builtIns).bytes());
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new SchemaError(`the schema cannot be written as a descriptor: ${error.message}`);
  }
}
