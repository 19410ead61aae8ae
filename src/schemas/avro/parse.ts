/**
 * Parses an Avro schema, and accepts what Confluent's registry does. That is more than the specification allows: a name may be
 * used before its definition, a definition may be repeated, and a default may fit any branch of a union.
 */
import { quote } from '../../host/wording.ts';
import type { Json, JsonObject } from '../json/parse.ts';
import { isInteger } from './defaults.ts';
import { FieldDefaults, readDefault } from './field-defaults.ts';
import { isSameDefinition } from './print.ts';
import { NOTHING, type Scope } from './scope.ts';
import { decimalShape } from './logical-types.ts';
import { attributesOf, optionalString, type Place, Source } from './source.ts';
import {
  type AvroType,
  type EnumType,
  type Field,
  type FixedType,
  isPrimitiveKind,
  type Name,
  type Named,
  type NamedType,
  qualify,
  typeName,
  type UnionType,
} from './types.ts';
import { describeJson } from './wording.ts';

/** Any type drops these members if it has no use for them. All others are kept as attributes. */
const RESERVED = [
  'type',
  'name',
  'namespace',
  'doc',
  'aliases',
  'fields',
  'symbols',
  'items',
  'values',
  'size',
];
const RESERVED_IN_FIELD = ['type', 'name', 'doc', 'aliases', 'default', 'order'];
const ORDERS = ['ascending', 'descending', 'ignore'];
const MAX_FIXED_SIZE = 2 ** 31 - 9;
/** Every name inside a namespace repeats it, so without a limit a schema's names could take gigabytes. */
const MAX_NAMESPACE_LENGTH = 500;

export interface Parsed {
  readonly root: AvroType;
  /** The named types that this text was the first to define. */
  readonly ownTypes: readonly NamedType[];
}

class Parser {
  readonly #source: Source;
  readonly #scope: Scope;
  readonly #ownTypes: NamedType[] = [];
  /** The records that use a name before its definition, as recursive ones do. Confluent takes no repeat of those. */
  readonly #unrepeatable = new Set<string>();
  readonly #defaults: FieldDefaults;

  constructor(source: Source, scope: Scope) {
    this.#source = source;
    this.#scope = scope;
    this.#defaults = new FieldDefaults(source, scope);
  }

