import type { ParsedSchema } from '../../../src/schemas/format.ts';
import { format } from '../../../src/schemas/json-schema/format.ts';

export const DRAFT_4 = { $schema: 'http://json-schema.org/draft-04/schema#' };
export const DRAFT_2019 = { $schema: 'https://json-schema.org/draft/2019-09/schema' };
export const DRAFT_2020 = { $schema: 'https://json-schema.org/draft/2020-12/schema' };
export const STRING = { type: 'string' };
export const INTEGER = { type: 'integer' };

/** `schema` is a schema's text, or a value to print as one. */
export function parse(schema: unknown, references: Record<string, ParsedSchema> = {}): ParsedSchema {
  const text = typeof schema === 'string' ? schema : JSON.stringify(schema);
  const resolved = Object.entries(references).map(([name, each]) => ({ name, schema: each }));
  return format.parse(text, { references: resolved, isNew: true });
}

export const object = (properties: object, more: object = {}) => ({ type: 'object', properties, ...more });
export const ref = (index: number) => ({ $ref: `#/definitions/${index}` });
export const list = <T>(length: number, make: (index: number) => T): T[] =>
  Array.from({ length }, (_, index) => make(index));
/** An object whose names are 0, 1, 2 and so on. */
export const numbered = (length: number, make: (index: number) => object): object =>
  Object.fromEntries(list(length, make).entries());

/** A schema of `length` definitions, each of which `link` makes from a `$ref` to the next. */
export function chain(length: number, link: (next: object) => object, last: object): object {
  return { ...ref(0), definitions: { ...numbered(length, (index) => link(ref(index + 1))), [length]: last } };
}
