/** `kafka-acls --add` and `--list`, with which init steps give users their rights. Kafka's class is `AclCommand`. */
import {
  AclPermissionType,
  AclResourceType,
  ANY,
  CLUSTER_NAME,
  PatternType,
  WILDCARD,
} from '../../metadata/acls.ts';
import { CreateAcls } from '../../protocol/messages/create-acls.ts';
import {
  type AclDescription,
  DescribeAcls,
  type DescribeAclsResource,
} from '../../protocol/messages/describe-acls.ts';
import { Operation, type OperationName, OPERATIONS_BY_RESOURCE } from '../../security/operations.ts';
import { Admin, requireSuccess } from './admin.ts';
import { CONNECTION_OPTIONS, Options } from './options.ts';
import { type Tool, ToolError, type ToolStreams } from './tool.ts';

type ResourceKind = keyof typeof SUPPORTED_OPERATIONS;
type Pattern = Omit<DescribeAclsResource, 'acls'>;
type Print = ToolStreams['print'];

const SUPPORTED_OPERATIONS = {
  ...OPERATIONS_BY_RESOURCE,
  TRANSACTIONAL_ID: ['DESCRIBE', 'WRITE', 'TWO_PHASE_COMMIT'],
} as const;

/** The operations that `--producer` and `--consumer` stand for, on each kind of resource. */
const ROLES: Record<string, Partial<Record<ResourceKind, OperationName[]>>> = {
  producer: { TOPIC: ['WRITE', 'DESCRIBE', 'CREATE'], TRANSACTIONAL_ID: ['WRITE', 'DESCRIBE'] },
  consumer: { TOPIC: ['READ', 'DESCRIBE'], GROUP: ['READ'] },
};

const PATTERN_TYPES = { ANY, ...PatternType };

const nameOf = (codes: Record<string, number>, code: number): string =>
  Object.keys(codes).find((name) => codes[name] === code) ?? 'UNKNOWN';

const formatPattern = ({ resourceType, resourceName, patternType }: Pattern): string =>
  `ResourcePattern(resourceType=${nameOf(AclResourceType, resourceType)}, name=${resourceName}, patternType=${nameOf(PatternType, patternType)})`;

const formatEntry = ({ principal, host, operation, permissionType }: AclDescription): string =>
  `(principal=${principal}, host=${host}, operation=${nameOf(Operation, operation)}, permissionType=${nameOf(AclPermissionType, permissionType)})`;

const trimmed = (options: Options, name: string): string[] => options.all(name).map((each) => each.trim());

function readPatterns(options: Options): Pattern[] {
  const typeName = (options.text('resource-pattern-type') ?? 'literal').toUpperCase();
  const [, patternType] = Object.entries(PATTERN_TYPES).find(([name]) => name === typeName) ?? [];
  if (patternType === undefined || (options.has('add') && patternType < PatternType.LITERAL))
    throw new ToolError('--resource-pattern-type must be literal or prefixed, or with --list, any or match.');
  const patterns = (['TOPIC', 'GROUP', 'TRANSACTIONAL_ID'] as const).flatMap((kind) =>
    trimmed(options, kind.toLowerCase().replace('_', '-')).map((resourceName): Pattern => ({
      resourceType: AclResourceType[kind],
      resourceName,
      patternType,
    })),
  );
  // Kafka's tool passes over --cluster unless the pattern type is literal, but --idempotent always names the cluster.
  if (options.has('idempotent') || (options.has('cluster') && patternType === PatternType.LITERAL))
    patterns.push({
      resourceType: AclResourceType.CLUSTER,
      resourceName: CLUSTER_NAME,
      patternType: PatternType.LITERAL,
    });
  return patterns;
}

function readOperations(options: Options, kind: ResourceKind): OperationName[] {
  const roles = Object.keys(ROLES).filter((role) => options.has(role));
  if (roles.length > 0 && kind === 'CLUSTER') return options.has('idempotent') ? ['IDEMPOTENT_WRITE'] : [];
  if (roles.length > 0) return roles.flatMap((role) => ROLES[role]?.[kind] ?? []);
  const supported = ['ALL', ...SUPPORTED_OPERATIONS[kind]] as const;
  return (options.has('operation') ? trimmed(options, 'operation') : ['All']).map((text) => {
    const operation = supported.find((name) => name.replaceAll('_', '') === text.toUpperCase());
    if (operation) return operation;
    const names = supported.map((name) => name.replaceAll('_', '')).join(', ');
    throw new ToolError(`ResourceType ${kind} only supports operations [${names}]`);
  });
}

function readEntries(options: Options, { resourceType }: Pattern): AclDescription[] {
  const operations = new Set(readOperations(options, nameOf(AclResourceType, resourceType) as ResourceKind));
  return Object.entries(AclPermissionType).flatMap(([permission, permissionType]) => {
    const hosts = trimmed(options, `${permission.toLowerCase()}-host`);
    return trimmed(options, `${permission.toLowerCase()}-principal`).flatMap((principal) =>
      (hosts.length > 0 ? hosts : [WILDCARD]).flatMap((host) =>
        [...operations].map((name) => ({ principal, host, operation: Operation[name], permissionType })),
      ),
    );
  });
}

