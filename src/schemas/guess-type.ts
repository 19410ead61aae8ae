import type { SchemaType } from './format.ts';
import { type Json, JsonSyntaxError, parseJson } from './json/parse.ts';

/** The types that only JSON Schema has. Both languages have `string`, `boolean`, `null` and `array`. */
const JSON_SCHEMA_TYPES: readonly Json[] = ['object', 'integer', 'number'];
/** Avro would ignore these, so they mark a JSON Schema whose type both languages have. */
const JSON_SCHEMA_KEYWORDS = [
  '$schema',
  '$id',
  '$ref',
  'enum',
  'format',
  'pattern',
  'minLength',
  'maxLength',
];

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

/** Tells a schema's language from its text. A text that is valid in both JSON languages is Avro, as in the REST API. */
export function guessSchemaType(text: string): SchemaType {
  try {
    return isJsonSchema(parseJson(text, { allowsComments: true })) ? 'JSON' : 'AVRO';
  } catch (error) {
    if (!(error instanceof JsonSyntaxError)) throw error;
    // The text's own parser gives the best message for a mistake, so the guess still matters.
    if (!/^\s*[[{"]/.test(text)) return 'PROTOBUF';
    return /"(?:\$schema|properties)"/.test(text) ? 'JSON' : 'AVRO';
  }
}
