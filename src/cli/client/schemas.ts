/**
 * `ottla schemas`. With a registry's URL it needs no broker. Otherwise it reads the cluster's topic `_schemas`, which
 * works on any Kafka, and makes changes through the REST API of the Ottla that it is connected to.
 */
import type { Command } from 'commander';
import { ADMIN_CLIENT_ID } from '../../client/client-ids.ts';
import { badSetting } from '../../config/errors.ts';
import { UserError } from '../../host/errors.ts';
import { Output, type Streams } from '../../host/output.ts';
import { inParallel } from '../../host/parallel.ts';
import { count, escapeControls, quote } from '../../host/wording.ts';
import { ClusterSchemas } from '../../registry/cluster-schemas.ts';
import { RegistryCode } from '../../registry/errors.ts';
import { RefusalError, type RemoteRegistry } from '../../registry/remote.ts';
import { SchemaError, type SchemaType } from '../../schemas/format.ts';
import { explainIncompatibility, explainProblem } from '../../schemas/incompatibility.ts';
import { MAX_SCHEMA_FILE_BYTES, readSchemaFile } from '../../schemas/schema-file.ts';
import { missingVersionError } from '../../schemas/serde.ts';
import type { SchemaReference, SchemaLookups, SchemaText, SubjectVersion } from '../../schemas/source.ts';
import { withCluster } from './connect.ts';
import { namedRegistry } from './named-registry.ts';
import { locateOwnRegistry } from './own-registry.ts';
import { readInputFile } from './record-file.ts';
import type { Session } from './session.ts';
import { printResult, printRows } from './table.ts';

interface SchemasFlags {
  version?: number | 'latest';
  id?: number;
  type?: SchemaType;
  reference?: SchemaReference[];
  permanent?: true;
}

interface SchemasSession extends Omit<Session<SchemasFlags>, 'cluster'> {
  readonly command: Command;
}

type Action = (session: SchemasSession, ...words: string[]) => Promise<void>;

/** `--permanent` first deletes softly, as the registry requires, and that may have been done before. */
const ALREADY_DELETED: readonly number[] = [
  RegistryCode.SUBJECT_SOFT_DELETED,
  RegistryCode.VERSION_SOFT_DELETED,
];

function withSource<T>(
  { command, flags }: SchemasSession,
  work: (source: SchemaLookups) => Promise<T>,
): Promise<T> {
  const named = namedRegistry(flags);
  return named
    ? work(named)
    : withCluster(command, (cluster) => work(new ClusterSchemas(cluster)), ADMIN_CLIENT_ID);
}

const restApi = async ({ command, flags }: SchemasSession): Promise<RemoteRegistry> =>
  namedRegistry(flags) ??
  withCluster(command, (cluster) => locateOwnRegistry(cluster, flags), ADMIN_CLIENT_ID);

async function requireVersion(
  source: SchemaLookups,
  subject: string,
  version: number | 'latest',
): Promise<SubjectVersion> {
  const found = await source.version(subject, version);
  if (found) return found;
  throw await missingVersionError(source, subject, version);
}

const fileName = (path: string): string => (path === '-' ? 'standard input' : quote(path));

async function readSchema({ stdin, flags }: SchemasSession, path: string): Promise<SchemaText> {
  const badFile = (problem: string): UserError =>
    new UserError('OTTLA_BAD_SCHEMA', `Cannot read ${fileName(path)}: ${problem}.`);
  const bytes = await readInputFile(path, stdin, MAX_SCHEMA_FILE_BYTES, badFile);
  try {
    return { ...readSchemaFile(path, bytes, flags.type), references: flags.reference ?? [] };
  } catch (error) {
    throw error instanceof SchemaError ? badFile(`it ${error.message}`) : error;
  }
}

/** Returns a handler that puts what was tried in front of the registry's own reason. */
const explainRefusal =
  (attempt: string) =>
  (error: unknown): never => {
    if (!(error instanceof RefusalError)) throw error;
    throw new UserError(error.code, `Cannot ${attempt}: ${explainIncompatibility(error.reason)}`);
  };

async function list(session: SchemasSession): Promise<void> {
  const latest = await withSource(session, async (source) => {
    const subjects = (await source.subjects()).sort();
    const found = new Map<string, SubjectVersion | undefined>();
    await inParallel(
      subjects.map((name) => async () => void found.set(name, await source.version(name, 'latest'))),
    );
    return subjects.flatMap((name) => found.get(name) ?? []);
  });
  const rows = latest.map(({ subject, version, id, type }) => ({ subject, version, id, type }));
  printRows(session, ['subject', 'version', 'id', 'type'], rows);
}

