/** Finds schemas by subject, id or GUID. A subject that is given here must be canonical (see subject-names.ts). */
import { quote } from '../host/wording.ts';
import type { SchemaSource } from '../schemas/source.ts';
import { RegistryError } from './errors.ts';
import type { RegistryState, StoredVersion } from './state.ts';
import {
  ANY_CONTEXT_PREFIX,
  canonicalSubject,
  contextOf,
  DEFAULT_CONTEXT,
  qualify,
  splitSubject,
} from './subject-names.ts';

export type VersionName = number | 'latest';

/** Which versions a listing shows: the live ones, the soft-deleted ones, or both. */
export type Visibility = 'live' | 'deleted' | 'all';

export const isVisible = ({ isDeleted }: StoredVersion, visibility: Visibility): boolean =>
  visibility === 'all' || isDeleted === (visibility === 'deleted');

export const hasSubject = (state: RegistryState, subject: string, visibility: Visibility): boolean =>
  state.versions(subject).findLast((each) => isVisible(each, visibility)) !== undefined;

export function subjectNotFound(state: RegistryState, subject: string): RegistryError {
  const reason = state.versions(subject).length > 0 ? 'has only soft-deleted versions' : 'does not exist';
  return new RegistryError('SUBJECT_NOT_FOUND', `The subject ${quote(subject)} ${reason}.`);
}

export function versionNotFound(state: RegistryState, subject: string, version: VersionName): RegistryError {
  const latest = state.latest(subject);
  const hint = latest ? `; its latest is ${latest.version}` : '';
  const problem =
    version !== 'latest' && state.version(subject, version)
      ? `has soft-deleted its version ${version}`
      : `has no ${version === 'latest' ? 'live version' : `version ${version}`}`;
  return new RegistryError('VERSION_NOT_FOUND', `The subject ${quote(subject)} ${problem}${hint}.`);
}

/** Returns the subject that this one's config names as its `alias`, or else the subject itself. */
export function followAlias(state: RegistryState, subject: string): string {
  const alias = subject === '' ? undefined : state.configs.get(subject)?.alias;
  return alias ? canonicalSubject(alias, contextOf(subject)) : subject;
}

/**
 * Yields the subject, and then, if it names no context, its namesake in each other context. Confluent's registry looks
 * there for a version, a schema or an id that the default context lacks.
 */
export function* namesakes(state: RegistryState, subject: string): Generator<string> {
  yield subject;
  if (state.contexts.size === 1 || contextOf(subject) !== DEFAULT_CONTEXT) return;
  for (const context of [...state.contexts].sort())
    if (context !== DEFAULT_CONTEXT) yield qualify(context, subject);
}

/** `latest` is never a soft-deleted version. */
export function ownVersion(
  state: RegistryState,
  subject: string,
  version: VersionName,
  visibility: Visibility,
): StoredVersion | undefined {
  const stored = version === 'latest' ? state.latest(subject) : state.version(subject, version);
  return stored && isVisible(stored, visibility) ? stored : undefined;
}

export function findVersion(
  state: RegistryState,
  subject: string,
  version: VersionName,
  visibility: Visibility,
): StoredVersion | undefined {
  for (const each of namesakes(state, subject)) {
    const stored = ownVersion(state, each, version, visibility);
    if (stored) return stored;
  }
  return undefined;
}

/**
 * `subject` chooses the context, and which of the id's versions is returned. It may be a context alone. Only in the
 * default context may it be a subject that lacks the id.
 */
export function findId(state: RegistryState, id: number, subject: string): StoredVersion | undefined {
  if (subject.startsWith(ANY_CONTEXT_PREFIX)) return undefined;
  for (const each of subject === '' ? [] : namesakes(state, subject)) {
    const stored = state.inSubject(each, id).at(-1);
    if (stored) return stored;
  }
  const { context, name } = splitSubject(subject);
  return context === DEFAULT_CONTEXT || name === '' ? state.withId(context, id)[0] : undefined;
}

export const findGuid = (state: RegistryState, guid: string): StoredVersion | undefined =>
  state.withGuid(guid.toLowerCase())[0];

/** A prefix matches within its own context, unless it begins with `:*:`. */
export function matchesPrefix(subject: string, prefix: string): boolean {
  const { context, name } = splitSubject(subject);
  if (prefix.startsWith(ANY_CONTEXT_PREFIX)) return name.startsWith(prefix.slice(ANY_CONTEXT_PREFIX.length));
  const wanted = splitSubject(prefix);
  return context === wanted.context && name.startsWith(wanted.name);
}

export function listSubjects(state: RegistryState, prefix: string, visibility: Visibility): string[] {
  const isListed = (subject: string): boolean =>
    visibility === 'deleted' ? !state.latest(subject) : hasSubject(state, subject, visibility);
  return state.subjects.filter((subject) => matchesPrefix(subject, prefix) && isListed(subject));
}

/** The lookups that the tools need, on the state that `read` gives. Their subjects may be as users write them. */
export function sourceLookups(
  read: () => RegistryState | Promise<RegistryState>,
): Omit<SchemaSource, 'register'> {
  return {
    async byId(id, subject = '') {
      const state = await read();
      return findId(state, id, followAlias(state, canonicalSubject(subject)));
    },
    byGuid: async (guid) => findGuid(await read(), guid),
    async version(subject, version) {
      const state = await read();
      return findVersion(state, followAlias(state, canonicalSubject(subject)), version, 'all');
    },
    subjects: async () => listSubjects(await read(), ANY_CONTEXT_PREFIX, 'live'),
  };
}
