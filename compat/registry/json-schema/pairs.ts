/** Generates a JSON Schema, and a second version of it with a few edits. A small share of them is invalid. */
import type { Dice } from '../../harness/dice.ts';
import type { Pair } from '../pairs.ts';

type SchemaObject = Record<string, unknown>;
type Schema = SchemaObject | boolean;

const DRAFTS = [
  undefined,
  undefined,
  'http://json-schema.org/draft-07/schema#',
  'http://json-schema.org/draft-04/schema#',
  'http://json-schema.org/draft-06/schema#',
  'https://json-schema.org/draft/2019-09/schema',
  'https://json-schema.org/draft/2020-12/schema',
  'https://json-schema.org/draft/2020-12/schema',
];
const TYPES = ['string', 'integer', 'number', 'boolean', 'null', 'object', 'array'];
const NAMES = ['a', 'b', 'c', 'ab', '7', 'é/~'];
const DEFINITIONS = ['x', 'y', 'z'];
const PATTERNS = ['^a', 'b$', '^[a-c]+$', '\\d', '^(?!a)', '.*'];
/** A string that begins with `=` is printed as the number that follows, so that a number can have any spelling. */
const NUMBERS = [
  0,
  1,
  2,
  4,
  10,
  -1,
  0.5,
  2.5,
  '=1.0',
  '=2.50',
  '=1e1',
  '=9007199254740992',
  '=9007199254740993',
];
const VALUES = ['a', 'b', 'c', 1, 2, '=1.0', '=1.00', null, true, [1], { a: 1, b: 2 }, { b: 2, a: 1 }];
const JUNK = [null, true, 'text', 1.5, -1, [], [1], {}, { a: 1 }, { type: 'text' }, ['a', 'a'], '('];

const KEYWORDS_BY_TYPE: Record<string, string[]> = {
  string: ['minLength', 'maxLength', 'pattern', 'format', 'enum', 'const'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'enum'],
  object: [
    'properties',
    'properties',
    'required',
    'required',
    'additionalProperties',
    'additionalProperties',
    'patternProperties',
    'minProperties',
    'maxProperties',
    'dependencies',
    'dependentRequired',
    'dependentSchemas',
    'propertyNames',
    'unevaluatedProperties',
  ],
  array: [
    'items',
    'items',
    'prefixItems',
    'additionalItems',
    'unevaluatedItems',
    'minItems',
    'maxItems',
    'uniqueItems',
    'contains',
    'minContains',
  ],
};
const GENERAL_KEYWORDS = [
  'type',
  'type',
  'default',
  'default',
  'title',
  'description',
  'enum',
  'const',
  'connect.type',
  'allOf',
  'anyOf',
  'oneOf',
  'not',
  'if',
  'then',
  'else',
  '$ref',
];
const ALL_KEYWORDS = [...Object.values(KEYWORDS_BY_TYPE).flat(), ...GENERAL_KEYWORDS];
const SCHEMA_MAPS = [
  'properties',
  'patternProperties',
  'dependencies',
  'dependentSchemas',
  'definitions',
  '$defs',
];
const SCHEMA_HOLDERS =
  /Of$|[iI]tems$|^(?:additional|unevaluated)|^(?:not|if|then|else|contains|propertyNames)$/;

const isObject = (value: unknown): value is SchemaObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Lists a schema and all of its subschemas. */
function objectsIn(schema: unknown): SchemaObject[] {
  if (!isObject(schema)) return [];
  const children = Object.entries(schema).flatMap(([keyword, value]) => {
    if (SCHEMA_MAPS.includes(keyword) && isObject(value)) return Object.values(value);
    return SCHEMA_HOLDERS.test(keyword) ? [value].flat() : [];
  });
  return [schema, ...children.flatMap(objectsIn)];
}

/** Returns whether `$ref`s lead from a schema back to itself without entering a property or an item. */
function isCircular(root: SchemaObject, schema: unknown, path: unknown[] = []): boolean {
  if (!isObject(schema)) return false;
  if (path.includes(schema)) return true;
  const steps = typeof schema.$ref === 'string' ? schema.$ref.split('/').slice(1) : undefined;
  const target = steps?.reduce<unknown>((parent, step) => (parent as SchemaObject | undefined)?.[step], root);
  const next = [target, schema.allOf, schema.anyOf, schema.oneOf].flat();
  return next.some((each) => isCircular(root, each, [...path, schema]));
}

