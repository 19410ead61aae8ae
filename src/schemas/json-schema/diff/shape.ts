/**
 * Confluent's registry does not compare two schemas keyword by keyword at one level. It first splits each into parts of one
 * kind, and compares only parts of the same kind. So `{"type": "string", "enum": [...]}` is an `allOf` of a string and an
 * enum, and `{"type": ["string", "null"]}` is an `anyOf` of two types.
 */
import type { Json, JsonObject } from '../../json/parse.ts';
import type { SchemaDocument, Subschema } from '../document.ts';

export type Combinator = 'allOf' | 'anyOf' | 'oneOf';
export type Kind =
  | 'anything'
  | 'nothing'
  | 'null'
  | 'boolean'
  | 'string'
  | 'number'
  | 'array'
  | 'object'
  | 'enum'
  | 'const'
  | 'not'
  | 'if'
  | 'ref'
  | Combinator;

export interface Shape {
  readonly kind: Kind;
  /** The object that has the shape's keywords. The parts of one schema share it. */
  readonly json: JsonObject;
  readonly document: SchemaDocument;
  readonly isInteger?: boolean;
  /** Only a combinator has parts. */
  readonly parts?: readonly Shape[];
  readonly hasDefault?: boolean;
}

const KEYWORDS_BY_KIND = {
  array: 'items additionalItems minItems maxItems uniqueItems contains'.split(' '),
  object:
    'properties required minProperties maxProperties dependencies patternProperties additionalProperties propertyNames'.split(
      ' ',
    ),
  number: 'minimum maximum exclusiveMinimum exclusiveMaximum multipleOf'.split(' '),
  string: 'minLength maxLength pattern format'.split(' '),
  if: 'if then else'.split(' '),
};

export class Shapes {
  readonly #known = new Map<Json, Shape>();

  of({ json, document }: Subschema): Shape {
    let shape = this.#known.get(json);
    if (!shape) this.#known.set(json, (shape = this.#split(json, document)));
    return shape;
  }

  /** Follows `$ref`s. One that only leads back to itself is returned as it is. */
  resolved(start: Shape): Shape {
    const seen = new Set<Shape>();
    let shape = start;
    while (shape.kind === 'ref' && !seen.has(shape)) {
      seen.add(shape);
      shape = this.of(shape.document.resolve(shape.json, shape.json.get('$ref') as string));
    }
    return shape;
  }

  #split(json: Json, document: SchemaDocument): Shape {
    if (!(json instanceof Map))
      return { kind: json === false ? 'nothing' : 'anything', json: new Map(), document };
    const { draft } = document;
    const part = (kind: Kind, parts?: Shape[]): Shape => ({ kind, json, document, parts });
    const typed = (type: Json): Shape =>
      type === 'integer' ? { ...part('number'), isInteger: true } : part(type as Kind);
    const hasDefault = json.has('default');
    if (json.has('$ref') && draft < 2019) return { ...part('ref'), hasDefault };

    const parts: Shape[] = [];
    if (json.has('$ref')) parts.push(part('ref'));
    if (json.has('enum')) parts.push(part('enum'));
    for (const combinator of ['allOf', 'anyOf', 'oneOf'] as const) {
      const branches = json.get(combinator);
      if (Array.isArray(branches))
        parts.push(
          part(
            combinator,
            branches.map((branch) => this.of({ json: branch, document })),
          ),
        );
    }
    if (json.has('not')) parts.push(part('not'));
    if (json.has('const') && draft >= 6) parts.push(part('const'));
    const type = json.get('type') ?? [];
    const types = [type].flat().map(typed);
    if (json.has('type')) parts.push(Array.isArray(type) ? part('anyOf', types) : types[0]!);
    for (const [kind, keywords] of Object.entries(KEYWORDS_BY_KIND)) {
      if (types.some((each) => each.kind === kind) || (kind === 'if' && draft < 7)) continue;
      if (
        keywords.some(
          (keyword) => json.has(keyword) && (draft > 4 || !['contains', 'propertyNames'].includes(keyword)),
        )
      )
        parts.push(part(kind as Kind));
    }
    return { ...(parts.length > 1 ? part('allOf', parts) : (parts[0] ?? part('anything'))), hasDefault };
  }
}
