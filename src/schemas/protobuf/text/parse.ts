/**
 * Parses a .proto file of proto2 or proto3. The grammar is that of Confluent's registry, which takes more than protoc does:
 * a name may hold hyphens and dots, for example, and two fields may share a number.
 */
import { quote } from '../../../host/wording.ts';
import {
  emptyFile,
  emptyMessage,
  isFieldProperty,
  MAX_ENUM_NUMBER,
  MAX_FIELD_NUMBER,
  schemaError,
  tidyPath,
} from '../file.ts';
import type { Declarations, Enum, Extend, Field, Message, Method, MethodArgument, Oneof } from '../file.ts';
import type { Option, ProtoFile, Range, Reserved, Service } from '../file.ts';
import { parseOption, parseOptionList } from './options.ts';
import { Scanner } from './scanner.ts';

const LABELS = ['optional', 'required', 'repeated'] as const;

class Parser {
  readonly #scanner: Scanner;
  readonly #file = emptyFile();

  constructor(text: string) {
    this.#scanner = new Scanner(text);
  }

  parseFile(): ProtoFile {
    const scanner = this.#scanner;
    const file = this.#file;
    if (scanner.takeWord('syntax')) this.#syntax();
    while (scanner.peek() !== '') {
      const { line } = scanner;
      if (scanner.take(';') || this.#declaration(file)) continue;
      if (scanner.takeWord('package')) {
        file.packageName = scanner.word("the package's name");
        scanner.expect(';', "after the package's name");
      } else if (scanner.takeWord('import')) {
        this.#import(line);
      } else if (scanner.takeWord('service')) {
        file.services.push(this.#service(line));
      } else if (scanner.peekWord() === 'syntax') {
        throw scanner.error('the syntax must be declared once, before everything else');
      } else if (scanner.peekWord() === 'edition') {
        throw scanner.error('Protobuf editions are not supported; use syntax = "proto3" or "proto2"');
      } else {
        throw scanner.expected('message, enum, import, package, option, service or extend');
      }
    }
    return file;
  }

  #syntax(): void {
    const { line } = this.#scanner;
    this.#scanner.expect('=', 'after "syntax"');
    const syntax = this.#scanner.string('proto2 or proto3');
    if (syntax !== 'proto2' && syntax !== 'proto3') {
      throw schemaError({ line }, `the syntax must be "proto2" or "proto3", and not ${quote(syntax)}`);
    }
    this.#file.syntax = syntax;
    this.#scanner.expect(';', 'after the syntax');
  }

  #import(line: number): void {
    const scanner = this.#scanner;
    const modifier = ['public', 'weak'].find((word) => scanner.takeWord(word));
    const path = scanner.isAtString()
      ? scanner.string('a path')
      : scanner.word('the path of a file, in quotes');
    scanner.expect(';', 'after the import');
    // Confluent leaves a weak import out.
    if (modifier !== 'weak')
      this.#file.imports.push({ path: tidyPath(path), isPublic: modifier === 'public', line });
  }

