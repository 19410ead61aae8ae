/** Looks a schema up under a subject, and decides on its registration. */
import { quote } from '../host/wording.ts';
import { findIncompatibilities } from './compatibility.ts';
import { tombstoneOf } from './deletes.ts';
import { RegistryError } from './errors.ts';
import { MAX_INT32 } from './fields.ts';
import { guidOf } from './guid.ts';
import { isVisible, type Visibility } from './lookups.ts';
import {
  isSameMetadata,
  mergeMetadata,
  type Metadata,
  propertyOf,
  VERSION_PROPERTY,
  withoutVersion,
} from './metadata.ts';
import { invalidSchema, type Proposal, type Proposals, type SchemaRequest } from './proposals.ts';
import type { RegistryRecord, SchemaContent } from './records.ts';
import { checkWritable, effectiveConfig, effectiveMode } from './settings.ts';
import type { RegistryState, StoredVersion } from './state.ts';
import type { Decision } from './store.ts';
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
function mergedMetadata(
  state: RegistryState,
  subject: string,
  given: Metadata | undefined,
): Metadata | undefined {
  const { defaultMetadata, overrideMetadata } = effectiveConfig(state, subject);
  return mergeMetadata(defaultMetadata, given ?? state.latest(subject)?.content.metadata, overrideMetadata);
}

async function findProposal(
  state: RegistryState,
  proposals: Proposals,
  subject: string,
  proposal: Proposal,
  visibility: Visibility,
): Promise<StoredVersion | undefined> {
  const given = proposal.content.metadata;
  const merged = mergedMetadata(state, subject, given);
  const namesVersion = propertyOf(given, VERSION_PROPERTY) !== undefined;
  const metadata = namesVersion ? merged : withoutVersion(merged);
  const exact = state.inSubject(subject, guidOf({ ...proposal.content, metadata })).at(-1);
  if (exact?.type === proposal.content.schemaType && isVisible(exact, visibility)) return exact;
  return (await proposals.findEquivalents(state, subject, proposal)).find(
    (stored) =>
      isVisible(stored, visibility) &&
      isSameMetadata(
        metadata,
        namesVersion ? stored.content.metadata : withoutVersion(stored.content.metadata),
      ),
  );
}

/** Resolves to the version of the subject that is the request's schema, if there is one. Rejects with RegistryError. */
export async function lookUp(
  state: RegistryState,
  proposals: Proposals,
  request: Registration,
  visibility: Visibility,
): Promise<StoredVersion | undefined> {
  const { subject } = request;
  const normalize = (request.normalize || effectiveConfig(state, subject).normalize) ?? false;
  const proposal = await proposals.parse(state, subject, request, { normalize, isNew: false });
  return findProposal(state, proposals, subject, proposal, visibility);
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
  if (version === undefined || version < 0 || version === next) return next;
  throw invalidSchema(`the next version of the subject ${quote(subject)} is ${next}, and not ${version}`);
}

/** Within a context, the same content has the same id in every subject. */
function chooseId(
  state: RegistryState,
  { subject, id: given }: Registration,
  content: SchemaContent,
): number {
  const context = contextOf(subject);
  const id = given ?? state.withGuid(guidOf(content), context).at(-1)?.id ?? state.maxId(context) + 1;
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
  // A schema that is registered again after a soft delete moves to the new version.
  const replaced = state.inSubject(subject, id).filter((each) => each.isDeleted && each.version < version);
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
  proposals: Proposals,
  given: Registration,
): Promise<Decision<Registered>> {
  const { subject, id: givenId, version: givenVersion } = given;
  checkSubject(subject);
  const request = withLatestSchema(state, given);
  const config = effectiveConfig(state, subject);
  const isImport = givenId !== undefined;
  if (isImport || givenVersion === undefined || givenVersion < 0) {
    const known = await lookUp(state, proposals, request, 'live');
    const wantedVersion = givenVersion === -1 && !isImport ? state.latest(subject)?.version : givenVersion;
    const isWanted = wantedVersion === undefined || wantedVersion < 0 || wantedVersion === known?.version;
    if (known && isWanted && (givenId ?? known.id) === known.id) return { records: [], reply: known };
  }
  checkMode(state, request);
  const version = chooseVersion(state, request);
  const { parsed, content: proposed } = await proposals.parse(state, subject, request, {
    normalize: (request.normalize || config.normalize) ?? false,
    isNew: !isImport && config.validateNewSchemas !== false,
  });
  let metadata = isImport ? proposed.metadata : mergedMetadata(state, subject, proposed.metadata);
  if (!isImport && (givenVersion !== undefined || propertyOf(metadata, VERSION_PROPERTY) !== undefined))
    metadata = mergeMetadata(metadata, { properties: { [VERSION_PROPERTY]: String(version) } });
  const check = { parsed, metadata, config, versions: isImport ? [] : state.versions(subject) };
  const problems = await findIncompatibilities(state, proposals, check);
  if (problems.length > 0)
    throw new RegistryError(
      'INCOMPATIBLE_SCHEMA',
      `The schema is incompatible with an earlier version of the subject ${quote(subject)}: [${problems.join(', ')}]`,
    );
  const content = { ...proposed, metadata };
  const id = chooseId(state, request, content);
  return storingDecision(state, { subject, version, id, guid: guidOf(content), content });
}
