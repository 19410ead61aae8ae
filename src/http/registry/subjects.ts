/** The routes below `/subjects` and `/compatibility`. */
import { quote } from '../../host/wording.ts';
import { findIncompatibilities } from '../../registry/compatibility.ts';
import { decideSubjectDeletion, decideVersionDeletion } from '../../registry/deletes.ts';
import { RegistryCode, RegistryError } from '../../registry/errors.ts';
import {
  findVersion,
  hasSubject,
  isVisible,
  listSubjects,
  namesakes,
  ownVersion,
  subjectNotFound,
  versionNotFound,
  type Visibility,
} from '../../registry/lookups.ts';
import { propertyOf } from '../../registry/metadata.ts';
import { decideRegistration, lookUp, shouldNormalize } from '../../registry/register.ts';
import { effectiveConfig } from '../../registry/settings.ts';
import type { RegistryState, StoredVersion } from '../../registry/state.ts';
import { ANY_CONTEXT_PREFIX } from '../../registry/subject-names.ts';
import { type Call, PlainBody, type Routes } from './call.ts';
import { formattedContent, placeOf, readRegistration, versionJson } from './shapes.ts';

const listedVisibility = (call: Call): Visibility => (call.flag('deletedOnly') ? 'deleted' : call.visibility);

function requireVersion(call: Call, state: RegistryState, visibility = call.visibility): StoredVersion {
  const { version } = call;
  const subject = call.subject(state);
  const stored = findVersion(state, subject, version, visibility);
  if (stored) return stored;
  throw hasSubject(state, subject, visibility)
    ? versionNotFound(state, subject, version)
    : subjectNotFound(state, subject);
}

function noSuchSchema(call: Call, state: RegistryState, what: string): RegistryError {
  const subject = call.subject(state);
  if (!hasSubject(state, subject, call.visibility)) return subjectNotFound(state, subject);
  return new RegistryError(
    'SCHEMA_NOT_FOUND',
    `No version of the subject ${quote(subject)} has this ${what}.`,
  );
}

/** Without a version in the path, the schema is checked as its registration would be. */
async function testCompatibility(call: Call): Promise<object> {
  const request = readRegistration(call, await call.body());
  const state = await call.read();
  const { proposals } = call.registry;
  const subject = call.subject(state);
  let versions = state.versions(subject);
  if (call.params.version !== undefined) {
    const stored = ownVersion(state, subject, call.version, 'live');
    if (!stored && call.version !== 'latest') throw versionNotFound(state, subject, call.version);
    versions = stored ? [stored] : [];
  }
  const config = effectiveConfig(state, subject);
  const isVerbose = call.flag('verbose');
  const options = {
    normalize: shouldNormalize(request, config),
    isNew: config.validateNewSchemas !== false,
  };
  const messages = await proposals
    .parse(state, subject, request, options)
    .then(({ parsed }) =>
      findIncompatibilities(state, proposals, { parsed, metadata: request.metadata, config, versions }),
    )
    .catch((error: unknown) => {
      if (isVerbose && error instanceof RegistryError && error.errorCode === RegistryCode.INVALID_SCHEMA)
        return [error.message];
      throw error;
    });
  return { is_compatible: messages.length === 0, ...(isVerbose && { messages }) };
}

export const SUBJECT_ROUTES: Routes = {
  'GET /subjects': async (call) =>
    call.page(
      listSubjects(await call.read(), call.subjectPrefix(ANY_CONTEXT_PREFIX), listedVisibility(call)),
    ),

  async 'POST /subjects/:subject'(call) {
    const request = readRegistration(call, await call.body());
    const state = await call.read();
    for (const subject of request.schema?.trim() ? namesakes(state, call.subject(state)) : []) {
      const isOwn = subject === call.subject(state);
      if (!isOwn && state.versions(subject).length === 0) continue;
      const stored = await lookUp(
        state,
        call.registry.proposals,
        { ...request, subject },
        call.visibility,
      ).catch((error: unknown) => {
        // The schema's references need not exist in another context.
        if (isOwn || !(error instanceof RegistryError)) throw error;
      });
      if (stored) return { ...placeOf(stored), ...(await formattedContent(call, state, stored)) };
    }
    throw noSuchSchema(call, state, 'schema');
  },

  'DELETE /subjects/:subject': (call) =>
    call.write((state) => decideSubjectDeletion(state, call.subject(state), call.flag('permanent'))),

  async 'GET /subjects/:subject/metadata'(call) {
    const state = await call.read();
    const keys = call.query.getAll('key');
    const values = call.query.getAll('value').slice(0, keys.length);
    const isMatch = (stored: StoredVersion): boolean =>
      isVisible(stored, call.visibility) &&
      stored.content.metadata !== undefined &&
      values.every((value, index) => propertyOf(stored.content.metadata, keys[index]!) === value);
    const stored = state.versions(call.subject(state)).findLast(isMatch);
    if (!stored) throw noSuchSchema(call, state, 'metadata');
    return versionJson(call, state, stored);
  },

  async 'GET /subjects/:subject/versions'(call) {
    const state = await call.read();
    const subject = call.subject(state);
    const isSigned = call.flag('deletedAsNegative');
    if (!hasSubject(state, subject, listedVisibility(call) === 'live' ? 'live' : 'all'))
      throw subjectNotFound(state, subject);
    const visibility = isSigned ? 'all' : listedVisibility(call);
    const versions = state.versions(subject).filter((each) => isVisible(each, visibility));
    return call.page(versions).map(({ version, isDeleted }) => (isDeleted && isSigned ? -version : version));
  },

  async 'POST /subjects/:subject/versions'(call) {
    const request = readRegistration(call, await call.body());
    const registered = await call.write((state) =>
      decideRegistration(state, call.registry, { ...request, subject: call.subject(state) }),
    );
    const { id, version } = registered;
    return { id, version, ...(await formattedContent(call, await call.read(), registered)) };
  },

  async 'GET /subjects/:subject/versions/:version'(call) {
    const state = await call.read();
    return versionJson(call, state, requireVersion(call, state));
  },

  async 'GET /subjects/:subject/versions/:version/schema'(call) {
    const state = await call.read();
    return new PlainBody((await formattedContent(call, state, requireVersion(call, state))).schema);
  },

  async 'GET /subjects/:subject/versions/:version/referencedby'(call) {
    const state = await call.read();
    const referrers = state
      .referrersOf(requireVersion(call, state, 'all'))
      .filter(({ isDeleted }) => !isDeleted);
    return call.page([...new Set(referrers.map(({ id }) => id))].sort((a, b) => a - b));
  },

  'DELETE /subjects/:subject/versions/:version': (call) =>
    call.write((state) =>
      decideVersionDeletion(state, call.subject(state), call.version, call.flag('permanent')),
    ),

  'POST /compatibility/subjects/:subject/versions': testCompatibility,
  'POST /compatibility/subjects/:subject/versions/:version': testCompatibility,
};
