/** Looks a schema up under a subject, and decides on its registration. */
import { quote } from '../host/wording.ts';
import { findIncompatibilities } from './compatibility.ts';
import { tombstoneOf } from './deletes.ts';
import { RegistryError } from './errors.ts';
import { MAX_INT32 } from './fields.ts';
import { guidOf } from './guid.ts';
import { isVisible, type Visibility } from './lookups.ts';
import { matchesMetadata, mergeMetadata, type Metadata, propertyOf, VERSION_PROPERTY } from './metadata.ts';
import { ID_STEP_BESIDE_CONFLUENT } from './other-writers.ts';
import { invalidSchema, type Proposal, type Proposals, type SchemaRequest } from './proposals.ts';
import type { Config, RegistryRecord, SchemaContent } from './records.ts';
import { checkWritable, effectiveConfig, effectiveMode } from './settings.ts';
import type { RegistryState, StoredVersion } from './state.ts';
import type { Decision, SchemaStore } from './store.ts';
import { checkSubject, contextOf } from './subject-names.ts';

export interface Registration extends SchemaRequest {
  readonly subject: string;
  readonly normalize?: boolean | undefined;
  /** Only an import may choose the id. */
  readonly id?: number | undefined;
  /** An import may choose any version. Otherwise it must be the next one, or -1 for that. */
  readonly version?: number | undefined;
}

export type Registered = Pick<StoredVersion, 'subject' | 'version' | 'id' | 'guid' | 'content'>;

const notPermitted = (message: string): RegistryError =>
  new RegistryError('OPERATION_NOT_PERMITTED', message);

/** A request without a schema stands for the latest version's, so that it can change only the metadata. */
function withLatestSchema(state: RegistryState, request: Registration): Registration {
  const latest = request.schema?.trim() ? undefined : state.latest(request.subject);
  if (!latest) return request;
  const { schemaType, schema, references } = latest.content;
  return { ...request, schemaType, schema, references };
}

/** A request without metadata inherits that of the latest version. The config's metadata goes under and over it. */
function withInherited(state: RegistryState, { subject, metadata }: Registration): Metadata | undefined {
  const { defaultMetadata, overrideMetadata } = effectiveConfig(state, subject);
  return mergeMetadata(
    defaultMetadata,
    metadata ?? state.latest(subject)?.content.metadata,
    overrideMetadata,
  );
}

function findExact(
  state: RegistryState,
  subject: string,
  content: SchemaContent,
  visibility: Visibility,
): StoredVersion | undefined {
  const stored = state.inSubject(subject, guidOf(content)).at(-1);
  return stored?.type === content.schemaType && isVisible(stored, visibility) ? stored : undefined;
}

/** Finds the proposed schema with this metadata. */
async function findProposal(
  state: RegistryState,
  proposals: Proposals,
  { subject, proposal, metadata }: { subject: string; proposal: Proposal; metadata: Metadata | undefined },
  visibility: Visibility,
): Promise<StoredVersion | undefined> {
  const isMatch = (stored: StoredVersion): boolean =>
    isVisible(stored, visibility) && matchesMetadata(metadata, stored.content.metadata);
  return (
    findExact(state, subject, { ...proposal.content, metadata }, visibility) ??
    (await proposals.findEquivalents(state, subject, proposal)).find(isMatch)
  );
}

export const shouldNormalize = (request: Pick<Registration, 'normalize'>, config: Config): boolean =>
  request.normalize === true || config.normalize === true;

/** Resolves to the version of the subject that is the request's schema, if there is one. Rejects with RegistryError. */
export async function lookUp(
  state: RegistryState,
  proposals: Proposals,
  request: Registration,
  visibility: Visibility,
): Promise<StoredVersion | undefined> {
  const { subject, metadata } = request;
  const normalize = shouldNormalize(request, effectiveConfig(state, subject));
  const proposal = await proposals.parse(state, subject, request, { normalize, isNew: false });
  const inherited = withInherited(state, request);
  return (
    (await findProposal(state, proposals, { subject, proposal, metadata }, visibility)) ??
    findProposal(state, proposals, { subject, proposal, metadata: inherited }, visibility)
  );
}

/** Finds the live version that answers a registration whatever the mode is. */
async function findRegistered(
  state: RegistryState,
  proposals: Proposals,
  request: Registration,
): Promise<StoredVersion | undefined> {
  const { subject, schema, metadata, id, version } = request;
  const config = effectiveConfig(state, subject);
  if (!schema?.trim() || config.defaultMetadata || config.overrideMetadata) return undefined;
  const proposal = await proposals.parse(state, subject, request, {
    normalize: shouldNormalize(request, config),
    isNew: false,
  });
  if (id === undefined && (version ?? 0) > 0) return undefined;
  const known = await findProposal(state, proposals, { subject, proposal, metadata }, 'live');
  const wantedVersion = version === -1 ? state.latest(subject)?.version : (version ?? known?.version);
  return known && known.version === wantedVersion && known.id === (id ?? known.id) ? known : undefined;
}

