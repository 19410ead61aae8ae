/** Prints a .proto file in the layout in which Confluent's registry stores it. Ids and GUIDs depend on every byte. */
import { SchemaError } from '../../format.ts';
import { SCHEMA_LIMITS } from '../../limits.ts';
import {
  byName,
  groups,
  hasQuotedDefault,
  isFieldProperty,
  checkOutputLength,
  MAX_FIELD_NUMBER,
  optionText,
  plainFields,
  standardOption,
} from '../file.ts';
import type {
  Enum,
  Extend,
  Field,
  Message,
  Method,
  MethodArgument,
  Oneof,
  Option,
  OptionValue,
} from '../file.ts';
import type { ProtoFile, Range, Reserved, Service } from '../file.ts';

const ESCAPES = new Map(
  Object.entries({ '\x07': 'a', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't', '\v': 'v' }),
);

function quoted(text: string): string {
  // oxlint-disable-next-line no-control-regex
  return `"${text.replace(/[\x07-\r"'\\]/g, (character) => `\\${ESCAPES.get(character) ?? character}`)}"`;
}

function rangeText({ from, to }: Range): string {
  return to === undefined ? String(from) : `${from} to ${to >= MAX_FIELD_NUMBER ? 'max' : to}`;
}

/** `default` and `json_name` come last, once each. */
function fieldOptions(field: Field): Option[] {
  const { options } = field;
  const last = (name: string, kind: 'string' | 'word'): Option[] => {
    const text = optionText(options, name);
    return text === undefined ? [] : [standardOption(name, kind, text)];
  };
  return [
    ...options.filter((option) => !isFieldProperty(option)),
    ...last('default', hasQuotedDefault(field) ? 'string' : 'word'),
    ...last('json_name', 'string'),
  ];
}

class Printer {
  text = '';
  #indent = '';
  #depth = 0;
  readonly #isNormalized: boolean;

  constructor(isNormalized: boolean) {
    this.#isNormalized = isNormalized;
  }

