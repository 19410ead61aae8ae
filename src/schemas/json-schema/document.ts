/** One JSON Schema's text as a tree, and the resolution of its `$ref`s. Nothing is ever fetched or read from a disk. */
import { SchemaError } from '../format.ts';
import { type Json, type JsonObject, JsonSyntaxError, parseJson } from '../json/parse.ts';

import { escapePointer, excerpt, printPointer, unescapePointer } from './wording.ts';

export type Draft = 4 | 6 | 7 | 2019 | 2020;

/** A part of a document that is used as a schema. */
export interface Subschema {
  readonly json: Json;
  readonly document: SchemaDocument;
}

/** The whole document, or a part of it that has an `$id`. A `$ref` within it is relative to its URI. */
interface Resource {
  readonly uri: string;
  readonly json: Json;
  readonly anchors: Map<string, JsonObject>;
}

const DRAFTS = new Map<string, Draft>([
  ['schema', 4],
  ['draft-04/schema', 4],
  ['draft-06/schema', 6],
  ['draft/2019-09/schema', 2019],
  ['draft/2020-12/schema', 2020],
]);
/** The base of a document without an `$id`. It only lets `URL` resolve relative names. */
const DEFAULT_BASE = 'schema://registry/';
const MAX_URI_LENGTH = 2048;
/** The members of these keywords have names that users choose, so that an `enum` among them is no keyword. */
const NAMING_KEYWORDS = new Set([
  'properties',
  'patternProperties',
  'definitions',
  '$defs',
  'dependentSchemas',
]);
const DATA_KEYWORDS = new Set(['const', 'enum', 'default', 'examples']);

/** Lists `properties` so that those with a `const` or an `enum`, which tell the branches of a union apart, come first. */
export function tagsFirst(properties: Iterable<[string, Json]>): [string, Json][] {
  const isTag = (json: Json): boolean => json instanceof Map && (json.has('const') || json.has('enum'));
  return [...properties].sort((a, b) => Number(isTag(b[1])) - Number(isTag(a[1])));
}

function splitFragment(uri: string): [address: string, fragment: string] {
  const at = uri.indexOf('#');
  return at < 0 ? [uri, ''] : [uri.slice(0, at), uri.slice(at + 1)];
}

function absolute(address: string, base: string): string {
  return URL.canParse(address, base) ? new URL(address, base).href : address;
}