function checkMode(state: RegistryState, { subject, id }: Registration): void {
  checkWritable(state, subject);
  const isImport = effectiveMode(state, subject) === 'IMPORT';
  const what = `The subject ${quote(subject)}`;
  if (isImport && id === undefined)
    throw notPermitted(`${what} is in the mode IMPORT; give the schema's id, or set the mode to READWRITE.`);
  if (!isImport && id !== undefined)
    throw notPermitted(`${what} takes an id only in the mode IMPORT; leave the id out, or set that mode.`);
}

function chooseVersion(state: RegistryState, { subject, id, version }: Registration): number {
  if (id !== undefined && version !== undefined && version > 0) return version;
  const next = (state.versions(subject).at(-1)?.version ?? 0) + 1;
  if (next > MAX_INT32)
    throw notPermitted(`The subject ${quote(subject)} has used its last version; use another.`);
  return next;
}

/** Within a context, the same content has the same id in every subject, except beside Confluent's registry. */
async function chooseId(
  state: RegistryState,
  store: SchemaStore,
  { subject, id: given }: Registration,
  content: SchemaContent,
): Promise<number> {
  const context = contextOf(subject);
  const id =
    given ??
    ((await store.isBesideConfluent())
      ? state.maxId(context) + ID_STEP_BESIDE_CONFLUENT
      : (state.withGuid(guidOf(content), context).at(-1)?.id ?? state.maxId(context) + 1));
  if (id > MAX_INT32) throw notPermitted(`The context ${quote(context)} has used its last id; use another.`);
  const holder = state.withId(context, id)[0];
  if (!holder || JSON.stringify(holder.content) === JSON.stringify(content)) return id;
  const other = `version ${holder.version} of the subject ${quote(holder.subject)}`;
  throw notPermitted(
    given === undefined
      ? `The schema would have the same GUID as ${other}, which has another type or other metadata; change its text, as by a description.`
      : `The id ${id} belongs to another schema, which is ${other}; choose another id.`,
  );
}

function storingDecision(state: RegistryState, registered: Registered): Decision<Registered> {
  const { subject, version, id, guid, content } = registered;
  const context = contextOf(subject);
  // A schema that is registered again after a soft delete moves to the new version, unless the old one is referenced.
  const replaced = state
    .inSubject(subject, id)
    .filter((each) => each.isDeleted && each.version < version && state.referrersOf(each).length === 0);
  const records: RegistryRecord[] = [
    ...(state.contexts.has(context) ? [] : [{ kind: 'CONTEXT', context, value: {} } as const]),
    ...replaced.map(tombstoneOf),
    { kind: 'SCHEMA', subject, version, value: { id, content, isDeleted: false } },
  ];
  function undoIfContested(later: RegistryState): RegistryRecord[] | undefined {
    if (later.version(subject, version)?.guid !== guid) return [];
    return later.withId(context, id).some((each) => each.guid !== guid)
      ? [tombstoneOf(registered)]
      : undefined;
  }
  return { records, reply: registered, undoIfContested };
}

/** Replies with the version that the subject has already, or else with a new one. Rejects with RegistryError. */
export async function decideRegistration(
  state: RegistryState,
  { proposals, store }: { readonly proposals: Proposals; readonly store: SchemaStore },
  given: Registration,
): Promise<Decision<Registered>> {
  const { subject, id: givenId, version: givenVersion } = given;
  checkSubject(subject);
  const known = await findRegistered(state, proposals, given);
  if (known) return { records: [], reply: known };
  checkMode(state, given);

  const request = withLatestSchema(state, given);
  const config = effectiveConfig(state, subject);
  const isImport = givenId !== undefined;
  const version = chooseVersion(state, request);
  const proposal = await proposals.parse(state, subject, request, {
    normalize: shouldNormalize(request, config),
    isNew: !isImport && config.validateNewSchemas !== false,
  });
  let metadata = isImport ? request.metadata : withInherited(state, request);
  if (!isImport && (givenVersion !== undefined || propertyOf(metadata, VERSION_PROPERTY) !== undefined))
    metadata = mergeMetadata(metadata, { properties: { [VERSION_PROPERTY]: String(version) } });
  const content = { ...proposal.content, metadata };
  // Content that has an id already keeps it, even if the subject has an equivalent schema under another id.
  const hasId = state.withGuid(guidOf(content), contextOf(subject)).length > 0;
  const same = isImport
    ? undefined
    : hasId
      ? findExact(state, subject, content, 'live')
      : await findProposal(state, proposals, { subject, proposal, metadata }, 'live');
  if (same) return { records: [], reply: same };

  const check = {
    parsed: proposal.parsed,
    metadata,
    config,
    versions: isImport ? [] : state.versions(subject),
  };
  const problems = await findIncompatibilities(state, proposals, check);
  if (problems.length > 0)
    throw new RegistryError(
      'INCOMPATIBLE_SCHEMA',
      `The schema is incompatible with an earlier version of the subject ${quote(subject)}: [${problems.join(', ')}]`,
    );
  if ((givenVersion ?? 0) > 0 && givenVersion !== version)
    throw invalidSchema(
      `the next version of the subject ${quote(subject)} is ${version}, and not ${givenVersion}`,
    );

  const id = await chooseId(state, store, request, content);
  return storingDecision(state, { subject, version, id, guid: guidOf(content), content });
}
