/** `kafka-configs`, for the settings of a topic or a broker and for SCRAM users. Kafka's class is `ConfigCommand`. */
import { compareNames } from '../../admin/names.ts';
import { onlyEntry } from '../../client/errors.ts';
import { realRandom } from '../../host/random.ts';
import { AlterUserScramCredentials } from '../../protocol/messages/alter-user-scram-credentials.ts';
import {
  DescribeConfigs,
  type DescribeConfigsResourceResult,
} from '../../protocol/messages/describe-configs.ts';
import { IncrementalAlterConfigs } from '../../protocol/messages/incremental-alter-configs.ts';
import { Metadata } from '../../protocol/messages/metadata.ts';
import { MAX_ITERATIONS, MIN_ITERATIONS, saltPassword, SCRAM_MECHANISMS } from '../../protocol/scram.ts';
import { Admin, requireSuccess } from './admin.ts';
import { CONNECTION_OPTIONS, Options } from './options.ts';
import { type Tool, ToolError, type ToolStreams, USE_KAFKAS_TOOL } from './tool.ts';

const TOPIC_RESOURCE = 2;
const BROKER_RESOURCE = 4;
const Operation = { SET: 0, DELETE: 1 } as const;
const SALT_BYTES = 32;

/** The names of the sources of a setting's value, by their number in the protocol. */
const SOURCES = [
  'UNKNOWN',
  'DYNAMIC_TOPIC_CONFIG',
  'DYNAMIC_BROKER_CONFIG',
  'DYNAMIC_DEFAULT_BROKER_CONFIG',
  'STATIC_BROKER_CONFIG',
  'DEFAULT_CONFIG',
];

const ENTITY_KINDS = ['topic', 'broker', 'user'];

interface Entity {
  readonly kind: string;
  /** The empty name stands for the default of all brokers. */
  readonly name: string;
}

interface Changes {
  readonly added: ReadonlyMap<string, string>;
  readonly deleted: readonly string[];
}

function unsupported(): ToolError {
  return new ToolError(
    `In Ottla's image, this tool alters one topic, broker or SCRAM user, and describes topics; for anything else, ${USE_KAFKAS_TOOL}.`,
  );
}

/** Returns the one entity that the options name. Only topics can be named all at once, by leaving out the name. */
function chooseEntity(options: Options): Entity {
  const types = options.all('entity-type').map((type) => type.replace(/s$/, ''));
  const [kind = '', second] = [...types, ...ENTITY_KINDS.filter((each) => options.has(each))];
  if (!ENTITY_KINDS.includes(kind) || second) throw unsupported();
  const name = options.text(kind) ?? options.text('entity-name') ?? '';
  if (options.has('entity-default') && (kind !== 'broker' || name)) throw unsupported();
  if (options.has('alter') && !name && !options.has('entity-default'))
    throw new ToolError(`An entity name must be specified with --alter of ${kind}s`);
  return { kind, name };
}

/** Reads `a=1,b=[2,3]`, in which brackets group a value that has commas. The error repeats no value: it may be a password. */
function parseAdded(text: string): [string, string][] {
  return text.split(/,(?![^[]*\])/).map((pair) => {
    const [, name, value] = /^([^=]+)=([^]*)$/.exec(pair) ?? [];
    if (name !== undefined && value !== undefined) return [name.trim(), value.replace(/[[\]]/g, '').trim()];
    throw new ToolError(
      'Invalid entity config: all configs to be added must be in the format "key=val" or "key=[val1,val2]".',
    );
  });
}

async function alterSettings(admin: Admin, { kind, name }: Entity, changes: Changes): Promise<void> {
  const configs = [
    ...changes.deleted.map((key) => ({ name: key, configOperation: Operation.DELETE, value: '' })),
    ...[...changes.added].map(([key, value]) => ({ name: key, configOperation: Operation.SET, value })),
  ];
  const resourceType = kind === 'topic' ? TOPIC_RESOURCE : BROKER_RESOURCE;
  await admin.call('incrementalAlterConfigs', async (anyBroker, cluster) => {
    let broker = anyBroker;
    if (kind === 'broker' && name) {
      // Only the broker that a setting is for can check it.
      const index = (await cluster.metadata([])).brokers.findIndex(({ nodeId }) => `${nodeId}` === name);
      if (index < 0) throw new ToolError(`The cluster has no broker ${name}; give a broker's node.id.`);
      broker = onlyEntry(cluster.brokers().slice(index));
    }
    const resources = [{ resourceType, resourceName: name, configs }];
    const { responses } = await broker.call(IncrementalAlterConfigs, { resources });
    requireSuccess(`alter ${kind} ${name}`, onlyEntry(responses));
  });
}