  parse(): Parsed {
    const root = this.#type(this.#source.json, '', undefined);
    this.#scope.checkDefined(this.#source);
    this.#defaults.checkAgain();
    return { root, ownTypes: this.#ownTypes };
  }

  #type(json: Json | undefined, namespace: string, place: Place): AvroType {
    if (Array.isArray(json)) return this.#union(json, namespace);
    if (json instanceof Map) return this.#definition(json, namespace);
    if (typeof json !== 'string') {
      const hint = json === null ? '; the null type is written "null", in quotes' : '';
      throw this.#source.error(
        place,
        `a type is a name, an object or an array, but this is ${describeJson(json)}${hint}`,
      );
    }
    return isPrimitiveKind(json)
      ? { kind: json, attributes: NOTHING }
      : this.#scope.use(json, namespace, place);
  }

  #member(object: JsonObject, owner: string, member: string, namespace: string): AvroType {
    if (!object.has(member)) throw this.#source.wrongMember(object, owner, member, 'a type');
    return this.#type(object.get(member), namespace, object);
  }

  #definition(object: JsonObject, namespace: string): AvroType {
    const kind = this.#source.string(object, 'a type', 'type');
    const attributes = attributesOf(object, RESERVED);
    switch (kind) {
      case 'record':
      case 'error':
        return this.#record(object, namespace, kind === 'error');
      case 'enum':
        return this.#define(this.#enum(object, namespace), object);
      case 'fixed':
        return this.#define(this.#fixed(object, namespace), object);
      case 'array':
        return { kind, items: this.#member(object, 'an array', 'items', namespace), attributes };
      case 'map':
        return { kind, values: this.#member(object, 'a map', 'values', namespace), attributes };
      case 'bytes':
        return { kind, attributes, decimal: decimalShape(attributes, Infinity) };
      default:
        return isPrimitiveKind(kind) ? { kind, attributes } : this.#scope.use(kind, namespace, object);
    }
  }

  #union(array: Json[], namespace: string): UnionType {
    const indexes = new Map<string, number>();
    const branches = array.map((json, index) => {
      const branch = this.#type(json, namespace, array);
      if (branch.kind === 'union') throw this.#source.error(array, 'a union may not hold another union');
      const name = typeName(branch);
      if (indexes.has(name))
        throw this.#source.error(array, `a union has two branches of the type ${quote(name)}`);
      indexes.set(name, index);
      return branch;
    });
    return { kind: 'union', branches, indexes };
  }

  #name(object: JsonObject, what: string, written: string, namespace: string): Name {
    const name = qualify(written, namespace);
    this.#source.checkName(object, what, name.name);
    if (name.namespace.length > MAX_NAMESPACE_LENGTH) {
      throw this.#source.error(object, `a namespace may have at most ${MAX_NAMESPACE_LENGTH} characters`);
    }
    return name;
  }

  #named(object: JsonObject, kind: string, enclosingNamespace: string): Named {
    const source = this.#source;
    const written = source.string(object, `the ${kind}`, 'name');
    const name = this.#name(
      object,
      `${kind} name`,
      written,
      optionalString(object, 'namespace') ?? enclosingNamespace,
    );
    if (name.namespace !== '')
      source.checkName(object, 'namespace', name.namespace, name.namespace.split('.'));
    if (isPrimitiveKind(name.fullName)) {
      throw source.error(object, `${quote(written)} is a primitive type, so it cannot name a ${kind}`);
    }
    const aliases = source
      .aliases(object, `the ${kind} ${quote(written)}`)
      .map((alias) => this.#name(object, 'alias', alias, name.namespace));
    return {
      ...name,
      doc: optionalString(object, 'doc'),
      aliases: new Map(aliases.map((alias) => [alias.fullName, alias])),
      attributes: attributesOf(object, kind === 'enum' ? [...RESERVED, 'default'] : RESERVED),
    };
  }

  #define(type: NamedType, object: JsonObject): NamedType {
    const isFirst = !this.#scope.has(type.fullName);
    const defined = this.#scope.define(type);
    if (isFirst) this.#ownTypes.push(defined);
    else if (this.#unrepeatable.has(type.fullName) || !isSameDefinition(defined, type)) {
      const name = quote(type.fullName);
      const fix = `rename one, or write only ${name} to use it again`;
      throw this.#source.error(object, `the type ${name} is defined twice; ${fix}`);
    }
    return defined;
  }

  #enum(object: JsonObject, namespace: string): EnumType {
    const source = this.#source;
    const named = this.#named(object, 'enum', namespace);
    const owner = `the enum ${quote(named.name)}`;
    const symbols = source.strings(object, owner, 'symbols');
    const indexes = new Map<string, number>();
    for (const symbol of symbols) {
      source.checkName(object, 'enum symbol', symbol);
      if (indexes.has(symbol)) throw source.error(object, `${owner} has the symbol ${quote(symbol)} twice`);
      indexes.set(symbol, indexes.size);
    }
    const fallback = optionalString(object, 'default');
    if (fallback !== undefined && !indexes.has(fallback)) {
      throw source.error(object, `the default ${quote(fallback)} of ${owner} is not one of its symbols`);
    }
    return { kind: 'enum', ...named, symbols, indexes, default: fallback };
  }

  #fixed(object: JsonObject, namespace: string): FixedType {
    const named = this.#named(object, 'fixed', namespace);
    const json = object.get('size');
    const size = isInteger(json, 32) ? Number(json.text) : -1;
    if (size < 0 || size > MAX_FIXED_SIZE) {
      throw this.#source.wrongMember(object, `the fixed ${quote(named.name)}`, 'size', 'a number of bytes');
    }
    return { kind: 'fixed', ...named, size, decimal: decimalShape(named.attributes, size) };
  }

  #record(object: JsonObject, namespace: string, isError: boolean): NamedType {
    const named = this.#named(object, 'record', namespace);
    const owner = `the record ${quote(named.name)}`;
    const list = object.get('fields');
    if (!Array.isArray(list)) throw this.#source.wrongMember(object, owner, 'fields', 'an array');

    // A record is defined after its fields, so a field that uses it is one more use before a definition.
    const { openRecords, earlyUseCount } = this.#scope;
    const fields = new Map<string, Field>();
    openRecords.add(named.fullName);
    for (const json of list) {
      if (!(json instanceof Map)) {
        throw this.#source.error(
          list,
          `a field of ${owner} is ${describeJson(json)}, and not an object with a name and a type`,
        );
      }
      const field = this.#field(json, owner, named.namespace);
      if (fields.has(field.name))
        throw this.#source.error(json, `${owner} has two fields named ${quote(field.name)}`);
      fields.set(field.name, field);
    }
    openRecords.delete(named.fullName);
    if (this.#scope.earlyUseCount > earlyUseCount) this.#unrepeatable.add(named.fullName);
    const requiredFieldCount = [...fields.values()].filter((field) => field.default === undefined).length;
    return this.#define({ kind: 'record', ...named, isError, fields, requiredFieldCount }, object);
  }

  #field(object: JsonObject, recordOwner: string, namespace: string): Field {
    const source = this.#source;
    const name = source.string(object, `a field of ${recordOwner}`, 'name');
    source.checkName(object, 'field name', name);
    const owner = `the field ${quote(name)}`;
    const type = this.#member(object, owner, 'type', namespace);
    const order = object.has('order') ? optionalString(object, 'order')?.toLowerCase() : 'ascending';
    if (order === undefined || !ORDERS.includes(order)) {
      throw source.wrongMember(object, owner, 'order', '"ascending", "descending" or "ignore"');
    }
    const field: Field = {
      name,
      type,
      doc: optionalString(object, 'doc'),
      default: readDefault(type, object.get('default')),
      order,
      aliases: source.aliases(object, owner),
      attributes: attributesOf(object, RESERVED_IN_FIELD),
    };
    this.#defaults.check(field, object);
    return field;
  }
}

/** Adds the types that the text defines to `scope`. Throws SchemaError. */
export function parseSchema(text: string, scope: Scope, isNew: boolean): Parsed {
  return new Parser(new Source(text, isNew), scope).parse();
}