function percentDecoded(fragment: string): string {
  return fragment.replace(/(?:%[\da-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll('%', ''), 'hex').toString(),
  );
}

function follow(start: Json, pointer: string): Json | undefined {
  let json: Json | undefined = start;
  for (const step of pointer.split('/').slice(1).map(unescapePointer)) {
    if (Array.isArray(json)) json = /^\d+$/.test(step) ? json[Number(step)] : undefined;
    else json = json instanceof Map ? json.get(step) : undefined;
  }
  return json;
}

/** A schema without a `$schema`, or with one that is not known, is of draft 7. */
function draftOf(root: Json): Draft {
  const uri = root instanceof Map ? root.get('$schema') : undefined;
  const name = typeof uri === 'string' ? /^https?:\/\/json-schema\.org\/([^#]*)#?$/.exec(uri)?.[1] : '';
  return DRAFTS.get(name ?? '') ?? 7;
}

export class SchemaDocument {
  readonly root: Json;
  readonly draft: Draft;
  /** The direct references, by their names. */
  readonly #references: ReadonlyMap<string, SchemaDocument>;
  readonly #lines = new WeakMap<object, number>();
  readonly #places = new Map<JsonObject, { resource: Resource; pointer: string }>();
  readonly #resources = new Map<string, Resource>();
  readonly #rootResource: Resource;
  #referenced: Map<string, SchemaDocument> | undefined;

  /** Throws SchemaError. */
  constructor(text: string, references: ReadonlyMap<string, SchemaDocument>) {
    try {
      this.root = parseJson(text, {
        lines: this.#lines,
        ignoresTrailingText: true,
        allowsNonFiniteNumbers: true,
      });
    } catch (error) {
      if (!(error instanceof JsonSyntaxError)) throw error;
      throw new SchemaError(`The schema is not valid JSON: ${error.message}.`);
    }
    this.draft = draftOf(this.root);
    this.#references = references;
    const outermost: Resource = { uri: DEFAULT_BASE, json: this.root, anchors: new Map() };
    this.#index(this.root, '', outermost, false);
    this.#rootResource = this.root instanceof Map ? this.#places.get(this.root)!.resource : outermost;
  }

  /** Returns an error that names the line and the path of an object in this document. */
  error(at: JsonObject, cause: string): SchemaError {
    const pointer = this.#places.get(at)?.pointer ?? '';
    return new SchemaError(
      `The schema at line ${this.#lines.get(at)} (${printPointer(pointer)}) is invalid: ${cause}.`,
    );
  }

  /** Finds what a `$ref` in the object `from` refers to. Throws SchemaError. */
  resolve(from: JsonObject, ref: string): Subschema {
    const [address, encodedFragment] = splitFragment(ref);
    const [document, resource] = this.#findResource(from, address);
    const fragment = percentDecoded(encodedFragment);
    let json = fragment === '' ? resource.json : undefined;
    if (fragment.startsWith('/')) json = follow(resource.json, fragment);
    // In the older drafts, Confluent's registry ignores a trailing slash, and starts a pointer at the document's root.
    if (json === undefined && fragment.startsWith('/') && this.draft < 2019)
      json = follow(document.root, fragment.replace(/\/$/, ''));
    if (json === undefined) json = resource.anchors.get(fragment);
    if (json === undefined) throw this.error(from, `its $ref ${excerpt(ref)} points at nothing`);
    return { json, document };
  }

  /**
   * Returns the subschema of this document that takes the place of the target of a `$dynamicRef` or `$recursiveRef`, by
   * having the same dynamic anchor. That is how a schema extends a recursive one which it refers to.
   */
  overriding({ json }: Subschema): Subschema | undefined {
    if (!(json instanceof Map)) return undefined;
    const name = json.get('$dynamicAnchor');
    const keyword = name === undefined ? '$recursiveAnchor' : '$dynamicAnchor';
    const own = typeof name === 'string' ? this.#rootResource.anchors.get(name) : this.root;
    const isSame = own instanceof Map && json.get(keyword) && own.get(keyword) === json.get(keyword);
    return isSame ? { json: own, document: this } : undefined;
  }

  #findResource(from: JsonObject, address: string): [SchemaDocument, Resource] {
    const base = this.#places.get(from)?.resource ?? this.#rootResource;
    if (address === '') return [this, base];
    const uri = absolute(address, base.uri);
    const own = this.#resources.get(uri);
    if (own) return [this, own];
    const indirect = (key: string): SchemaDocument | undefined =>
      (this.#referenced ??= this.#indexReferences()).get(key);
    const document =
      this.#references.get(address) ?? indirect(uri) ?? indirect(absolute(address, this.#rootResource.uri));
    if (document) return [document, document.#resources.get(uri) ?? document.#rootResource];
    throw this.error(
      from,
      `its $ref names ${excerpt(address)}, which is not among its references. A $ref is never fetched: ` +
        'register that schema, and list it in "references" under this name',
    );
  }

  /** Maps the names of all schemas that this one reaches through its references. The nearest schema of a name wins. */
  #indexReferences(): Map<string, SchemaDocument> {
    const byUri = new Map<string, SchemaDocument>();
    const reached = new Set<SchemaDocument>([this]);
    for (const each of reached) {
      for (const [name, document] of each.#references) {
        const uri = absolute(splitFragment(name)[0], this.#rootResource.uri);
        if (!byUri.has(uri)) byUri.set(uri, document);
        reached.add(document);
      }
    }
    return byUri;
  }

  #index(json: Json, pointer: string, outer: Resource, holdsNames: boolean): void {
    if (Array.isArray(json))
      json.forEach((item, index) => this.#index(item, `${pointer}/${index}`, outer, false));
    if (!(json instanceof Map)) return;
    const resource = holdsNames ? outer : this.#declare(json, outer);
    this.#places.set(json, { resource, pointer });
    for (const [name, member] of json) {
      if (!holdsNames && DATA_KEYWORDS.has(name)) continue;
      this.#index(
        member,
        `${pointer}/${escapePointer(name)}`,
        resource,
        !holdsNames && NAMING_KEYWORDS.has(name),
      );
    }
  }

  /** Notes the `$id` and the anchors of an object, and returns the resource that the object belongs to. */
  #declare(json: JsonObject, outer: Resource): Resource {
    const id = json.get(this.draft === 4 ? 'id' : '$id');
    const [address, fragment] = splitFragment(typeof id === 'string' ? id : '');
    let resource = outer;
    if (address !== '') {
      const uri = absolute(address, outer.uri);
      if (uri.length > MAX_URI_LENGTH)
        throw this.error(json, `its $id is longer than ${MAX_URI_LENGTH} characters`);
      resource = this.#resources.get(uri) ?? { uri, json, anchors: new Map() };
      this.#resources.set(uri, resource);
    }
    const oldId = json.get('id');
    for (const anchor of [
      fragment,
      typeof oldId === 'string' && splitFragment(oldId)[1],
      json.get('$anchor'),
      json.get('$dynamicAnchor'),
    ]) {
      if (typeof anchor === 'string' && !resource.anchors.has(anchor)) resource.anchors.set(anchor, json);
    }
    return resource;
  }
}