function scramMechanism(name: string): (typeof SCRAM_MECHANISMS)[number] {
  const mechanism = SCRAM_MECHANISMS.find((each) => each.name === name);
  if (!mechanism) throw unsupported();
  return mechanism;
}

/**
 * The controller takes one change for a user in a request, so each mechanism gets its own. Kafka 4 sends them together
 * and fails, but scripts from ZooKeeper's time set both in one command.
 */
async function alterCredentials(admin: Admin, name: string, { added, deleted }: Changes): Promise<void> {
  const deletions = deleted.map((key) => ({ deletions: [{ name, mechanism: scramMechanism(key).type }] }));
  const upsertions = [...added].map(([key, value]) => {
    const mechanism = scramMechanism(key);
    const [, digits = '-1', password] = /^(?:iterations=(-1|\d+),)?password=(.+)$/.exec(value) ?? [];
    const iterations = digits === '-1' ? MIN_ITERATIONS : Number(digits);
    if (password === undefined || iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS)
      throw new ToolError(
        `Invalid credential property ${key}; write ${key}=[iterations=N,password=P], with N from ${MIN_ITERATIONS} to ${MAX_ITERATIONS}.`,
      );
    const salt = realRandom(SALT_BYTES);
    const saltedPassword = saltPassword(mechanism, password, salt, iterations);
    return { upsertions: [{ name, mechanism: mechanism.type, iterations, salt, saltedPassword }] };
  });
  for (const request of [...deletions, ...upsertions]) {
    await admin.call('alterUserScramCredentials', async (broker) => {
      const { results } = await broker.call(AlterUserScramCredentials, request);
      requireSuccess(`alter user ${name}`, onlyEntry(results));
    });
  }
}

export function describeConfigs(admin: Admin, topic: string): Promise<DescribeConfigsResourceResult[]> {
  return admin.call('describeConfigs', async (broker) => {
    const resources = [{ resourceType: TOPIC_RESOURCE, resourceName: topic, configurationKeys: null }];
    const result = onlyEntry(
      (await broker.call(DescribeConfigs, { resources, includeSynonyms: true })).results,
    );
    requireSuccess(`read the settings of ${topic}`, result);
    return result.configs;
  });
}

async function describe(
  admin: Admin,
  topic: string,
  all: boolean,
  print: ToolStreams['print'],
): Promise<void> {
  const { topics } = await admin.call('listTopics', (broker) => broker.call(Metadata, { topics: null }));
  const names = topics.map(({ name }) => name ?? '').filter((name) => !topic || name === topic);
  if (topic && names.length === 0)
    print(`The topic '${topic}' doesn't exist and doesn't have dynamic config.`);
  for (const name of names.sort(compareNames)) {
    print(`${all ? 'All' : 'Dynamic'} configs for topic ${name} are:`);
    for (const each of (await describeConfigs(admin, name)).sort((a, b) => compareNames(a.name, b.name))) {
      if (!all && SOURCES[each.configSource] !== 'DYNAMIC_TOPIC_CONFIG') continue;
      const synonyms = each.synonyms.map((other) => `${SOURCES[other.source]}:${other.name}=${other.value}`);
      print(`  ${each.name}=${each.value} sensitive=${each.isSensitive} synonyms={${synonyms.join(', ')}}`);
    }
  }
}

export const configs: Tool = async (args, streams) => {
  const options = new Options(args, {
    switches: ['alter', 'describe', 'all', 'entity-default'],
    valued: [
      ...CONNECTION_OPTIONS,
      'entity-type',
      'entity-name',
      ...ENTITY_KINDS,
      'add-config',
      'delete-config',
    ],
  });
  if (options.has('alter') === options.has('describe'))
    throw new ToolError('Command must include exactly one action: --describe, --alter');
  const entity = chooseEntity(options);
  const admin = new Admin(options, streams);
  const changes = {
    added: new Map(options.all('add-config').flatMap(parseAdded)),
    deleted: options.all('delete-config').flatMap((names) => names.split(',').map((name) => name.trim())),
  };
  const hasChanges = changes.added.size + changes.deleted.length > 0;
  if (options.has('describe')) {
    if (entity.kind !== 'topic' || hasChanges) throw unsupported();
    return describe(admin, entity.name, options.has('all'), streams.print);
  }
  if (!hasChanges)
    throw new ToolError('At least one of --add-config or --delete-config must be specified with --alter');
  if (entity.kind === 'user') await alterCredentials(admin, entity.name, changes);
  else await alterSettings(admin, entity, changes);
  streams.print(
    entity.name
      ? `Completed updating config for ${entity.kind} ${entity.name}.`
      : 'Completed updating default config for brokers in the cluster.',
  );
};
