/**
 * What `normalize=true` does to a file: full type names, maps in their short form, and imports, fields, values, ranges and
 * options in order. Messages keep their order, because records name them by position.
 */
import { append, byName, compareText, isFieldProperty, isMapEntry, plainFields } from '../file.ts';
import type { Declarations, Enum, Extend, Field, Import, Located, Message, Option } from '../file.ts';
import type { ProtoFile, Range, Reserved, Service } from '../file.ts';
import { isScalar, mapKey } from '../scalars.ts';
import { type LinkedFile, mapFieldsOf, type MessageType } from '../symbols.ts';
import { normalNumber, normalOptions } from './normalize-options.ts';

type Scope = MessageType | undefined;

function byNumber(a: { number: number }, b: { number: number }): number {
  return a.number - b.number;
}

function shortRange(range: Range): Range {
  return range.to === range.from ? { from: range.from } : range;
}

function normalReserved(reserved: readonly Reserved[]): Reserved[] {
  const items = reserved.flatMap((statement) => statement.items);
  const ranges = items
    .filter((item) => typeof item !== 'string')
    .sort((a, b) => a.from - b.from || (a.to ?? a.from) - (b.to ?? b.from));
  const names = items.filter((item) => typeof item === 'string').sort(compareText);
  return [...ranges.map(shortRange), ...names].map((item) => ({ items: [item] }));
}

function normalImports(imports: readonly Import[]): Import[] {
  const distinct = new Map(imports.map((each) => [`${each.isPublic} ${each.path}`, each]));
  return [...distinct.values()].sort((a, b) => compareText(a.path, b.path));
}

class Normalizer {
  readonly #file: LinkedFile;

  constructor(file: LinkedFile) {
    this.#file = file;
  }

  file(): ProtoFile {
    const { node } = this.#file;
    return {
      ...this.#declarations(node, undefined),
      syntax: node.syntax === 'proto3' ? 'proto3' : undefined,
      packageName: node.packageName,
      imports: normalImports(node.imports),
      services: node.services.map((service) => this.#service(service)),
    };
  }

  #options(options: readonly Option[], scope: Scope): Option[] {
    return normalOptions(options, this.#file, scope);
  }

  #fullName(type: string, scope: Scope, place: Located): string {
    return `.${this.#file.resolve(type, scope, place).fullName}`;
  }

  #declarations(owner: Declarations, scope: Scope): Declarations {
    return {
      options: this.#options(owner.options, scope),
      messages: owner.messages
        .filter((message) => !isMapEntry(message))
        .map((message) => this.#message(message)),
      enums: owner.enums.map((node) => this.#enum(node, scope)),
      extends: this.#extends(owner.extends, scope),
    };
  }

  #message(message: Message): Message {
    const scope = this.#file.typeOf(message);
    const oneofs = message.oneofs.map((oneof) => {
      const normal = {
        name: oneof.name,
        fields: this.#fields(oneof.fields, scope),
        options: this.#options(oneof.options, scope),
      };
      return { ...normal, number: plainFields(normal)[0]?.number ?? 0 };
    });
    const extensionRanges = message.extensionRanges.flatMap((statement) => {
      const options = this.#options(statement.options, scope);
      return statement.ranges.map((range) => ({ ranges: [shortRange(range)], options, number: range.from }));
    });
    return {
      ...this.#declarations(message, scope),
      name: message.name,
      fields: this.#fields(message.fields, scope),
      oneofs: oneofs.sort(byNumber),
      reserved: normalReserved(message.reserved),
      extensionRanges: extensionRanges.sort(byNumber),
    };
  }

  #fields(fields: readonly Field[], scope: Scope): Field[] {
    return fields.map((field) => this.#field(field, scope)).sort(byNumber);
  }

  #field(field: Field, scope: Scope): Field {
    if (field.group)
      return { ...field, group: { ...field.group, fields: this.#fields(field.group.fields, scope) } };
    const holdsNumbers =
      !field.keyType && isScalar(field.type) && field.type !== 'string' && field.type !== 'bool';
    const own = field.options.filter(isFieldProperty).map((option): Option => {
      if (option.name !== 'default' || !holdsNumbers || !('text' in option.value)) return option;
      return { ...option, value: { kind: 'word', text: normalNumber(option.value.text) } };
    });
    const options = [
      ...this.#options(
        field.options.filter((option) => !isFieldProperty(option)),
        scope,
      ),
      ...own,
    ];
    return { ...field, ...this.#fieldType(field, scope), options };
  }

  #fieldType(field: Field, scope: Scope): Partial<Field> {
    // Confluent accepts a map whose values have an unknown type.
    const valueType = (type: string): string => {
      const found = isScalar(type) ? undefined : this.#file.findType(type, scope);
      return found ? `.${found.fullName}` : type;
    };
    if (field.keyType !== undefined)
      return { keyType: mapKey(field.keyType, field), type: valueType(field.type) };
    const type = this.#file.fieldType(field, scope);
    const entry = mapFieldsOf(type);
    if (entry)
      return { label: undefined, keyType: mapKey(entry.key.type, field), type: valueType(entry.value.type) };
    return typeof type === 'string' ? {} : { type: `.${type.fullName}` };
  }

  #extends(blocks: readonly Extend[], scope: Scope): Extend[] {
    const byExtendee = new Map<string, Field[][]>();
    for (const block of blocks) {
      // As in Confluent, a block without fields may name a message that does not exist.
      const isIdle = block.fields.length === 0 && !this.#file.findType(block.extendee, scope);
      const extendee = isIdle ? block.extendee : this.#fullName(block.extendee, scope, block);
      append(byExtendee, extendee, block.fields);
    }
    return Array.from(byExtendee, ([extendee, fields]) => ({
      extendee,
      fields: this.#fields(fields.flat(), scope),
    }));
  }

  #enum({ name, values, reserved, options }: Enum, scope: Scope): Enum {
    return {
      name,
      values: values
        .map((value) => ({ ...value, options: this.#options(value.options, scope) }))
        .sort((a, b) => byNumber(a, b) || byName(a, b)),
      reserved: normalReserved(reserved),
      options: this.#options(options, scope),
    };
  }

  #service({ name, methods, options }: Service): Service {
    return {
      name,
      options: this.#options(options, undefined),
      methods: methods.map((method) => ({
        name: method.name,
        request: { ...method.request, type: this.#fullName(method.request.type, undefined, method) },
        response: { ...method.response, type: this.#fullName(method.response.type, undefined, method) },
        options: this.#options(method.options, undefined),
      })),
    };
  }
}

/** Throws SchemaError for a type that is not defined, so this is also how a new schema's names are checked. */
export function normalize(file: LinkedFile): ProtoFile {
  return new Normalizer(file).file();
}
