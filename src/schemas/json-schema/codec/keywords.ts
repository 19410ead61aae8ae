/**
 * Rewrites one level of a schema of any draft as draft 2020-12, for ajv. It leaves out the keywords that the draft does not
 * have, `oneOf`, those of `exact-checks.ts`, and those whose value has the wrong type. `format` is an annotation, and is not checked.
 */
import type { Json, JsonObject } from '../../json/parse.ts';
import { JsonNumber } from '../../value.ts';
import { type Draft, tagsFirst } from '../document.ts';

export type AjvSchema = boolean | Record<string, unknown>;

const MAX_GROUP_SIZE = 50;
const TYPES = new Set<Json>(['null', 'boolean', 'integer', 'number', 'string', 'array', 'object']);
/** Each keyword is listed with the first draft that has it. */
const COUNTS = {
  minLength: 4,
  maxLength: 4,
  minItems: 4,
  maxItems: 4,
  minProperties: 4,
  maxProperties: 4,
  minContains: 2019,
  maxContains: 2019,
};
const SINGLE_SCHEMAS = new Map([
  ...Object.entries({ not: 4, additionalProperties: 4, contains: 6, propertyNames: 6, if: 7, else: 7 }),
  ...Object.entries({ unevaluatedProperties: 2019, unevaluatedItems: 2019 }),
  ['then', 7],
]);

const isSchema = (json: Json | undefined): json is JsonObject | boolean =>
  json instanceof Map || typeof json === 'boolean';
const membersOf = (json: Json | undefined): [string, Json][] => (json instanceof Map ? [...json] : []);
const namesIn = (json: Json[]): Json[] => json.filter((name) => typeof name === 'string');

/** Splits a long list, because ajv's code nests one level deeper for each entry. Returns undefined for a short one. */
function inGroups<T>(list: T[]): T[][] | undefined {
  if (list.length <= MAX_GROUP_SIZE) return undefined;
  const size = Math.max(MAX_GROUP_SIZE, Math.ceil(list.length / MAX_GROUP_SIZE));
  return Array.from({ length: Math.ceil(list.length / size) }, (_, index) =>
    list.slice(index * size, (index + 1) * size),
  );
}

/** `child` gives the schema that stands for a subschema. */
export function ajvKeywords(
  json: JsonObject,
  draft: Draft,
  child: (json: Json) => AjvSchema,
): Record<string, unknown> {
  const schema: Record<string, unknown> = {};
  const setMembers = (keyword: string, members: [string, Json][], convert: (json: Json) => unknown): void => {
    if (members.length > 0)
      schema[keyword] = Object.fromEntries(members.map(([name, each]) => [name, convert(each)]));
  };

  const types = [json.get('type') ?? []].flat().filter((type) => TYPES.has(type));
  if (types.length > 0) schema.type = [...new Set(types)];
  for (const [keyword, since] of Object.entries(COUNTS)) {
    const count = json.get(keyword);
    if (count instanceof JsonNumber && draft >= since) schema[keyword] = Number(count.text);
  }
  for (const [keyword, since] of SINGLE_SCHEMAS) {
    const member = json.get(keyword);
    if (isSchema(member) && draft >= since) schema[keyword] = child(member);
  }
  for (const keyword of ['allOf', 'anyOf']) {
    const branches = json.get(keyword);
    if (!Array.isArray(branches)) continue;
    schema[keyword] = (inGroups(branches)?.map((group): Json => new Map([[keyword, group]])) ?? branches).map(
      child,
    );
  }
  const [pattern, required] = [json.get('pattern'), json.get('required')];
  if (typeof pattern === 'string') schema.pattern = pattern;
  if (Array.isArray(required)) schema.required = namesIn(required);

  const hasOldTuple = Array.isArray(json.get('items'));
  const tuple = hasOldTuple ? json.get('items') : draft >= 2020 ? json.get('prefixItems') : undefined;
  const rest = json.get(hasOldTuple ? 'additionalItems' : 'items');
  if (Array.isArray(tuple)) schema.prefixItems = tuple.map(child);
  if (isSchema(rest)) schema.items = child(rest);

  // Tags come first, so that the wrong branches of a union fail early, and at the tag.
  const properties = tagsFirst(membersOf(json.get('properties')));
  const groups = inGroups(properties)?.map((group) => child(new Map([['properties', new Map(group)]])));
  setMembers('properties', properties, groups ? () => true : child);
  if (groups) schema.allOf = [...groups, ...((schema.allOf ?? []) as AjvSchema[])];
  // Ajv skips a property of this name.
  const skipped = properties.filter(([name]) => name === '__proto__');
  const patterns = membersOf(json.get('patternProperties'));
  setMembers(
    'patternProperties',
    [...patterns, ...skipped.map(([, each]): [string, Json] => ['^__proto__$', each])],
    child,
  );

  const keywords =
    draft >= 2019 ? ['dependencies', 'dependentRequired', 'dependentSchemas'] : ['dependencies'];
  const dependencies = keywords.flatMap((keyword) => membersOf(json.get(keyword)));
  setMembers(
    'dependentRequired',
    dependencies.filter(([, each]) => Array.isArray(each)),
    (each) => namesIn(each as Json[]),
  );
  setMembers(
    'dependentSchemas',
    dependencies.filter(([, each]) => isSchema(each)),
    child,
  );
  return schema;
}