  /** Reads a block in braces. `statement` reads each statement in it that is not empty. */
  #block(owner: string, statement: (line: number) => void, { allowsEmptyStatements = true } = {}): void {
    const scanner = this.#scanner;
    const { line } = scanner;
    scanner.expect('{', `to open the ${owner}`);
    scanner.nested(() => {
      while (!scanner.take('}')) {
        if (scanner.peek() === '') throw scanner.expected(`"}" to close the ${owner} of line ${line}`);
        if (!allowsEmptyStatements || !scanner.take(';')) statement(scanner.line);
      }
    });
  }

  /** Reads an option statement if one is next. */
  #option(options: Option[]): boolean {
    if (!this.#scanner.takeWord('option')) return false;
    options.push(parseOption(this.#scanner));
    this.#scanner.expect(';', 'after the option');
    return true;
  }

  /** Reads a statement that a file and a message have in common, if one is next. */
  #declaration(owner: Declarations): boolean {
    const scanner = this.#scanner;
    const { line } = scanner;
    if (scanner.takeWord('message'))
      owner.messages.push(this.#message(scanner.word("the message's name"), line));
    else if (scanner.takeWord('enum')) owner.enums.push(this.#enum(line));
    else if (scanner.takeWord('extend')) owner.extends.push(this.#extend(line));
    else return this.#option(owner.options);
    return true;
  }

  #message(name: string, firstLine: number): Message {
    const scanner = this.#scanner;
    const message = emptyMessage(name, firstLine);
    this.#block('message', (line) => {
      if (this.#declaration(message)) return;
      if (scanner.takeWord('oneof')) message.oneofs.push(this.#oneof(line));
      else if (scanner.takeWord('reserved')) message.reserved.push(this.#reserved(MAX_FIELD_NUMBER, line));
      else if (scanner.takeWord('extensions')) {
        const ranges = this.#commaSeparated(() => this.#range(MAX_FIELD_NUMBER));
        message.extensionRanges.push({ ranges, options: parseOptionList(scanner), line });
        scanner.expect(';', 'after the extension range');
      } else message.fields.push(this.#field(line, 'message'));
    });
    return message;
  }

  #oneof(firstLine: number): Oneof {
    const oneof: Oneof = {
      name: this.#scanner.word("the oneof's name"),
      fields: [],
      options: [],
      line: firstLine,
    };
    const statement = (line: number): void => {
      if (!this.#option(oneof.options)) oneof.fields.push(this.#field(line, 'oneof'));
    };
    this.#block('oneof', statement, { allowsEmptyStatements: false });
    return oneof;
  }

  #extend(firstLine: number): Extend {
    const extendee = this.#scanner.word('the name of the message to extend');
    const fields: Field[] = [];
    this.#block('extend block', (line) => fields.push(this.#field(line, 'extend block')));
    // Confluent leaves a group out of an extend block.
    return { extendee, fields: fields.filter((field) => !field.group), line: firstLine };
  }

  #field(line: number, owner: 'message' | 'oneof' | 'group' | 'extend block'): Field {
    const scanner = this.#scanner;
    if (owner === 'group' && ['message', 'enum', 'oneof', 'option'].includes(scanner.peekWord())) {
      throw scanner.error('a group can hold only plain fields; use a nested message');
    }
    const label = LABELS.find((word) => scanner.takeWord(word));
    const { type, keyType } = this.#fieldType();
    const name = this.#memberName("the field's name");
    scanner.expect('=', `after the field name ${quote(name)}`);
    const number = scanner.integer("the field's number");

    const refuse = (cause: string): Error => schemaError({ line }, `the field ${quote(name)} ${cause}`);
    const isProto3 = this.#file.syntax === 'proto3';
    if (label && keyType) throw refuse(`is a map, so it cannot be ${label}`);
    if (label && owner === 'oneof') throw refuse(`is in a oneof, so it cannot be ${label}`);
    if (label === 'required' && isProto3) throw refuse('cannot be required in proto3');
    if (!label && !keyType && owner !== 'oneof' && !isProto3) {
      throw refuse('must be optional, required or repeated, unless the file begins with syntax = "proto3";');
    }

    if (type === 'group' && !keyType) {
      if (owner === 'group') throw refuse('is a group within a group; use a nested message');
      const group = emptyMessage(name, line);
      this.#block('group', (at) => group.fields.push(this.#field(at, 'group')), {
        allowsEmptyStatements: false,
      });
      return { name: name.toLowerCase(), number, label, type: name, options: [], group, line };
    }
    const options = parseOptionList(scanner);
    const odd = options.find((option) => isFieldProperty(option) && !('text' in option.value));
    if (odd) throw refuse(`must have a single value as its ${odd.name}`);
    scanner.endOfField(`after the field ${quote(name)}`);
    return { name, number, label, type, keyType, options, line };
  }

  #fieldType(): Pick<Field, 'type' | 'keyType'> {
    const scanner = this.#scanner;
    if (!scanner.takeWord('map')) return { type: scanner.word('a field, or "}"') };
    scanner.expect('<', 'after "map"');
    const keyType = scanner.word("the type of the map's keys");
    scanner.expect(',', "after the type of the map's keys");
    const type = scanner.word("the type of the map's values");
    scanner.expect('>', "after the type of the map's values");
    return { type, keyType };
  }

  #memberName(what: string): string {
    if (/^\d/.test(this.#scanner.peekWord()))
      throw this.#scanner.expected(`${what}, which cannot begin with a digit`);
    return this.#scanner.word(what);
  }

  #commaSeparated<T>(read: () => T): T[] {
    const items = [read()];
    while (this.#scanner.take(',')) items.push(read());
    return items;
  }

  #range(max: number): Range {
    const scanner = this.#scanner;
    const from = scanner.integer('a number');
    if (!scanner.takeWord('to')) return { from };
    if (/^0x/i.test(scanner.peekWord())) throw scanner.expected('the end of the range in decimal digits');
    return { from, to: scanner.takeWord('max') ? max : scanner.integer('a number or "max"') };
  }

  #reserved(max: number, line: number): Reserved {
    const scanner = this.#scanner;
    const items = this.#commaSeparated(() =>
      scanner.isAtString() ? scanner.string('a name') : this.#range(max),
    );
    scanner.endOfField('after the reserved numbers or names');
    return { items, line };
  }

  #enum(firstLine: number): Enum {
    const scanner = this.#scanner;
    const node: Enum = {
      name: scanner.word("the enum's name"),
      values: [],
      reserved: [],
      options: [],
      line: firstLine,
    };
    this.#block('enum', (line) => {
      if (this.#option(node.options)) return;
      if (scanner.takeWord('reserved')) {
        node.reserved.push(this.#reserved(MAX_ENUM_NUMBER, line));
        return;
      }
      const name = this.#memberName("an enum value's name");
      scanner.expect('=', `after the enum value ${quote(name)}`);
      const number = scanner.integer("the enum value's number");
      node.values.push({ name, number, options: parseOptionList(scanner), line });
      scanner.endOfField(`after the enum value ${quote(name)}`);
    });
    return node;
  }

  #service(firstLine: number): Service {
    const scanner = this.#scanner;
    const service: Service = {
      name: scanner.word("the service's name"),
      methods: [],
      options: [],
      line: firstLine,
    };
    this.#block('service', (line) => {
      if (this.#option(service.options)) return;
      if (!scanner.takeWord('rpc')) throw scanner.expected('rpc, option or "}"');
      service.methods.push(this.#method(line));
    });
    return service;
  }

  #method(line: number): Method {
    const scanner = this.#scanner;
    const name = scanner.word("the method's name");
    const request = this.#methodArgument('request');
    if (!scanner.takeWord('returns')) throw scanner.expected('"returns"');
    const method: Method = { name, request, response: this.#methodArgument('response'), options: [], line };
    if (scanner.peek() !== '{') scanner.expect(';', 'after the method');
    else {
      this.#block('method', () => {
        if (!this.#option(method.options)) throw scanner.expected('option or "}"');
      });
    }
    return method;
  }

  #methodArgument(role: string): MethodArgument {
    const scanner = this.#scanner;
    scanner.expect('(', `before the type of the ${role}`);
    const isStream = scanner.takeWord('stream');
    const type = scanner.word(`the type of the ${role}`);
    scanner.expect(')', `after the type of the ${role}`);
    return { type, isStream };
  }
}

/** Throws SchemaError, which names the line. */
export function parseProto(text: string): ProtoFile {
  return new Parser(text).parseFile();
}
