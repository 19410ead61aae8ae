/**
 * Confluent's registry does not compare two schemas keyword by keyword. It first splits each into parts of one kind, and
 * compares only parts of the same kind. So `{"type": "string", "enum": [...]}` is an `allOf` of a string and an enum, and
 * `{"type": ["string", "null"]}` is an `anyOf` of two types.
 */
import type { Json, JsonObject } from '../../json/parse.ts';
import type { Draft, SchemaDocument, Subschema } from '../document.ts';
import type { Identities } from './identities.ts';

const COMBINATORS = ['allOf', 'anyOf', 'oneOf'] as const;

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
  | '$ref'
  | '$dynamicRef'
  | (typeof COMBINATORS)[number];

export interface Shape {
  readonly kind: Kind;
  /** The object that has the shape's keywords. The parts of one schema share it. */
  readonly json: JsonObject;
  readonly document: SchemaDocument;
  readonly isInteger?: boolean;
  /** Only a combinator has parts. */
  readonly parts?: readonly Part[];
  /** Whether the combinator was written with exactly one part. */
  readonly isSingle?: boolean;
  /** Whether the shape is the `allOf` that joins the parts of one schema, and so was not written as one. */
  readonly isImplicit?: boolean;
  /** Whether the shape stands for the whole of `json`. Only then do the annotations there belong to it. */
  readonly isWhole?: boolean;
}

export interface Part {
  readonly shape: Shape;
  /** The JSON pointer from the combinator's schema. It is empty if the part has its keywords in the same object. */
  readonly path: string;
  /** Parts that are written alike have the same identity, and a combinator keeps only the first of them. */
  readonly identity: number;
}

