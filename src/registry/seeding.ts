/**
 * Registers a seed's schemas, and encodes its records by them.
 *
 * A seed with a mistake must store nothing, although its third schema may be refused only because of its second. So all
 * its writes are first rehearsed on a copy of the registry's state, by the registry's own rules. The records are encoded by
 * that copy, and checked. Only then do the same writes go to `_schemas`.
 */
import type { RecordToEncode, SeedRegistry, ValueToEncode } from '../admin/seed/encodings.ts';
import { badSeed, type SourceLocation } from '../admin/seed/source.ts';
import { describeSchema, type SeedSchema, type SeedSubject } from '../admin/seed/subjects.ts';
import { UserError } from '../host/errors.ts';
import { quote } from '../host/wording.ts';
import { encodeText } from '../schemas/encode-text.ts';
import { withIdHeader } from '../schemas/framing.ts';
import { explainIncompatibility } from '../schemas/incompatibility.ts';
import { type Encoder, Serde } from '../schemas/serde.ts';
import type { SchemaLookups } from '../schemas/source.ts';
import { followAlias, sourceLookups } from './lookups.ts';
import type { RegistryRecord } from './records.ts';
import { decideRegistration, type Registered } from './register.ts';
import type { Registry } from './registry.ts';
import { decideConfig, readLevel } from './settings.ts';
import { RegistryState } from './state.ts';
import type { Decide, Decision } from './store.ts';
import { canonicalSubject } from './subject-names.ts';

type Write = <T>(decide: Decide<T>) => Promise<T>;

/** The versions that a seed's schemas have got, by the names of their subjects in the seed. */
type Outcome = Map<string, Registered[]>;

const NO_ORIGIN = { offset: 0, timestampMs: 0 };

function copyOf(state: RegistryState): RegistryState {
  const records: RegistryRecord[] = [
    ...Array.from(state.contexts, (context) => ({ kind: 'CONTEXT', context, value: {} }) as const),
    ...Array.from(state.configs, ([subject, value]) => ({ kind: 'CONFIG', subject, value }) as const),
    ...Array.from(state.modes, ([subject, mode]) => ({ kind: 'MODE', subject, value: { mode } }) as const),
    ...state.subjects
      .flatMap((subject) => state.versions(subject))
      .map((value) => ({ kind: 'SCHEMA', subject: value.subject, version: value.version, value }) as const),
  ];
  const copy = new RegistryState(state.defaultLevel);
  for (const record of records) copy.apply(record, NO_ORIGIN);
  return copy;
}

/** Returns a handler that gives an error its place in the seed. */
const failAt =
  (place: SourceLocation, prefix = '') =>
  (error: unknown): never => {
    throw error instanceof UserError ? badSeed(place, prefix + explainIncompatibility(error.message)) : error;
  };

function decideLevel(state: RegistryState, subject: string, given: string): Decision<unknown> {
  const compatibilityLevel = readLevel(given);
  if (state.configs.get(subject)?.compatibilityLevel === compatibilityLevel)
    return { records: [], reply: {} };
  return decideConfig(state, subject, { compatibilityLevel });
}

const lastVersion = (outcome: Outcome, subject: string): number | undefined =>
  outcome.get(subject)?.at(-1)?.version;

const idsOf = (outcome: Outcome): string =>
  [...outcome.values()].flatMap((versions) => versions.map(({ id, guid }) => `${id} ${guid}`)).join();

class Seeding implements SeedRegistry {
  readonly #registry: Registry;
  readonly #subjects: readonly SeedSubject[];
  readonly #encoded: RecordToEncode[] = [];
  readonly #encoders = new Map<string, Encoder>();
  #serde!: Serde<SchemaLookups>;
  #outcome!: Outcome;

  constructor(registry: Registry, subjects: readonly SeedSubject[]) {
    this.#registry = registry;
    this.#subjects = subjects;
  }

  async rehearse(): Promise<void> {
    const state = copyOf(await this.#registry.store.read());
    this.#outcome = await this.#writeAll(async (decide) => {
      const { records, reply } = await decide(state);
      for (const record of records) state.apply(record, NO_ORIGIN);
      return reply;
    });
    this.#serde = new Serde(sourceLookups(() => state));
  }

  async encode(topics: readonly { records: readonly RecordToEncode[] }[]): Promise<void> {
    for (const record of topics.flatMap(({ records }) => records)) {
      this.#encoded.push(record);
      await this.#encodeRecord(record);
    }
  }

  async register(): Promise<void> {
    const rehearsed = this.#outcome;
    this.#outcome = await this.#writeAll((decide) => this.#registry.store.write(decide));
    if (idsOf(this.#outcome) === idsOf(rehearsed)) return;
    // A client has registered a schema meanwhile, or the highest id was that of a hard-deleted one.
    this.#serde = new Serde(this.#registry);
    this.#encoders.clear();
    for (const record of this.#encoded) await this.#encodeRecord(record);
  }

  /** A level or a version that the subject has already needs no record, so a second start changes nothing. */
  async #writeAll(write: Write): Promise<Outcome> {
    const outcome: Outcome = new Map();
    for (const { name, place, compatibility, versions } of this.#subjects) {
      if (compatibility !== undefined)
        await write((state) => decideLevel(state, canonicalSubject(name), compatibility)).catch(
          failAt(place),
        );
      const registered: Registered[] = [];
      outcome.set(name, registered);
      for (const schema of versions) {
        const onError = failAt(
          schema.place,
          `Cannot register ${describeSchema(schema)} under ${quote(name)}. `,
        );
        registered.push(await write((state) => this.#decide(state, name, schema, outcome)).catch(onError));
      }
    }
    return outcome;
  }

  #decide(
    state: RegistryState,
    name: string,
    schema: SeedSchema,
    outcome: Outcome,
  ): Promise<Decision<Registered>> {
    const references = schema.references.map(
      ({ name, subject, version = lastVersion(outcome, subject) }) => ({
        name,
        subject,
        version: typeof version === 'number' ? version : -1,
      }),
    );
    return decideRegistration(state, this.#registry, {
      subject: followAlias(state, canonicalSubject(name)),
      schemaType: schema.type,
      schema: schema.text,
      references: references.length > 0 ? references : undefined,
    });
  }

  async #encodeRecord(record: RecordToEncode): Promise<void> {
    for (const { field, json, place, by } of record.toEncode) {
      const encode = await this.#encoder(by).catch(failAt(by.place ?? place));
      try {
        const content = encodeText(encode, json, `The ${field}`);
        if (!content) continue;
        Object.assign(record, {
          [field]: content.bytes,
          headers: withIdHeader(record.headers, field, content),
        });
      } catch (error) {
        failAt(place)(error);
      }
    }
  }

  /** The default version is the seed's own, so that its records still fit after an app has registered a later one. */
  async #encoder({ subject, version, message, framing }: ValueToEncode['by']): Promise<Encoder> {
    const options = { subject, version: version ?? lastVersion(this.#outcome, subject), message, framing };
    const name = JSON.stringify(options);
    const encoder = this.#encoders.get(name) ?? (await this.#serde.encoder(options));
    this.#encoders.set(name, encoder);
    return encoder;
  }
}

/** Rejects, with the place in the seed, if the registry would refuse one of the schemas. It stores nothing. */
export async function rehearseSeed(
  registry: Registry,
  subjects: readonly SeedSubject[],
): Promise<SeedRegistry> {
  const seeding = new Seeding(registry, subjects);
  await seeding.rehearse();
  return seeding;
}