/** Returns whether Confluent may fail on a schema with status 500, or give a verdict that follows no rule. */
function isBeyondJudge(root: SchemaObject): boolean {
  return objectsIn(root).some((schema) => {
    const dependencies = Object.values(isObject(schema.dependencies) ? schema.dependencies : {});
    if (dependencies.some(Array.isArray) && !dependencies.every(Array.isArray)) return true;
    if (schema.const === null || isCircular(root, schema)) return true;
    if (schema.dependentRequired && (schema.dependentSchemas || schema.dependencies)) return true;
    if (typeof (schema['connect.type'] ?? '') !== 'string') return true;
    // In the newer drafts, it joins a list of types with their keywords only in some orders of the other keywords.
    if (!String(root.$schema).includes('/20') || !Array.isArray(schema.type)) return false;
    const typed = schema.type.flatMap(
      (type) => KEYWORDS_BY_TYPE[type === 'integer' ? 'number' : (type as string)] ?? [],
    );
    const isOwn = (keyword: string): boolean =>
      typed.includes(keyword) && ![...GENERAL_KEYWORDS, 'format'].includes(keyword);
    const keywords = Object.keys(schema).filter(
      (keyword) => ALL_KEYWORDS.includes(keyword) && keyword !== 'type',
    );
    return keywords.some(isOwn) && !keywords.every(isOwn);
  });
}

class Generator {
  readonly #dice: Dice;
  readonly #draft: string | undefined;
  readonly #definitions: string | undefined;

  constructor(dice: Dice) {
    this.#dice = dice;
    this.#draft = dice.pick(DRAFTS);
    this.#definitions = dice.pick([undefined, undefined, 'definitions', '$defs']);
  }

