/**
 * Refuses the schemas that Confluent's registry refuses. That is not the same as validating against the draft's
 * meta-schema: a keyword that the registry does not read may hold anything, and before draft 2019-09 a definition is read
 * only if a `$ref` leads to it.
 */
import { SchemaError } from '../format.ts';
import type { Json, JsonObject } from '../json/parse.ts';
import { JsonNumber } from '../value.ts';
import { type Draft, type SchemaDocument, type Subschema } from './document.ts';
import { parsePattern, PatternError } from './patterns/syntax.ts';
import { storedText } from './text.ts';
import { excerpt } from './wording.ts';

interface Kind {
  /** Completes the sentence "It must be ...". */
  readonly name: string;
  /** Returns the subschemas in the value, or undefined if the value is not of this kind. */
  read(json: Json): Json[] | undefined;
}

const plain = (name: string, test: (json: Json) => boolean): Kind => ({
  name,
  read: (json) => (test(json) ? [] : undefined),
});

function either(a: Kind, b: Kind): Kind {
  return { name: `${a.name} or ${b.name}`, read: (json) => a.read(json) ?? b.read(json) };
}

function readAll(kind: Kind, values: Json[]): Json[] | undefined {
  const found = values.map((value) => kind.read(value));
  return found.includes(undefined) ? undefined : found.flatMap((each) => each!);
}

function arrayOf(kind: Kind, plural: string): Kind {
  return {
    name: `an array of ${plural}`,
    read: (json) => (Array.isArray(json) ? readAll(kind, json) : undefined),
  };
}

function objectOf(kind: Kind): Kind {
  return {
    name: `an object in which each member is ${kind.name}`,
    read: (json) => (json instanceof Map ? readAll(kind, [...json.values()]) : undefined),
  };
}

const TYPE_NAMES: Json[] = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];

