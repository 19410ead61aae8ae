/**
 * A soft delete hides a version from listings and from compatibility checks, while its id stays readable. A hard delete,
 * which only a soft-deleted version allows, writes a tombstone.
 */
import { listNames } from '../admin/names.ts';
import { quote } from '../host/wording.ts';
import { RegistryError } from './errors.ts';
import { ownVersion, subjectNotFound, type VersionName, versionNotFound } from './lookups.ts';
import type { Mode, RegistryRecord } from './records.ts';
import { checkWritable, effectiveMode } from './settings.ts';
import type { RegistryState, StoredVersion } from './state.ts';
import type { Decision } from './store.ts';
import { checkScope, qualify } from './subject-names.ts';

const PERMANENT_FIX = 'add permanent=true to remove it for good';
const SOFT_FIRST_FIX = 'delete it without permanent=true first';

export function tombstoneOf({
  subject,
  version,
}: Pick<StoredVersion, 'subject' | 'version'>): RegistryRecord {
  return { kind: 'SCHEMA', subject, version, value: null };
}

/** A soft-deleted referrer still decodes records by its id, so it stands in the way of a hard delete. */
function checkUnreferenced(
  stored: StoredVersion,
  allReferrers: readonly StoredVersion[],
  isPermanent: boolean,
): void {
  const referrers = allReferrers.filter(({ isDeleted }) => isPermanent || !isDeleted);
  if (referrers.length === 0) return;
  const names = listNames('', [...new Set(referrers.map(({ subject }) => subject))]);
  throw new RegistryError(
    'REFERENCE_EXISTS',
    `Version ${stored.version} of the subject ${quote(stored.subject)} is referenced from ${names}; delete those versions first${isPermanent ? ', permanently' : ''}.`,
  );
}

/** A subject's own mode and config go with its last version. */
function settingsTombstones({ modes, configs }: RegistryState, subject: string): RegistryRecord[] {
  const kinds = [modes.has(subject) && 'MODE', configs.has(subject) && 'CONFIG'] as const;
  return kinds.flatMap((kind) => (kind ? [{ kind, subject, value: null }] : []));
}

/** Replies with the number of the deleted version. */
export function decideVersionDeletion(
  state: RegistryState,
  subject: string,
  name: VersionName,
  isPermanent: boolean,
): Decision<number> {
  const versions = state.versions(subject);
  if (versions.length === 0) throw subjectNotFound(state, subject);
  const stored = ownVersion(state, subject, name, 'all');
  if (!stored) throw versionNotFound(state, subject, name);
  const { version, id, content } = stored;
  const what = `Version ${version} of the subject ${quote(subject)}`;
  if (stored.isDeleted && !isPermanent)
    throw new RegistryError('VERSION_SOFT_DELETED', `${what} is soft-deleted already; ${PERMANENT_FIX}.`);
  checkWritable(state, subject);
  checkUnreferenced(stored, state.referrersOf(stored), isPermanent);
  if (!isPermanent)
    return {
      records: [{ kind: 'SCHEMA', subject, version, value: { id, content, isDeleted: true } }],
      reply: version,
    };
  if (!stored.isDeleted)
    throw new RegistryError('VERSION_NOT_SOFT_DELETED', `${what} is not soft-deleted; ${SOFT_FIRST_FIX}.`);
  const settings = versions.length === 1 ? settingsTombstones(state, subject) : [];
  return { records: [tombstoneOf(stored), ...settings], reply: version };
}

/** Replies with the numbers of the deleted versions. */
export function decideSubjectDeletion(
  state: RegistryState,
  subject: string,
  isPermanent: boolean,
): Decision<number[]> {
  if (state.versions(subject).length === 0) throw subjectNotFound(state, subject);
  const what = `The subject ${quote(subject)}`;
  const latest = state.latest(subject);
  if (!latest && !isPermanent)
    throw new RegistryError('SUBJECT_SOFT_DELETED', `${what} is soft-deleted already; ${PERMANENT_FIX}.`);
  checkWritable(state, subject);
  const versions = state.versions(subject).filter(({ isDeleted }) => isPermanent || !isDeleted);
  for (const stored of versions) {
    const outsiders = state.referrersOf(stored).filter((each) => each.subject !== subject);
    checkUnreferenced(stored, outsiders, isPermanent);
    if (isPermanent && !stored.isDeleted)
      throw new RegistryError('SUBJECT_NOT_SOFT_DELETED', `${what} is not soft-deleted; ${SOFT_FIRST_FIX}.`);
  }
  const records: RegistryRecord[] = latest
    ? [{ kind: 'DELETE_SUBJECT', subject, value: { version: latest.version } }]
    : [...versions.toReversed().map(tombstoneOf), ...settingsTombstones(state, subject)];
  return { records, reply: versions.map(({ version }) => version) };
}

export function decideContextDeletion(state: RegistryState, context: string): Decision<void> {
  const subjects = state.subjectsIn(qualify(context, ''));
  if (subjects.length > 0)
    throw new RegistryError(
      'CONTEXT_NOT_EMPTY',
      `The context ${quote(context)} has the subjects ${listNames('', subjects)}; delete them permanently first.`,
    );
  return { records: [{ kind: 'CONTEXT', context, value: null }], reply: undefined };
}

/** An import starts from nothing, so the scope's soft-deleted versions are removed, unless it is forced. */
function clearingRecords(state: RegistryState, scope: string): RegistryRecord[] {
  const versions = state.subjectsClearedBy(scope).flatMap((subject) => state.versions(subject));
  const live = versions.find(({ isDeleted }) => !isDeleted);
  if (live)
    throw new RegistryError(
      'OPERATION_NOT_PERMITTED',
      `The subject ${quote(live.subject)} has schemas, and an import must start from none; delete them, or add force=true.`,
    );
  for (const stored of versions) checkUnreferenced(stored, state.referrersOf(stored), true);
  return [...versions.map(tombstoneOf), { kind: 'CLEAR_SUBJECT', subject: scope, value: {} }];
}

/** A null mode deletes the scope's own. Entering IMPORT is the one change of a setting that deletes versions. */
export function decideMode(
  state: RegistryState,
  scope: string,
  mode: Mode | null,
  isForced: boolean,
): Decision<void> {
  checkScope(scope);
  const startsImport = mode === 'IMPORT' && effectiveMode(state, scope) !== 'IMPORT' && !isForced;
  const records = startsImport ? clearingRecords(state, scope) : [];
  return {
    records: [...records, { kind: 'MODE', subject: scope, value: mode && { mode } }],
    reply: undefined,
  };
}
