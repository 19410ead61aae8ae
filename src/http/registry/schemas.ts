/** The routes below `/schemas`. */
import { compareNames } from '../../admin/names.ts';
import { quote } from '../../host/wording.ts';
import { RegistryError } from '../../registry/errors.ts';
import {
  findGuid,
  findId,
  followAlias,
  isVisible,
  listSubjects,
  matchesPrefix,
} from '../../registry/lookups.ts';
import type { RegistryState, StoredVersion } from '../../registry/state.ts';
import { contextOf } from '../../registry/subject-names.ts';
import { type Call, PlainBody, type Routes } from './call.ts';
import { formattedContent, placeOf, statusOf } from './shapes.ts';

/** As in Confluent's registry, one response of `GET /schemas` has at most this many. */
const MAX_LISTED_SCHEMAS = 1000;

function requireId(call: Call, state: RegistryState): StoredVersion {
  const { id } = call;
  const stored = findId(state, id, call.subject(state));
  if (stored) return stored;
  const where = call.scope.startsWith(':') ? ` in the context of ${quote(call.scope)}` : '';
  throw new RegistryError('SCHEMA_NOT_FOUND', `No schema has the id ${id}${where}.`);
}

/** Returns one version of each subject that has the id. */
async function versionsWithId(call: Call): Promise<StoredVersion[]> {
  const state = await call.read();
  const { subject, id } = requireId(call, state);
  const bySubject = new Map(state.withId(contextOf(subject), id).map((each) => [each.subject, each]));
  const versions = [...bySubject.values()].filter((each) => isVisible(each, call.visibility));
  return call.page(versions.sort((a, b) => compareNames(a.subject, b.subject)));
}

/** Returns the aliases that match the prefix, by the subject that they stand for. */
function aliasesBySubject(state: RegistryState, prefix: string): Map<string, string[]> {
  const aliases = new Map<string, string[]>();
  for (const name of [...state.configs.keys()].sort()) {
    const subject = followAlias(state, name);
    if (subject !== name && matchesPrefix(name, prefix))
      aliases.set(subject, [...(aliases.get(subject) ?? []), name]);
  }
  return aliases;
}

function hasRule({ content: { ruleSet = {} } }: StoredVersion, type: string): boolean {
  return Object.values(ruleSet)
    .flat()
    .some((rule) => (rule as { type?: unknown } | null)?.type === type);
}

async function listSchemas(call: Call): Promise<object[]> {
  const state = await call.read();
  const prefix = call.subjectPrefix('');
  const { visibility } = call;
  const aliases = call.flag('aliases') ? aliasesBySubject(state, prefix) : new Map<string, string[]>();
  const subjects = [...new Set([...listSubjects(state, prefix, visibility), ...aliases.keys()])].sort();
  const [isLatestOnly, ruleType] = [call.flag('latestOnly'), call.query.get('ruleType')];
  const versions = subjects
    .flatMap((subject) =>
      state
        .versions(subject)
        .filter((each) => isVisible(each, visibility))
        .slice(isLatestOnly ? -1 : 0),
    )
    .filter((each) => !ruleType || hasRule(each, ruleType));
  return call.page(versions, MAX_LISTED_SCHEMAS).map((stored) => ({
    ...placeOf(stored),
    guid: stored.guid,
    ...stored.content,
    ...statusOf(stored),
    aliases: aliases.get(stored.subject),
  }));
}

export const SCHEMA_ROUTES: Routes = {
  'GET /schemas': listSchemas,
  'GET /schemas/types': () => ['JSON', 'PROTOBUF', 'AVRO'],

  async 'GET /schemas/ids/:id'(call) {
    const state = await call.read();
    const stored = requireId(call, state);
    const { subject, version } = stored;
    const maxId = call.flag('fetchMaxId') ? state.maxId(contextOf(subject)) : undefined;
    return { subject, version, ...(await formattedContent(call, state, stored)), maxId, ...statusOf(stored) };
  },

  async 'GET /schemas/ids/:id/schema'(call) {
    const state = await call.read();
    return new PlainBody((await formattedContent(call, state, requireId(call, state))).schema);
  },

  'GET /schemas/ids/:id/subjects': async (call) => (await versionsWithId(call)).map(({ subject }) => subject),

  'GET /schemas/ids/:id/versions': async (call) =>
    (await versionsWithId(call)).map(({ subject, version }) => ({ subject, version })),

  async 'GET /schemas/guids/:guid'(call) {
    const state = await call.read();
    const stored = findGuid(state, call.params.guid!);
    if (!stored)
      throw new RegistryError('SCHEMA_NOT_FOUND', `No schema has the GUID ${quote(call.params.guid!)}.`);
    return { ...(await formattedContent(call, state, stored)), ...statusOf(stored) };
  },

  async 'GET /schemas/guids/:guid/ids'(call) {
    const versions = (await call.read()).withGuid(call.params.guid!.toLowerCase());
    const ids = [...new Map(versions.map(({ subject, id }) => [contextOf(subject), id]))];
    return ids.sort(([a], [b]) => compareNames(a, b)).map(([context, id]) => ({ context, id }));
  },
};
