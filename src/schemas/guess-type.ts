import { SCHEMA_TYPES, SchemaError, type SchemaType } from './format.ts';
import { type Json, JsonSyntaxError, parseJson } from './json/parse.ts';

/** The types that only JSON Schema has. Both languages have `string`, `boolean`, `null` and `array`. */
const JSON_SCHEMA_TYPES: readonly Json[] = ['object', 'integer', 'number'];
/** Avro would ignore these, so they mark a JSON Schema whose type both languages have. */
const JSON_SCHEMA_KEYWORDS = [
  '$schema',
  '$id',
  '$ref',
  'properties',
  'enum',
  'format',
  'pattern',
  'minLength',
  'maxLength',
];

/** A JSON Schema without a `type` is taken for one only if it has one of these, or a keyword that begins with `$`. */
const UNTYPED_KEYWORDS =
  /^(?:\$.*|(?:all|any|one)Of|not|if|enum|const|required|definitions|items|contains|format|pattern|multipleOf|properties|propertyNames|dependen\w+|\w+(?:Properties|Items|Length|imum))$/;

/** JSON Schema ignores unknown keywords, so any JSON object would pass for a schema that accepts every value. */
function refuseOtherObject(json: Json): void {
  if (!(json instanceof Map) || json.size === 0 || json.has('fields') || json.has('symbols')) return;
  const type = json.get('type');
  const hasType = type !== undefined && !SCHEMA_TYPES.some((each) => each === type);
  if (hasType || [...json.keys()].some((name) => UNTYPED_KEYWORDS.test(name))) return;
  throw new SchemaError(
    json.has('schema')
      ? 'is a request or an answer of the REST API; give only the text in its member "schema"'
      : 'has no keyword that makes it an Avro or a JSON schema; if it is meant to accept every value, give it the type JSON',
  );
}

function isJsonSchema(json: Json): boolean {
  if (!(json instanceof Map)) return typeof json === 'boolean';
  const type = json.get('type');
  if (type === undefined) return !json.has('fields') && !json.has('symbols');
  if (json.has('name')) return JSON_SCHEMA_TYPES.includes(type);
  if (Array.isArray(type) || JSON_SCHEMA_KEYWORDS.some((name) => json.has(name))) return true;
  const items = json.get('items');
  if (type === 'array') return items === undefined || isJsonSchema(items);
  return JSON_SCHEMA_TYPES.includes(type);
}

function tellType(text: string, checkJson?: (json: Json) => void): SchemaType {
  try {
    const json = parseJson(text, { allowsComments: true });
    checkJson?.(json);
    return isJsonSchema(json) ? 'JSON' : 'AVRO';
  } catch (error) {
    if (!(error instanceof JsonSyntaxError)) throw error;
    // The text's own parser gives the best message for a mistake, so the guess still matters.
    if (!/^\s*[[{"]/.test(text)) return 'PROTOBUF';
    return /"(?:\$schema|properties)"/.test(text) ? 'JSON' : 'AVRO';
  }
}

/** Tells a schema's language from its text. A text that is valid in both JSON languages is Avro, as in the REST API. */
export const likeliestType = (text: string): SchemaType => tellType(text);

/** Like `likeliestType`, but JSON that is no schema throws a SchemaError, whose message follows the schema's name. */
export const guessSchemaType = (text: string): SchemaType => tellType(text, refuseOtherObject);