const STRING = plain('a string', (json) => typeof json === 'string');
const URI = plain(
  'a URI, in which spaces and characters such as < and { are percent-encoded',
  (json) => typeof json === 'string' && !/[\s\p{Cc}"<>\\^`{|}]|%(?![\da-f]{2})/iu.test(json),
);
const BOOLEAN = plain('true or false', (json) => typeof json === 'boolean');
const NUMBER = plain('a number', (json) => json instanceof JsonNumber);
const INT32 = plain(
  'a 32-bit integer',
  (json) =>
    json instanceof JsonNumber &&
    /^-?\d+$/.test(storedText(json)) &&
    (Number(json.text) | 0) === Number(json.text),
);
const TYPE = plain(`one of ${TYPE_NAMES.map((name) => `"${name as string}"`).join(', ')},`, (json) =>
  TYPE_NAMES.includes(json),
);
const NAMES = arrayOf(STRING, 'strings');
const OBJECT_SCHEMA: Kind = {
  name: 'a schema object',
  read: (json) => (json instanceof Map ? [json] : undefined),
};
const SCHEMA: Kind = {
  name: 'a schema (an object, true or false)',
  read: (json) => (json instanceof Map || typeof json === 'boolean' ? [json] : undefined),
};
const NO_OBJECT = plain('no object', (json) => !(json instanceof Map));
const SCHEMAS = arrayOf(SCHEMA, 'schemas');

/** Each row has keywords, the first and the last draft in which they are read, and what they must hold. */
const KEYWORDS: readonly [keywords: string, first: Draft, last: Draft, kind: Kind][] = [
  ['title description pattern format', 4, 2020, STRING],
  ['id', 4, 4, URI],
  ['$id', 6, 7, URI],
  ['$id', 2019, 2020, { ...URI, read: (json) => (typeof json === 'string' ? URI.read(json) : []) }],
  ['$ref', 4, 2020, URI],
  ['$dynamicRef', 2019, 2020, URI],
  ['$dynamicAnchor', 2019, 2020, STRING],
  ['uniqueItems', 4, 2020, BOOLEAN],
  ['readOnly writeOnly', 7, 2020, BOOLEAN],
  ['deprecated', 2019, 2020, BOOLEAN],
  ['type', 4, 2020, either(TYPE, arrayOf(TYPE, 'those'))],
  ['enum', 4, 2020, plain('an array', Array.isArray)],
  ['minimum maximum', 4, 2020, NUMBER],
  [
    'multipleOf',
    4,
    7,
    plain('a number other than 0', (json) => json instanceof JsonNumber && Number(json.text) !== 0),
  ],
  ['multipleOf', 2019, 2020, NUMBER],
  ['exclusiveMinimum exclusiveMaximum', 4, 4, BOOLEAN],
  ['exclusiveMinimum exclusiveMaximum', 6, 2020, NUMBER],
  ['minLength maxLength minItems maxItems minProperties maxProperties', 4, 7, INT32],
  ['minLength maxLength minItems maxItems minProperties maxProperties', 2019, 2020, NUMBER],
  ['required', 4, 2020, NAMES],
  ['allOf anyOf oneOf', 4, 2020, SCHEMAS],
  ['not additionalProperties', 4, 2020, SCHEMA],
  ['contains propertyNames', 6, 2020, SCHEMA],
  ['if then else', 7, 2020, SCHEMA],
  ['definitions', 2019, 2020, either(objectOf(SCHEMA), NO_OBJECT)],
  ['unevaluatedItems unevaluatedProperties', 2019, 2020, SCHEMA],
  ['properties patternProperties', 4, 2020, objectOf(SCHEMA)],
  ['$defs dependentSchemas', 2019, 2020, objectOf(SCHEMA)],
  ['items', 4, 4, either(OBJECT_SCHEMA, SCHEMAS)],
  ['items', 6, 7, either(SCHEMA, SCHEMAS)],
  ['items', 2019, 2020, SCHEMA],
  ['additionalItems', 4, 7, SCHEMA],
  ['prefixItems', 2019, 2020, SCHEMAS],
  ['dependencies', 4, 4, objectOf(either(NAMES, OBJECT_SCHEMA))],
  ['dependencies', 6, 7, objectOf(either(NAMES, SCHEMA))],
  ['dependentRequired', 2019, 2020, objectOf(NAMES)],
];

const ROWS_BY_KEYWORD = new Map<string, typeof KEYWORDS>(
  KEYWORDS.flatMap(([keywords]) => keywords.split(' ')).map((keyword) => [
    keyword,
    KEYWORDS.filter(([keywords]) => keywords.split(' ').includes(keyword)),
  ]),
);

function checkPattern(pattern: string, at: JsonObject, document: SchemaDocument): void {
  try {
    parsePattern(pattern);
  } catch (error) {
    if (!(error instanceof PatternError)) throw error;
    throw document.error(at, `the pattern ${excerpt(pattern)} is not valid, because ${error.message}`);
  }
}

/** Before draft 2019-09, only these keywords are read in an object that has a `$ref`. */
const BESIDE_REF = new Set(['$ref', '$id', 'id', 'title', 'description']);

/** Checks the keywords of one object, and returns its subschemas. */
function checkObject(json: JsonObject, document: SchemaDocument): Subschema[] {
  const { draft } = document;
  const isRead = (keyword: string): boolean =>
    draft < 2019
      ? !json.has('$ref') || BESIDE_REF.has(keyword)
      : json.has('if') || (keyword !== 'then' && keyword !== 'else');
  return [...json].flatMap(([keyword, value]): Subschema[] => {
    const kind = ROWS_BY_KEYWORD.get(keyword)?.find(
      ([, first, last]) => first <= draft && draft <= last,
    )?.[3];
    if (!kind || !isRead(keyword)) return [];
    const children = kind.read(value);
    if (!children) throw document.error(json, `"${keyword}" must be ${kind.name}, but is ${excerpt(value)}`);
    if (keyword === 'pattern') checkPattern(value as string, json, document);
    if (keyword === 'patternProperties')
      for (const pattern of (value as JsonObject).keys()) checkPattern(pattern, json, document);
    if (keyword !== '$ref' && keyword !== '$dynamicRef')
      return children.map((child) => ({ json: child, document }));
    const target = document.resolve(json, value as string);
    if (value === '' || !SCHEMA.read(target.json))
      throw document.error(json, `its ${keyword} ${excerpt(value)} points at no schema`);
    return [target];
  });
}

/** Throws SchemaError. */
export function checkSchema(document: SchemaDocument): void {
  const { root } = document;
  if (!SCHEMA.read(root)) throw new SchemaError('The schema at line 1 must be a JSON object, true or false.');
  if (root instanceof Map && root.has('$schema') && typeof root.get('$schema') !== 'string') {
    throw document.error(root, '"$schema" must be a string');
  }
  // This is a queue and not a recursion, because a chain of `$ref`s may have any length.
  const reached = new Map([[root, document]]);
  for (const [json, owner] of reached) {
    if (json instanceof Map)
      for (const child of checkObject(json, owner)) reached.set(child.json, child.document);
  }
}
