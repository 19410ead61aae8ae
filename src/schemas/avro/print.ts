/** Prints an Avro schema as Confluent's registry does. Ids and GUIDs follow from the text, so every byte matters. */
import { javaDouble } from '../floats.ts';
import { SchemaError } from '../format.ts';
import type { Json, JsonObject } from '../json/parse.ts';
import { printJson } from '../json/print.ts';
import { JsonNumber } from '../value.ts';
import { type LogicalType, logicalTypeOf } from './logical-types.ts';
import { normalizedAttribute, normalizedDefault } from './normalize.ts';
import {
  type AvroType,
  type Attributes,
  type Field,
  isNamed,
  type Name,
  type NamedType,
  PRIMITIVES,
} from './types.ts';

/**
 * - `stored` keeps everything that the schema says.
 * - `normalized` sorts attributes and aliases, converts defaults, and writes full names. Its text is then parsed and stored.
 * - `signature` is sorted, and leaves out what two definitions of one name may differ in: docs, aliases and enum defaults.
 */
type Style = 'stored' | 'normalized' | 'signature';

/** A type is printed where it is first used, so a flat list of types can become a deep text. This protects the stack. */
const MAX_NESTED_TYPES = 500;

const KEYWORDS: readonly string[] = [...PRIMITIVES, 'record', 'enum', 'array', 'map', 'union', 'fixed'];

type Member = readonly [name: string, value: Json | undefined];

function object(members: readonly Member[]): JsonObject {
  return new Map(members.filter((member): member is [string, Json] => member[1] !== undefined));
}

function byName(a: Member, b: Member): number {
  return a[0] < b[0] ? -1 : 1;
}

/** Java reads a number with a fraction or an exponent into a double, and prints that. An infinite one becomes a string. */
function reprintNumber({ text }: JsonNumber): Json {
  if (/^-?\d+$/.test(text)) return new JsonNumber(text === '-0' ? '0' : text);
  const double = Number(text);
  return Number.isFinite(double) ? new JsonNumber(javaDouble(double)) : String(double);
}

class Printer {
  readonly #style: Style;
  readonly #isDefinedElsewhere: (type: NamedType) => boolean;
  readonly #printed = new Set<string>();
  #depth = 0;

  constructor(style: Style, isDefinedElsewhere: (type: NamedType) => boolean) {
    this.#style = style;
    this.#isDefinedElsewhere = isDefinedElsewhere;
  }