async function show(session: SchemasSession, subject?: string): Promise<void> {
  const { output, flags } = session;
  const { id, version = 'latest' } = flags;
  if (subject === undefined && id === undefined)
    throw badSetting('Nothing to show; give a subject from the list of ottla schemas, or --id.');
  const { text, type, references, ...names } = await withSource(session, async (source) => {
    if (id === undefined) return requireVersion(source, subject!, version);
    const schema = await source.byId(id, subject);
    if (schema) return { id, type: schema.type, references: schema.references, text: schema.text };
    throw new UserError('OTTLA_UNKNOWN_SCHEMA', `The registry has no schema with the id ${id}.`);
  });
  if (!flags.json)
    return text
      .trimEnd()
      .split(/\r?\n/)
      .forEach((line) => output.line(line));
  const { subject: name, version: number, guid } = names as Partial<SubjectVersion>;
  const fields = { subject: name, version: number, id: names.id, guid: guid || undefined, type, references };
  output.line(JSON.stringify({ ...fields, schema: text }));
}

async function register(session: SchemasSession, subject: string, path: string): Promise<void> {
  const schema = await readSchema(session, path);
  const registry = await restApi(session);
  const onRefusal = explainRefusal(`register ${fileName(path)} under ${quote(subject)}`);
  const before = await registry.version(subject, 'latest').catch(onRefusal);
  const { version, id, type } = await registry.register(subject, schema).catch(onRefusal);
  const created = version > (before?.version ?? 0);
  const sentence = created
    ? `Registered version ${version} of ${subject}, with the id ${id}.`
    : `Subject ${subject} has this schema already, as version ${version} with the id ${id}.`;
  printResult(session, { subject, version, id, type, created }, escapeControls(sentence));
}

async function check(session: SchemasSession, subject: string, path: string): Promise<void> {
  const { output, flags } = session;
  const schema = await readSchema(session, path);
  const registry = await restApi(session);
  const onRefusal = explainRefusal(`check ${fileName(path)} against ${quote(subject)}`);
  const problems = await registry.compatibilityProblems(subject, schema).catch(onRefusal);
  const compatible = problems.length === 0;
  if (flags.json) output.line(JSON.stringify({ subject, compatible, problems }));
  else if (compatible) {
    // A mistyped subject passes every check, so the sentence tells the two cases apart.
    const hasVersions = (await registry.version(subject, 'latest')) !== undefined;
    const sentence = hasVersions
      ? `The schema is compatible with ${subject}.`
      : `Subject ${subject} has no versions yet, so it takes any valid schema.`;
    output.line(escapeControls(sentence));
  } else for (const problem of problems) output.line(escapeControls(explainProblem(problem)));
  if (compatible) return;
  throw new UserError(
    'OTTLA_REGISTRY',
    `The subject ${quote(subject)} would refuse ${fileName(path)}; change the schema, or the subject's compatibility level.`,
  );
}

async function remove(session: SchemasSession, subject: string): Promise<void> {
  const { version: given, permanent = false } = session.flags;
  const registry = await restApi(session);
  // "latest" would name the version before it in the second request of a permanent delete.
  const version = given === 'latest' ? (await requireVersion(registry, subject, given)).version : given;
  const deleteVersions = async (): Promise<number[]> => {
    if (!permanent) return registry.delete(subject, version, false);
    await registry.delete(subject, version, false).catch((error: unknown) => {
      if (!(error instanceof RefusalError && ALREADY_DELETED.includes(error.errorCode))) throw error;
    });
    return registry.delete(subject, version, true);
  };
  const versions = await deleteVersions().catch(explainRefusal(`delete from ${quote(subject)}`));
  const what =
    version === undefined
      ? `subject ${subject} with ${count(versions.length, 'version')}`
      : `version ${version} of ${subject}`;
  const sentence = `Deleted ${what}${permanent ? ' permanently' : ''}.`;
  printResult(session, { subject, versions, deleted: true, permanent }, escapeControls(sentence));
}

export const ACTIONS = { list, show, register, check, delete: remove } satisfies Record<string, Action>;

export async function runAction(action: Action, command: Command, streams: Streams): Promise<void> {
  const output = new Output(streams);
  try {
    await action(
      { command, output, stdin: streams.stdin, flags: command.optsWithGlobals() },
      ...command.args,
    );
  } finally {
    await output.flush();
  }
}
