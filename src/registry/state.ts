/**
 * What the records of `_schemas` add up to. `apply` is the only writer, and refuses nothing. Every lookup of one schema
 * goes through an index, so its cost does not depend on the number of schemas.
 */
import { setOrDelete } from '../host/set-or-delete.ts';
import { type CompatibilityLevel, DEFAULT_LEVEL } from '../schemas/levels.ts';
import type { SchemaReference, SubjectVersion } from '../schemas/source.ts';
import type { Fields } from './fields.ts';
import { guidOf } from './guid.ts';
import type {
  AssociationRecord,
  Config,
  Mode,
  RegistryRecord,
  SchemaContent,
  SchemaValue,
} from './records.ts';
import {
  ALL_CONTEXTS_SCOPE,
  canonicalSubject,
  contextOf,
  DEFAULT_CONTEXT,
  splitSubject,
} from './subject-names.ts';

/** One version of a subject. Its `references` name their contexts, and those in `content` are as they were given. */
export interface StoredVersion extends SubjectVersion {
  readonly content: SchemaContent;
  /** The timestamp of its latest record. */
  readonly timestampMs: number;
  isDeleted: boolean;
}

export interface RecordOrigin {
  readonly offset: number;
  readonly timestampMs: number;
}

const NONE: readonly StoredVersion[] = [];

/** A reference whose subject names no context counts in the context of the subject that refers to it. */
export function qualifiedReferences(
  subject: string,
  references: readonly SchemaReference[] = [],
): SchemaReference[] {
  return references.map((each) => ({ ...each, subject: canonicalSubject(each.subject, contextOf(subject)) }));
}

/** Lists versions under keys that follow from them. Each list is in the order of the versions' latest records. */
class Index {
  readonly #lists = new Map<string, StoredVersion[]>();
  readonly #keysOf: (stored: StoredVersion) => string[];

  constructor(keysOf: (stored: StoredVersion) => string[]) {
    this.#keysOf = keysOf;
  }

  get(key: string): readonly StoredVersion[] {
    return this.#lists.get(key) ?? NONE;
  }