  type(type: AvroType, namespace: string): Json {
    if (isNamed(type) && (this.#printed.has(type.fullName) || this.#isDefinedElsewhere(type))) {
      return this.#name(type, namespace);
    }
    if (++this.#depth > MAX_NESTED_TYPES) {
      throw new SchemaError(
        `the types nest deeper than ${MAX_NESTED_TYPES} levels once each is written where it is first used`,
      );
    }
    const json = this.#definition(type, namespace);
    this.#depth--;
    return json;
  }

  #definition(type: AvroType, namespace: string): Json {
    if (type.kind === 'union') return type.branches.map((branch) => this.type(branch, namespace));
    if (isNamed(type)) return this.#named(type, namespace);
    const members: Member[] = [['type', type.kind]];
    if (type.kind === 'array') members.push(['items', this.type(type.items, namespace)]);
    else if (type.kind === 'map') members.push(['values', this.type(type.values, namespace)]);
    else if (type.attributes.size === 0) return type.kind;
    return object([...members, ...this.#attributes(type.attributes, logicalTypeOf(type))]);
  }

  #named(type: NamedType, enclosingNamespace: string): Json {
    this.#printed.add(type.fullName);
    const isStored = this.#style === 'stored';
    return object([
      ['type', isStored && type.kind === 'record' && type.isError ? 'error' : type.kind],
      ['name', isStored ? type.name : type.fullName],
      ['namespace', isStored && type.namespace !== enclosingNamespace ? type.namespace : undefined],
      this.#remark('doc', isStored || type.doc !== '' ? type.doc : undefined),
      ...this.#body(type),
      ...this.#attributes(type.attributes, logicalTypeOf(type)),
      this.#aliases(type.aliases.values(), (alias) => this.#alias(alias, type.namespace)),
    ]);
  }

  #body(type: NamedType): Member[] {
    if (type.kind === 'fixed') return [['size', new JsonNumber(String(type.size))]];
    if (type.kind === 'enum') return [['symbols', [...type.symbols]], this.#remark('default', type.default)];
    return [['fields', Array.from(type.fields.values(), (field) => this.#field(field, type.namespace))]];
  }

  #field(field: Field, namespace: string): Json {
    const json = this.#style === 'normalized' ? normalizedDefault(field) : field.default;
    return object([
      ['name', field.name],
      ['type', this.type(field.type, namespace)],
      this.#remark('doc', field.doc),
      ['default', json === undefined ? undefined : this.#value(json)],
      ['order', field.order === 'ascending' ? undefined : field.order],
      this.#aliases(field.aliases, String),
      ...this.#attributes(field.attributes),
    ]);
  }

  /** A short name must not be mistaken for a keyword. */
  #name({ name, namespace, fullName }: Name, enclosingNamespace: string): string {
    return this.#style === 'stored' && namespace === enclosingNamespace && !KEYWORDS.includes(name)
      ? name
      : fullName;
  }

  /** The stored text loses the leading dot of an alias in the null namespace. The normalized one is sorted with it. */
  #alias(alias: Name, namespace: string): string {
    const needsDot = this.#style === 'normalized' && alias.namespace === '' && namespace !== '';
    return (needsDot ? '.' : '') + this.#name(alias, namespace);
  }

  #remark(name: string, value: Json | undefined): Member {
    return [name, this.#style === 'signature' ? undefined : value];
  }

  #aliases<Alias>(aliases: Iterable<Alias>, print: (alias: Alias) => string): Member {
    const names = this.#style === 'signature' ? [] : Array.from(aliases, print);
    if (this.#style === 'normalized') names.sort();
    return ['aliases', names.length > 0 ? names : undefined];
  }

  /** Normalization puts the attributes of a valid logical type before the others. */
  #attributes(attributes: Attributes, logicalType?: LogicalType): Member[] {
    if (this.#style !== 'normalized') return this.#members(attributes);
    const members = this.#members(
      Array.from(attributes, ([name, json]) => [name, normalizedAttribute(name, json)]),
    );
    const leading = logicalType === 'decimal' ? ['logicalType', 'precision', 'scale'] : ['logicalType'];
    const rank = ([name]: Member): number => (logicalType && leading.includes(name) ? 0 : 1);
    return members.sort((a, b) => rank(a) - rank(b));
  }

  #members(entries: Iterable<[string, Json]>): Member[] {
    const members = Array.from(entries, ([name, value]): Member => [name, this.#value(value)]);
    return this.#style === 'stored' ? members : members.sort(byName);
  }

  #value(json: Json): Json {
    if (json instanceof JsonNumber) return reprintNumber(json);
    if (Array.isArray(json)) return json.map((item) => this.#value(item));
    return json instanceof Map ? object(this.#members(json)) : json;
  }
}

/** A type for which `isDefinedElsewhere` holds is printed only by its name. Throws SchemaError. */
export function printSchema(
  root: AvroType,
  style: Style,
  isDefinedElsewhere: (type: NamedType) => boolean,
): string {
  return printJson(new Printer(style, isDefinedElsewhere).type(root, ''));
}

/** Whether two definitions of one name agree. The named types inside them are compared where those are defined. */
export function isSameDefinition(first: NamedType, second: NamedType): boolean {
  const signature = (type: NamedType): string => printSchema(type, 'signature', (inner) => inner !== type);
  return first === second || signature(first) === signature(second);
}
