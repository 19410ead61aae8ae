/** Parses the schema of a request, and finds the versions of a subject that are the same schema. */
import { createHash } from 'node:crypto';
import { compareNames } from '../admin/names.ts';
import { realClock } from '../host/clock.ts';
import { Pacer } from '../host/pacer.ts';
import { quote } from '../host/wording.ts';
import { type ParsedSchema, SCHEMA_TYPES, SchemaError } from '../schemas/format.ts';
import { likeliestType } from '../schemas/guess-type.ts';
import { SCHEMA_LIMITS } from '../schemas/limits.ts';
import { SchemaParser } from '../schemas/resolve.ts';
import type { SchemaReference, SchemaText } from '../schemas/source.ts';
import { RegistryError } from './errors.ts';
import type { Metadata } from './metadata.ts';
import { isWholeReference, type SchemaContent } from './records.ts';
import { qualifiedReferences, type RegistryState, type StoredVersion } from './state.ts';
import { canonicalSubject, contextOf } from './subject-names.ts';

/** Parsing or comparing a character of a schema costs about as much as copying this many bytes. */
export const PARSE_COST = 32;

/** A schema as a request gives it. */
export interface SchemaRequest {
  readonly schemaType?: string | undefined;
  readonly schema?: string | undefined;
  /** The version -1 stands for the latest. */
  readonly references?: readonly Partial<SchemaReference>[] | undefined;
  readonly metadata?: Metadata | undefined;
}

export interface Proposal {
  readonly parsed: ParsedSchema;
  /** The schema as it would be stored, with the request's own metadata. */
  readonly content: SchemaContent;
}

export interface ProposalOptions {
  readonly normalize: boolean;
  /** Whether the checks for a new schema apply. Such a schema cannot refer to a soft-deleted version. */
  readonly isNew: boolean;
}

export function invalidSchema(cause: string): RegistryError {
  return new RegistryError('INVALID_SCHEMA', `Invalid schema: ${cause}${/[.?]$/.test(cause) ? '' : '.'}`);
}

/** A `catch` handler that turns a SchemaError into the registry's own. */
export function throwAsInvalid(error: unknown): never {
  throw error instanceof SchemaError ? invalidSchema(error.message) : error;
}

/** A request without a `schemaType` is Avro, which is easily forgotten for the other two. */
function refuseOtherType(text: string, { message }: SchemaError): void {
  const type = text.length > SCHEMA_LIMITS.textBytes ? 'AVRO' : likeliestType(text);
  if (type !== 'AVRO')
    throw invalidSchema(`${message}. It was read as Avro; if it is not, add "schemaType": "${type}"`);
}

function pinReference(
  state: RegistryState,
  referrer: string,
  given: Partial<SchemaReference>,
): SchemaReference {
  if (!isWholeReference(given)) throw invalidSchema('each reference needs a name, a subject and a version');
  if (given.version !== -1) return given;
  const subject = canonicalSubject(given.subject, contextOf(referrer));
  const latest = state.latest(subject);
  if (latest) return { ...given, version: latest.version };
  throw invalidSchema(
    `the reference ${quote(given.name)} names the subject ${quote(subject)}, which does not exist`,
  );
}

function sortedDistinct(references: readonly SchemaReference[]): SchemaReference[] {
  return [...new Map(references.map((each) => [JSON.stringify(each), each])).values()].sort(
    (a, b) => compareNames(a.subject, b.subject) || a.version - b.version || compareNames(a.name, b.name),
  );
}

export class Proposals {
  readonly #parser = new SchemaParser();
  readonly #pacer = new Pacer(realClock);
  readonly #identities = new WeakMap<StoredVersion, string>();

  /** Rejects with SchemaError. */
  parseStored(state: RegistryState, stored: SchemaText): Promise<ParsedSchema> {
    return this.#parser.parse(stored, { find: (subject, version) => state.version(subject, version) });
  }

  /** Lets Kafka's clients be served, if enough work was done since the last pause. */
  async pace({ text }: { readonly text: string }): Promise<void> {
    if (this.#pacer.spend(text.length * PARSE_COST)) await this.#pacer.sleep(0);
  }

  /** Rejects with RegistryError. */
  async parse(
    state: RegistryState,
    subject: string,
    { schemaType, schema: text = '', references: given, metadata }: SchemaRequest,
    { normalize, isNew }: ProposalOptions,
  ): Promise<Proposal> {
    const type = SCHEMA_TYPES.find((each) => each === (schemaType ?? 'AVRO'));
    if (!type)
      throw invalidSchema(`there is no schemaType ${quote(schemaType!)}; use ${SCHEMA_TYPES.join(', ')}`);
    if (text.trim() === '') throw invalidSchema('the member "schema" is missing or empty');
    const pinned = given?.map((each) => pinReference(state, subject, each));
    const references = pinned && normalize ? sortedDistinct(pinned) : pinned;
    function find(referenced: string, version: number): StoredVersion | undefined {
      const stored = state.version(referenced, version);
      if (!isNew || !stored?.isDeleted) return stored;
      throw new SchemaError(
        `version ${version} of the referenced subject ${quote(referenced)} is soft-deleted`,
      );
    }
    try {
      const source = { type, text, references: qualifiedReferences(subject, references) };
      const parsed = await this.#parser.parse(source, { find, isNew });
      const schema = normalize ? parsed.normalizedText() : parsed.text;
      return { parsed, content: { schemaType: type, references, metadata, schema } };
    } catch (error) {
      if (error instanceof SchemaError && schemaType === undefined) refuseOtherType(text, error);
      return throwAsInvalid(error);
    }
  }

  /**
   * Returns the subject's versions that are the proposed schema, apart from metadata, the highest first. A proposal
   * without references also matches a version that has some.
   */
  async findEquivalents(state: RegistryState, subject: string, proposal: Proposal): Promise<StoredVersion[]> {
    const { schemaType, schema, references } = proposal.content;
    const wanted = JSON.stringify(references);
    let identity: string | undefined;
    const found: StoredVersion[] = [];
    for (const stored of state.versions(subject).toReversed()) {
      if (stored.type !== schemaType) continue;
      if (references && JSON.stringify(stored.content.references) !== wanted) continue;
      if (schemaType === 'AVRO' && stored.text !== schema) {
        identity ??= await this.#avroIdentity(proposal.parsed);
        if ((this.#identities.get(stored) ?? (await this.#identify(state, stored))) !== identity) continue;
      } else if (stored.text !== schema) continue;
      found.push(stored);
    }
    return found;
  }

  async #identify(state: RegistryState, stored: StoredVersion): Promise<string> {
    await this.pace(stored);
    // A stored schema that does not parse is the same as no other.
    const identity = await this.parseStored(state, stored).then(
      (parsed) => this.#avroIdentity(parsed),
      (error: unknown) => (error instanceof SchemaError ? stored.guid : Promise.reject(error as Error)),
    );
    this.#identities.set(stored, identity);
    return identity;
  }

  /** Two Avro schemas are the same if they differ only in the order of attributes, or in which types they inline. */
  async #avroIdentity(parsed: ParsedSchema): Promise<string> {
    let { text } = parsed;
    try {
      const resolved = { type: parsed.type, text: parsed.formattedText('resolved'), references: [] };
      const whole =
        parsed.references.length > 0 ? await this.#parser.parse(resolved, { find: () => undefined }) : parsed;
      text = whole.normalizedText();
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
    }
    return createHash('sha256').update(text).digest('base64');
  }
}