/** Each row has a kind, the first and the last draft in which the keywords give a schema a part of that kind, and the keywords. */
const KINDS: readonly [kind: Kind, first: Draft, last: Draft, keywords: string[]][] = [
  ['enum', 4, 2020, ['enum']],
  ['const', 6, 2020, ['const']],
  ['not', 4, 2020, ['not']],
  ['$ref', 2019, 2020, ['$ref']],
  ['$dynamicRef', 2019, 2020, ['$dynamicRef']],
  ['if', 7, 2020, ['if']],
  ['if', 7, 7, ['then', 'else']],
  ['string', 4, 2020, ['minLength', 'maxLength', 'pattern']],
  ['string', 4, 7, ['format']],
  ['number', 4, 2020, ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf']],
  ['array', 4, 2020, ['items', 'minItems', 'maxItems', 'uniqueItems']],
  ['array', 4, 7, ['additionalItems']],
  ['array', 6, 2020, ['contains']],
  ['array', 2019, 2020, ['prefixItems']],
  ['object', 4, 2020, ['properties', 'patternProperties', 'additionalProperties', 'required']],
  ['object', 4, 2020, ['minProperties', 'maxProperties']],
  ['object', 4, 7, ['dependencies']],
  ['object', 6, 2020, ['propertyNames']],
  ['object', 2019, 2020, ['dependentRequired', 'dependentSchemas']],
];

const KNOWN_FORMAT =
  /^(?:date|time|date-time|duration|email|hostname|ipv[46]|regex|uri(?:-.+)?|.*json-pointer)$/;

function kindsOf(json: JsonObject, draft: Draft): Set<Kind> {
  const counts = (keyword: string): boolean =>
    draft >= 2019 && (keyword === 'properties' || keyword === 'patternProperties')
      ? ((json.get(keyword) as JsonObject | undefined)?.size ?? 0) > 0
      : json.has(keyword);
  const rows = KINDS.filter(
    ([, first, last, keywords]) => first <= draft && draft <= last && keywords.some(counts),
  );
  return new Set(rows.map(([kind]) => kind));
}

function keywordsOf(json: JsonObject, kind: Kind): JsonObject {
  const keywords = KINDS.flatMap((row) => (row[0] === kind ? row[3] : [])).filter((keyword) =>
    json.has(keyword),
  );
  return new Map(keywords.map((keyword) => [keyword, json.get(keyword)!]));
}

/** Leaves out the keywords that do not tell two branches apart: defaults, and formats that the registry does not know. */
function significant(json: JsonObject, draft: Draft): JsonObject {
  const isSignificant = ([keyword, value]: [string, Json]): boolean => {
    if (keyword === 'format') return draft < 2019 && KNOWN_FORMAT.test(value as string);
    if (keyword === 'additionalProperties' || keyword === 'additionalItems') return value !== true;
    return value !== false || !['uniqueItems', 'exclusiveMinimum', 'exclusiveMaximum'].includes(keyword);
  };
  return new Map([...json].filter(isSignificant));
}

function distinct(all: readonly Part[]): Pick<Shape, 'parts' | 'isSingle'> {
  const identities = new Set<number>();
  const parts = all.filter(({ identity }) => !identities.has(identity) && identities.add(identity));
  return { parts, isSingle: all.length === 1 };
}

/** A `$ref` has no default, even if its target does. In the newer drafts, a default of null does not count either. */
export function hasDefault({ kind, json, document }: Shape): boolean {
  return json.has('default') && kind !== '$ref' && (document.draft < 2019 || json.get('default') !== null);
}

/** Gives the shapes of subschemas that `checkSchema` has accepted. A subschema always gets the same object. */
export class Shapes {
  readonly #identities: Identities;
  readonly #known = new Map<Json, Shape>();
  readonly #targets = new Map<Shape, Shape>();

  constructor(identities: Identities) {
    this.#identities = identities;
  }

  of({ json, document }: Subschema): Shape {
    let shape = this.#known.get(json);
    if (!shape) this.#known.set(json, (shape = this.#split(json, document)));
    return shape;
  }

  /** Follows one `$ref`. As in Confluent's registry, a target that is only another `$ref` is not followed further. */
  resolved(shape: Shape): Shape {
    const { kind, json, document } = shape;
    if (kind !== '$ref' && kind !== '$dynamicRef') return shape;
    let target = this.#targets.get(shape);
    if (!target)
      this.#targets.set(shape, (target = this.of(document.resolve(json, json.get(kind) as string))));
    return target;
  }

  #split(json: Json, document: SchemaDocument): Shape {
    if (!(json instanceof Map)) return { kind: json ? 'anything' : 'nothing', json: new Map(), document };
    if (json.has('$ref') && document.draft < 2019) return { kind: '$ref', json, document };
    const kinds = kindsOf(json, document.draft);
    const parts = json.has('type') ? [this.#typePart(json, document, kinds)] : [];
    for (const kind of kinds) parts.push(this.#part({ kind, json, document }, keywordsOf(json, kind)));
    for (const kind of COMBINATORS) {
      const branches = json.get(kind);
      if (!Array.isArray(branches)) continue;
      const inner = branches.flatMap((branch, index) =>
        this.#branchParts(branch, document, `/${kind}/${index}`),
      );
      parts.push(this.#part({ kind, json, document, ...distinct(inner) }, new Map([[kind, branches]])));
    }
    if (parts.length > 1) return { kind: 'allOf', json, document, parts, isImplicit: true, isWhole: true };
    return { kind: 'anything', document, ...parts[0]?.shape, json, isWhole: true };
  }

  /** Removes from `kinds` those whose keywords now belong to a type. */
  #typePart(json: JsonObject, document: SchemaDocument, kinds: Set<Kind>): Part {
    const type = json.get('type')!;
    const names = [type].flat() as string[];
    const kindOf = (name: string): Kind => (name === 'integer' ? 'number' : (name as Kind));
    // In the newer drafts, Confluent's registry mostly keeps a list of types apart from their keywords, if the schema has
    // any other constraint. And of `integer` and `number`, only the first gets the keywords.
    const isNewDraft = document.draft >= 2019;
    const hasOthers =
      ['format', ...COMBINATORS].some((keyword) => json.has(keyword)) ||
      [...kinds].some((kind) => !names.some((name) => kindOf(name) === kind));
    const isApart = isNewDraft && Array.isArray(type) && hasOthers;
    const types = names.map((name) => {
      const kind = kindOf(name);
      const hasKeywords = !isApart && (kinds.delete(kind) || !isNewDraft);
      const keywords = (hasKeywords ? keywordsOf(json, kind) : new Map<string, Json>()).set('type', name);
      return this.#part(
        { kind, json: hasKeywords ? json : keywords, document, isInteger: name === 'integer' },
        keywords,
      );
    });
    if (!Array.isArray(type)) return types[0]!;
    const keywords = new Map([['type', types.map(({ identity }) => String(identity))]]);
    return this.#part({ kind: 'anyOf', json, document, ...distinct(types) }, keywords);
  }

  #branchParts(json: Json, document: SchemaDocument, path: string): Part[] {
    const shape = this.of({ json, document });
    // In the newer drafts, Confluent's registry counts each part of a branch as a branch of its own.
    const parts = shape.isImplicit && document.draft >= 2019 ? shape.parts! : [this.#part(shape, json)];
    return parts.map((part) => ({ ...part, path }));
  }

  /** `written` is the part as it would be written by itself. */
  #part(shape: Shape, written: Json): Part {
    const json = written instanceof Map ? significant(written, shape.document.draft) : written;
    return { shape, path: '', identity: this.#identities.of(json) };
  }
}