/** Returns the ACLs that match a pattern, or all ACLs. */
function describeAcls(admin: Admin, pattern?: Pattern): Promise<DescribeAclsResource[]> {
  return admin.call('describeAcls', async (broker) => {
    const response = await broker.call(DescribeAcls, {
      resourceTypeFilter: pattern?.resourceType ?? ANY,
      resourceNameFilter: pattern?.resourceName ?? null,
      patternTypeFilter: pattern?.patternType ?? ANY,
      principalFilter: null,
      hostFilter: null,
      operation: ANY,
      permissionType: ANY,
    });
    requireSuccess('list the ACLs', response);
    return response.resources;
  });
}

function checkAddOptions(options: Options, patterns: readonly Pattern[]): void {
  const hasAny = (...names: string[]): boolean => names.some((name) => options.has(name));
  if (!hasAny('allow-principal', 'deny-principal'))
    throw new ToolError(
      'You must specify one of: --allow-principal, --deny-principal when trying to add ACLs.',
    );
  if (patterns.length === 0)
    throw new ToolError(
      'You must provide at least one resource: --topic, --group, --cluster or --transactional-id.',
    );
  if (hasAny('producer', 'consumer') && hasAny('operation', 'deny-principal', 'deny-host'))
    throw new ToolError(
      '--producer and --consumer cannot be used with --operation, --deny-principal or --deny-host.',
    );
  if (options.has('producer') && !options.has('topic'))
    throw new ToolError('With --producer you must specify a --topic');
  if (options.has('idempotent') && !options.has('producer'))
    throw new ToolError('The --idempotent option is only available if --producer is set');
  const hasProducersResource = !options.has('producer') && hasAny('cluster', 'transactional-id');
  if (options.has('consumer') && (!options.has('topic') || !options.has('group') || hasProducersResource))
    throw new ToolError(
      'With --consumer you must specify a --topic and a --group and no --cluster or --transactional-id option should be specified.',
    );
}

async function add(admin: Admin, options: Options, print: Print): Promise<void> {
  const patterns = readPatterns(options);
  checkAddOptions(options, patterns);
  // All entries are read first, so that a wrong operation for a later resource leaves nothing half done.
  const wanted = patterns.map((pattern) => [pattern, readEntries(options, pattern)] as const);
  for (const [pattern, entries] of wanted) {
    const existing = new Set(
      (await describeAcls(admin, pattern)).flatMap(({ acls }) => acls.map(formatEntry)),
    );
    for (const entry of entries.map(formatEntry).filter((each) => existing.has(each)))
      print(`Acl (pattern=${formatPattern(pattern)}, entry=${entry}) already exists.`);
    const added = entries.filter((entry) => !existing.has(formatEntry(entry)));
    if (added.length === 0) continue;
    print(`Adding ACLs for resource \`${formatPattern(pattern)}\`: `);
    for (const [index, entry] of added.entries()) print(`${index === 0 ? ' ' : ''}\t${formatEntry(entry)}`);
    print('');
    const { patternType: resourcePatternType, ...resource } = pattern;
    const creations = added.map((entry) => ({ ...resource, resourcePatternType, ...entry }));
    await admin.call('createAcls', async (broker) => {
      for (const result of (await broker.call(CreateAcls, { creations })).results)
        requireSuccess('add the ACLs', result);
    });
  }
}

async function list(admin: Admin, options: Options, print: Print): Promise<void> {
  const patterns = readPatterns(options);
  const found = await Promise.all(
    (patterns.length > 0 ? patterns : [undefined]).map((pattern) => describeAcls(admin, pattern)),
  );
  // Several filters may match one resource.
  const resources = new Map(found.flat().map((resource) => [formatPattern(resource), resource.acls]));
  for (const principal of options.has('principal') ? trimmed(options, 'principal') : [undefined]) {
    if (principal !== undefined) print(`ACLs for principal \`${principal}\``);
    for (const [pattern, all] of resources) {
      const entries = all.filter((entry) => principal === undefined || entry.principal === principal);
      if (entries.length === 0) continue;
      print(`Current ACLs for resource \`${pattern}\`:`);
      for (const entry of entries) print(`\t${formatEntry(entry)}`);
      print('');
    }
  }
}

export const acls: Tool = async (args, streams) => {
  const options = new Options(args, {
    // --force only turns off the question that --remove asks.
    switches: ['add', 'list', 'cluster', 'producer', 'consumer', 'idempotent', 'force'],
    valued: [
      ...CONNECTION_OPTIONS,
      'topic',
      'group',
      'transactional-id',
      'resource-pattern-type',
      'operation',
      'allow-principal',
      'deny-principal',
      'allow-host',
      'deny-host',
      'principal',
    ],
  });
  if (options.has('add') === options.has('list'))
    throw new ToolError('Command must include exactly one action: --list, --add');
  await (options.has('add') ? add : list)(new Admin(options, streams), options, streams.print);
};