  root(): SchemaObject {
    const root = { $schema: this.#draft, ...this.#object(this.#dice.between(1, 3)) };
    if (this.#definitions === undefined) return root;
    return {
      ...root,
      [this.#definitions]: Object.fromEntries(DEFINITIONS.map((name) => [name, this.#object(1)])),
    };
  }

  edit(root: SchemaObject): void {
    const dice = this.#dice;
    const schema = dice.pick(objectsIn(root));
    if (isObject(schema.properties) && dice.oneIn(3)) return this.#editProperty(schema, schema.properties);
    const keywords = Object.keys(schema).filter((keyword) => ALL_KEYWORDS.includes(keyword));
    const choice = dice.below(keywords.length === 0 ? 4 : 12);
    if (choice < 3) return this.#addKeyword(schema, 1);
    if (choice === 3) {
      const inner = Object.fromEntries(keywords.map((keyword) => [keyword, schema[keyword]]));
      for (const keyword of keywords) delete schema[keyword];
      const branches = dice.oneIn(3) ? [inner] : dice.shuffled([inner, this.#schema(1)]);
      Object.assign(
        schema,
        dice.oneIn(4) ? this.#object(1) : { [dice.pick(['allOf', 'anyOf', 'oneOf'])]: branches },
      );
      return;
    }
    const keyword = dice.pick(keywords);
    const [value, fresh] = [schema[keyword], this.#value(keyword, 1)];
    if (choice === 4) delete schema[keyword];
    else if (choice < 7 && keyword.endsWith('Of')) {
      delete schema[keyword];
      schema[dice.pick(['allOf', 'anyOf', 'oneOf'])] = value;
    } else if (choice < 11 && Array.isArray(value) && Array.isArray(fresh)) {
      const edited = dice.oneIn(2) ? [...new Set([...value, fresh[0] ?? value[0]])] : value.slice(0, -1);
      schema[keyword] = dice.oneIn(3) ? dice.shuffled(edited) : edited;
    } else if (choice < 11 && SCHEMA_MAPS.includes(keyword) && isObject(value)) {
      if (dice.oneIn(3)) delete value[dice.pick(Object.keys(value))];
      else Object.assign(value, Object.fromEntries(Object.entries(fresh as object).slice(0, 1)));
    } else schema[keyword] = fresh;
  }

  /** Makes the edit that users make most: a property is added or becomes required, with or without a default. */
  #editProperty(schema: SchemaObject, properties: SchemaObject): void {
    const dice = this.#dice;
    const name = dice.pick(NAMES);
    const property = (properties[name] ??= this.#object(0));
    if (isObject(property) && dice.oneIn(2)) property.default = dice.pick(['a', 1, null]);
    if (!dice.oneIn(3)) schema.required = [...new Set([schema.required ?? [], name].flat())];
  }

  #schema(depth: number): Schema {
    return this.#dice.oneIn(14) ? this.#dice.oneIn(2) : this.#object(depth);
  }

  #object(depth: number): SchemaObject {
    const dice = this.#dice;
    const schema: SchemaObject = {};
    const choice = dice.below(12);
    if (choice < 2 && this.#definitions !== undefined) schema.$ref = this.#value('$ref', depth);
    else if (choice < 4 && depth > 0)
      schema[dice.pick(['allOf', 'anyOf', 'oneOf', 'oneOf'])] = this.#value('anyOf', depth);
    else if (choice < 11) {
      schema.type =
        depth > 0 && !dice.oneIn(4) ? dice.pick(['object', 'object', 'array']) : this.#value('type', 0);
      if (schema.type === 'object' && depth > 0) schema.properties = this.#value('properties', depth);
      if (schema.properties && dice.oneIn(3)) schema.additionalProperties = false;
    }
    const keywordCount = dice.below(schema.type === undefined ? 2 : depth > 0 ? 4 : 3);
    for (let left = keywordCount; left > 0; left--) this.#addKeyword(schema, depth);
    return schema;
  }

  #addKeyword(schema: SchemaObject, depth: number): void {
    const dice = this.#dice;
    const type = String(dice.pick([schema.type].flat())).replace('integer', 'number');
    const keyword = dice.pick(
      dice.oneIn(12)
        ? ALL_KEYWORDS
        : dice.oneIn(6)
          ? GENERAL_KEYWORDS
          : (KEYWORDS_BY_TYPE[type] ?? GENERAL_KEYWORDS),
    );
    if (depth < 0 && (SCHEMA_MAPS.includes(keyword) || SCHEMA_HOLDERS.test(keyword))) return;
    schema[keyword] = dice.oneIn(100) ? structuredClone(dice.pick(JUNK)) : this.#value(keyword, depth);
  }

  #value(keyword: string, depth: number): unknown {
    const dice = this.#dice;
    const child = (): Schema => this.#schema(depth - 1);
    const few = <T>(items: readonly T[], most: number): T[] =>
      dice.shuffled(items).slice(0, dice.between(1, most));
    const map = (names: string[], make: () => unknown): SchemaObject =>
      Object.fromEntries(few(names, 3).map((name) => [name, make()]));
    const isDraft4 = this.#draft?.includes('draft-04') ?? false;
    if (/^(?:min|max)[A-Z]/.test(keyword)) return dice.below(4);
    if (/^(?:additional|unevaluated)/.test(keyword)) return dice.oneIn(2) ? dice.oneIn(4) : child();
    if (keyword.startsWith('exclusive') && isDraft4) return !dice.oneIn(3);
    // Confluent answers with status 500 if this bound decreases, and if a `multipleOf` below 1 changes.
    if (keyword === 'exclusiveMaximum') return 10;
    if (keyword === 'multipleOf') return dice.pick([1, 2, 3, 4, 6, 2.5, '=1.0']);
    if (keyword.endsWith('imum')) return dice.pick(NUMBERS);
    if (/Of$|^prefixItems$/.test(keyword)) return dice.oneIn(40) ? [] : dice.some(3, child);
    switch (keyword) {
      case 'type':
        return dice.oneIn(5) ? few(TYPES, 3) : dice.pick([...TYPES, 'string', 'string', 'integer', 'number']);
      case 'properties':
      case 'dependentSchemas':
        return map(NAMES, child);
      case 'patternProperties':
        return map(PATTERNS, child);
      case 'dependencies':
        return map(NAMES, () => (dice.oneIn(2) ? few(NAMES, 2) : this.#object(depth - 1)));
      case 'dependentRequired':
        return map(NAMES, () => few(NAMES, 3).slice(dice.oneIn(8) ? 3 : 0));
      case 'required':
        return few(NAMES, 5);
      case 'items':
        return dice.oneIn(this.#draft?.includes('2020') ? 30 : 2) ? dice.some(3, child) : child();
      case 'uniqueItems':
        return !dice.oneIn(3);
      case 'pattern':
        return dice.pick(PATTERNS);
      case 'format':
        return dice.pick(['date-time', 'email', 'uuid', 'decimal']);
      case 'title':
      case 'description':
      case 'connect.type':
        return dice.pick(['bytes', 'int32', 'Größe\t"1"\u001f']);
      case 'enum':
        return few(VALUES, 4);
      case 'const':
      case 'default':
        return dice.pick(VALUES);
      case '$ref':
        return this.#definitions === undefined || dice.oneIn(8)
          ? '#'
          : `#/${this.#definitions}/${dice.pick(DEFINITIONS)}`;
      default:
        return child();
    }
  }
}

export function printSchema(schema: unknown, indent = 0): string {
  return JSON.stringify(schema, undefined, indent).replace(/"=([^"]+)"/g, '$1');
}

export function generateSchemas(dice: Dice): [older: SchemaObject, newer: SchemaObject] {
  const generator = new Generator(dice);
  const older = generator.root();
  const newer = structuredClone(older);
  for (let left = dice.pick([1, 1, 2, 2, 3, 5]); left > 0; left--) generator.edit(newer);
  if (dice.oneIn(25)) newer.$schema = dice.pick(DRAFTS);
  return isBeyondJudge(older) || isBeyondJudge(newer) ? generateSchemas(dice) : [older, newer];
}

export function generatePair(dice: Dice): Pair {
  const [older, newer] = generateSchemas(dice);
  return { older: printSchema(older, dice.pick([0, 2])), newer: printSchema(newer) };
}