  file(file: ProtoFile): void {
    if (file.syntax) this.#line(`syntax = "${file.syntax}";`);
    if (file.packageName !== undefined) this.#line(`package ${file.packageName};`);
    const imports = file.imports.toSorted((a, b) => Number(a.isPublic) - Number(b.isPublic));
    this.#section(imports, ({ path, isPublic }) =>
      this.#line(`import ${isPublic ? 'public ' : ''}"${path}";`),
    );
    this.#section(file.options, (option) => this.#optionStatement(option));
    this.#section([...file.messages, ...file.enums], (type) => this.#type(type));
    this.#section(file.extends, (extend) => this.#extend(extend));
    this.#section(file.services, (service) => this.#service(service));
  }

  #write(text: string): void {
    this.text += text;
    checkOutputLength(this.text.length);
  }

  #line(text: string): void {
    this.#write(`${this.#indent}${text}\n`);
  }

  #indented(print: () => void): void {
    const outer = this.#indent;
    this.#indent += '  ';
    print();
    this.#indent = outer;
  }

  /** Counts levels as the parser does. A repeated field of an option becomes a list, and the text must still read back. */
  #nested(print: () => void): void {
    if (++this.#depth > SCHEMA_LIMITS.depth) {
      throw new SchemaError(
        `the schema is nested more than ${SCHEMA_LIMITS.depth} levels deep once it is laid out`,
      );
    }
    print();
    this.#depth--;
  }

  #section<T>(items: readonly T[], print: (item: T) => void): void {
    if (items.length > 0) this.#line('');
    for (const item of items) print(item);
  }

  /** A block's sections are set apart by lines that have only the indentation of the block's heading. */
  #block(
    heading: string,
    sections: (section: <T>(items: readonly T[], print: (item: T) => void) => void) => void,
  ): void {
    this.#write(`${this.#indent}${heading} {`);
    let isEmpty = true;
    sections((items, print) => {
      if (items.length === 0) return;
      this.#write(isEmpty ? '\n' : `${this.#indent}\n`);
      isEmpty = false;
      this.#nested(() => this.#indented(() => items.forEach((item) => print(item))));
    });
    this.#write(isEmpty ? '}\n' : `${this.#indent}}\n`);
  }

  /** Prints items between brackets, one on each line. */
  #bracketed<T>(brackets: '[]' | '{}', items: readonly T[], print: (item: T) => void): void {
    this.#write(`${brackets[0]}\n`);
    this.#indented(() => {
      for (const [index, item] of items.entries()) {
        this.#write(this.#indent);
        print(item);
        this.#write(index < items.length - 1 ? ',\n' : '\n');
      }
    });
    this.#write(this.#indent + brackets[1]);
  }

  /** Like `#bracketed`, but a single item stays on the line. */
  #shortList<T>(items: readonly T[], print: (item: T) => void): void {
    if (items.length !== 1) return this.#bracketed('[]', items, print);
    this.#write('[');
    print(items[0]!);
    this.#write(']');
  }

  #value(value: OptionValue): void {
    if ('text' in value) return this.#write(value.kind === 'string' ? quoted(value.text) : value.text);
    this.#nested(() => {
      if (value.kind === 'list') return this.#bracketed('[]', value.items, (item) => this.#value(item));
      this.#bracketed('{}', [...value.entries], ([name, member]) => {
        this.#write(`${name}: `);
        this.#value(member);
      });
    });
  }

  #option({ name, isCustom, path, value }: Option): void {
    this.#write(`${[isCustom ? `(${name})` : name, ...path].join('.')} = `);
    if (value.kind === 'list') this.#nested(() => this.#shortList(value.items, (item) => this.#value(item)));
    else this.#value(value);
  }

  #optionStatement(option: Option): void {
    this.#write(`${this.#indent}option `);
    this.#option(option);
    this.#write(';\n');
  }

  #statement(text: string, options: readonly Option[]): void {
    this.#write(this.#indent + text + (options.length > 0 ? ' ' : ''));
    if (options.length > 0) this.#shortList(options, (option) => this.#option(option));
    this.#write(';\n');
  }

  #reserved({ items }: Reserved): void {
    this.#line(
      `reserved ${items.map((item) => (typeof item === 'string' ? `"${item}"` : rangeText(item))).join(', ')};`,
    );
  }

  #type(type: Message | Enum): void {
    if ('values' in type) this.#enum(type);
    else this.#message(type);
  }

  #message(message: Message): void {
    this.#block(`message ${message.name}`, (section) => {
      section(message.reserved, (reserved) => this.#reserved(reserved));
      section(message.options, (option) => this.#optionStatement(option));
      section(plainFields(message), (field) => this.#field(field));
      section(message.oneofs, (oneof) => this.#oneof(oneof));
      section(groups(message), (field) => this.#field(field));
      section(message.extensionRanges, ({ ranges, options }) =>
        this.#statement(`extensions ${ranges.map(rangeText).join(', ')}`, options),
      );
      section(message.extends, (extend) => this.#extend(extend));
      section([...message.messages, ...message.enums], (type) => this.#type(type));
    });
  }

  #field(field: Field): void {
    const { name, number, type, keyType, group } = field;
    const label = field.label ? `${field.label} ` : '';
    if (group) {
      this.#block(`${label}group ${group.name} = ${number}`, (section) =>
        section(group.fields, (member) => this.#field(member)),
      );
      return;
    }
    const options = fieldOptions(field);
    if (this.#isNormalized) options.sort(byName);
    this.#statement(`${label}${keyType ? `map<${keyType}, ${type}>` : type} ${name} = ${number}`, options);
  }

  #oneof(oneof: Oneof): void {
    // Normalized text has no empty oneof or extend block, but keeps the empty line that would come before it.
    if (this.#isNormalized && plainFields(oneof).length === 0) return;
    this.#block(`oneof ${oneof.name}`, (section) => {
      section(oneof.options, (option) => this.#optionStatement(option));
      section(plainFields(oneof), (field) => this.#field(field));
      section(groups(oneof), (field) => this.#field(field));
    });
  }

  #extend({ extendee, fields }: Extend): void {
    if (this.#isNormalized && fields.length === 0) return;
    this.#block(`extend ${extendee}`, (section) => section(fields, (field) => this.#field(field)));
  }

  #enum({ name, reserved, options, values }: Enum): void {
    this.#block(`enum ${name}`, (section) =>
      section([...reserved, ...options, ...values], (member) => {
        if ('items' in member) this.#reserved(member);
        else if ('value' in member) this.#optionStatement(member);
        else this.#statement(`${member.name} = ${member.number}`, member.options);
      }),
    );
  }

  #service({ name, options, methods }: Service): void {
    this.#block(`service ${name}`, (section) => {
      section(options, (option) => this.#optionStatement(option));
      section(methods, (method) => this.#method(method));
    });
  }

  #method({ name, request, response, options }: Method): void {
    const argument = ({ type, isStream }: MethodArgument): string => `(${isStream ? 'stream ' : ''}${type})`;
    const heading = `rpc ${name} ${argument(request)} returns ${argument(response)}`;
    if (options.length === 0) return this.#line(`${heading};`);
    this.#line(`${heading} {`);
    this.#nested(() => this.#indented(() => options.forEach((option) => this.#optionStatement(option))));
    this.#line('};');
  }
}

export function printProto(file: ProtoFile, { isNormalized = false } = {}): string {
  const printer = new Printer(isNormalized);
  printer.file(file);
  return printer.text;
}
