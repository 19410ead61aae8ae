/**
 * Parses a schema together with all the schemas that it reaches through its references.
 *
 * The references are looked up at every call, and only the parsing is cached, by the text and by what the references
 * resolved to. So the cache cannot go stale when a hard delete or a restore gives an id or a version to another schema.
 */
import { BoundedMap } from '../host/bounded-map.ts';
import { quote } from '../host/wording.ts';
import { type ParsedSchema, type ResolvedReference, SchemaError } from './format.ts';
import { loadFormat } from './formats.ts';
import { SCHEMA_LIMITS } from './limits.ts';
import type { SchemaReference, SchemaText } from './source.ts';

/** The cache counts the characters of texts. A parsed schema with its codec takes some tens of times as many bytes. */
const MAX_CACHED_CHARACTERS = 4 * SCHEMA_LIMITS.textBytes;
const ENTRY_OVERHEAD_CHARACTERS = 1024;

export interface ResolveOptions {
  /** Looks up a referenced version. The subject has the context of the schema that refers to it, unless it names one. */
  find(subject: string, version: number): SchemaText | undefined | Promise<SchemaText | undefined>;
  /** Whether the schema itself is being registered. See `ParseOptions`. */
  readonly isNew?: boolean;
}

interface Resolved {
  /** The text that was parsed, which may differ from the `text` that the parsed schema prints. */
  readonly text: string;
  readonly parsed: ParsedSchema;
  /** The length of the longest chain of references that starts here. */
  readonly depth: number;
}

/** The state of one call. */
interface Walk extends ResolveOptions {
  /** The versions that were reached. An entry is undefined while its own references are being resolved. */
  readonly versions: Map<string, Resolved | undefined>;
  /** Each schema comes after all that it refers to. */
  readonly finished: Resolved[];
}

/** Returns the prefix, such as `:.staging:`, of a subject that names its context, and otherwise an empty string. */
export function contextPrefix(subject: string): string {
  return /^:\.[^:]*:/.exec(subject)?.[0] ?? '';
}

const tooDeep = (): SchemaError =>
  new SchemaError(`The schema's chain of references is longer than ${SCHEMA_LIMITS.referenceDepth}`);

const areSame = (some: readonly ResolvedReference[], others: readonly ResolvedReference[]): boolean =>
  some.length === others.length &&
  some.every(({ name, schema }, index) => name === others[index]!.name && schema === others[index]!.schema);

export class SchemaParser {
  readonly #byText = new BoundedMap<string, ParsedSchema>(MAX_CACHED_CHARACTERS);

  /** Rejects with SchemaError, or with what `find` throws. */
  async parse(schema: SchemaText, options: ResolveOptions): Promise<ParsedSchema> {
    const walk: Walk = { ...options, versions: new Map(), finished: [] };
    const { parsed } = await this.#resolve(schema, schema.subject ?? '', 0, walk);
    // A schema keeps its references in memory. They become newer than it here, so that the cache forgets it first.
    for (const each of walk.finished.reverse())
      this.#byText.set(each.text, each.parsed, each.text.length + ENTRY_OVERHEAD_CHARACTERS);
    return parsed;
  }

  async #resolve(schema: SchemaText, subject: string, level: number, walk: Walk): Promise<Resolved> {
    const { type, text } = schema;
    const { textBytes } = SCHEMA_LIMITS;
    if (text.length > textBytes / 3 && Buffer.byteLength(text) > textBytes)
      throw new SchemaError(`The schema's text is larger than ${textBytes} bytes`);
    const references: ResolvedReference[] = [];
    let depth = 0;
    for (const reference of schema.references) {
      const target = await this.#follow(reference, subject, level + 1, walk);
      if (target.parsed.type !== type)
        throw new SchemaError(
          `The reference ${quote(reference.name)} names a schema of the type ${target.parsed.type}, and not ${type}`,
        );
      references.push({ name: reference.name, schema: target.parsed });
      depth = Math.max(depth, target.depth + 1);
    }
    if (depth > SCHEMA_LIMITS.referenceDepth) throw tooDeep();
    const isNew = level === 0 && walk.isNew === true;
    const cached = isNew ? undefined : this.#byText.get(text);
    const parsed =
      cached?.type === type && areSame(cached.references, references)
        ? cached
        : (await loadFormat(type)).parse(text, { references, isNew });
    const resolved = { text, parsed, depth };
    if (!isNew) walk.finished.push(resolved);
    return resolved;
  }

  async #follow(reference: SchemaReference, referrer: string, level: number, walk: Walk): Promise<Resolved> {
    const { name, version } = reference;
    const subject = (contextPrefix(reference.subject) ? '' : contextPrefix(referrer)) + reference.subject;
    const key = `${version} ${subject}`;
    const known = walk.versions.get(key);
    if (known) return known;
    const what = `The reference ${quote(name)} names version ${version} of the subject ${quote(subject)}`;
    if (walk.versions.has(key)) throw new SchemaError(`${what}, which refers back to itself`);
    if (level > SCHEMA_LIMITS.referenceDepth) throw tooDeep();
    if (walk.versions.size >= SCHEMA_LIMITS.reachedSchemas)
      throw new SchemaError(
        `The schema reaches more than ${SCHEMA_LIMITS.reachedSchemas} others by references`,
      );
    walk.versions.set(key, undefined);
    const target = await walk.find(subject, version);
    if (!target) throw new SchemaError(`${what}, which does not exist`);
    const resolved = await this.#resolve(target, subject, level, walk);
    walk.versions.set(key, resolved);
    return resolved;
  }
}