  add(stored: StoredVersion): void {
    for (const key of this.#keysOf(stored))
      if (!this.#lists.get(key)?.push(stored)) this.#lists.set(key, [stored]);
  }

  remove(stored: StoredVersion): void {
    for (const key of this.#keysOf(stored)) {
      const list = this.#lists.get(key)!;
      list.splice(list.lastIndexOf(stored), 1);
      if (list.length === 0) this.#lists.delete(key);
    }
  }
}

/** Returns the position of the first version that is not below `version`. */
function lowerBound(versions: readonly StoredVersion[], version: number): number {
  let [low, high] = [0, versions.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (versions[middle]!.version < version) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class RegistryState {
  /** The offset of the last record that was applied. */
  lastOffset = -1;
  /** The configs and the modes, by subject or context. */
  readonly configs = new Map<string, Config>();
  readonly modes = new Map<string, Mode>();
  readonly contexts = new Set<string>([DEFAULT_CONTEXT]);
  readonly associations = new Map<string, Fields>();
  /** Each list is sorted by version, includes the soft-deleted ones, and is not empty. */
  readonly #subjects = new Map<string, StoredVersion[]>();
  #sortedSubjects: string[] | undefined;
  /** The highest id of each context. A hard delete does not lower it. */
  readonly #maxIds = new Map<string, number>();
  readonly #byId = new Index(({ id, subject }) => [`${id} ${contextOf(subject)}`]);
  readonly #byGuid = new Index(({ guid, subject }) => [guid, `${guid} ${contextOf(subject)}`]);
  readonly #inSubject = new Index(({ id, guid, subject }) => [`${id} ${subject}`, `${guid} ${subject}`]);
  readonly #referrers = new Index(({ references }) =>
    references.map(({ version, subject }) => `${version} ${subject}`),
  );

  /** The level that applies where no config sets one. */
  readonly defaultLevel: CompatibilityLevel;

  constructor(defaultLevel = DEFAULT_LEVEL) {
    this.defaultLevel = defaultLevel;
  }

  /** All subjects in order, including those that have only soft-deleted versions. */
  get subjects(): readonly string[] {
    return (this.#sortedSubjects ??= [...this.#subjects.keys()].sort());
  }

  /** Returns the subject itself, or the subjects in it if it is a context. */
  subjectsIn(scope: string): readonly string[] {
    if (scope === ALL_CONTEXTS_SCOPE) return this.subjects;
    const { context, name } = splitSubject(scope);
    return name === '' ? this.subjects.filter((each) => contextOf(each) === context) : [scope];
  }

  /** Returns the subjects that must be empty when the scope enters IMPORT. For the default context, that is all of them. */
  subjectsClearedBy(scope: string): readonly string[] {
    return scope === '' ? this.subjects : this.subjectsIn(scope);
  }

  versions(subject: string): readonly StoredVersion[] {
    return this.#subjects.get(subject) ?? NONE;
  }

  version(subject: string, version: number): StoredVersion | undefined {
    const versions = this.versions(subject);
    const found = versions[lowerBound(versions, version)];
    return found?.version === version ? found : undefined;
  }

  /** Returns the highest version that is not soft-deleted. */
  latest(subject: string): StoredVersion | undefined {
    return this.versions(subject).findLast(({ isDeleted }) => !isDeleted);
  }

  maxId(context: string): number {
    return this.#maxIds.get(context) ?? 0;
  }

  withId(context: string, id: number): readonly StoredVersion[] {
    return this.#byId.get(`${id} ${context}`);
  }

  /** Without a context, it returns the versions of all contexts. */
  withGuid(guid: string, context?: string): readonly StoredVersion[] {
    return this.#byGuid.get(context === undefined ? guid : `${guid} ${context}`);
  }

  inSubject(subject: string, idOrGuid: number | string): readonly StoredVersion[] {
    return this.#inSubject.get(`${idOrGuid} ${subject}`);
  }

  referrersOf({ subject, version }: StoredVersion): readonly StoredVersion[] {
    return this.#referrers.get(`${version} ${subject}`);
  }

  apply(record: RegistryRecord | AssociationRecord, { offset, timestampMs }: RecordOrigin): void {
    this.lastOffset = offset;
    switch (record.kind) {
      case 'SCHEMA': {
        const subject = canonicalSubject(record.subject);
        this.#remove(this.version(subject, record.version));
        if (record.value) this.#add(subject, record.version, record.value, timestampMs);
        return;
      }
      case 'CONFIG':
        return setOrDelete(this.configs, canonicalSubject(record.subject), record.value);
      case 'MODE':
        return setOrDelete(this.modes, canonicalSubject(record.subject), record.value?.mode ?? null);
      case 'DELETE_SUBJECT':
        for (const stored of this.versions(canonicalSubject(record.subject)))
          stored.isDeleted ||= stored.version <= record.value.version;
        return;
      case 'CLEAR_SUBJECT':
        for (const subject of this.subjectsClearedBy(canonicalSubject(record.subject)))
          for (const stored of this.versions(subject).toReversed())
            if (stored.isDeleted) this.#remove(stored);
        return;
      case 'CONTEXT':
        if (record.value) this.contexts.add(record.context);
        else if (record.context !== DEFAULT_CONTEXT) this.contexts.delete(record.context);
        return;
      case 'ASSOC':
        return setOrDelete(this.associations, record.key, record.value);
    }
  }

  get #indexes(): Index[] {
    return [this.#byId, this.#byGuid, this.#inSubject, this.#referrers];
  }

  #add(subject: string, version: number, { id, content, isDeleted }: SchemaValue, timestampMs: number): void {
    const references = qualifiedReferences(subject, content.references);
    const { schemaType: type, schema: text } = content;
    const guid = guidOf(content);
    const stored = { subject, version, id, guid, type, text, references, content, timestampMs, isDeleted };
    const versions = this.#subjects.get(subject);
    if (versions) versions.splice(lowerBound(versions, version), 0, stored);
    else {
      this.#subjects.set(subject, [stored]);
      this.#sortedSubjects = undefined;
    }
    for (const index of this.#indexes) index.add(stored);
    const context = contextOf(subject);
    this.#maxIds.set(context, Math.max(this.maxId(context), id));
  }

  #remove(stored: StoredVersion | undefined): void {
    if (!stored) return;
    const versions = this.#subjects.get(stored.subject)!;
    versions.splice(lowerBound(versions, stored.version), 1);
    if (versions.length === 0) {
      this.#subjects.delete(stored.subject);
      this.#sortedSubjects = undefined;
    }
    for (const index of this.#indexes) index.remove(stored);
  }
}
