/** `kafka-topics`. Kafka's class is `TopicCommand`. */
import { waitForPropagation } from '../../admin/remote/topics.ts';
import { compareNames } from '../../admin/names.ts';
import { BROKER_TIMEOUT_MS } from '../../client/connection.ts';
import { onlyEntry } from '../../client/errors.ts';
import { UserError } from '../../host/errors.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { CreatePartitions } from '../../protocol/messages/create-partitions.ts';
import { CreateTopics } from '../../protocol/messages/create-topics.ts';
import { DeleteTopics } from '../../protocol/messages/delete-topics.ts';
import { Metadata } from '../../protocol/messages/metadata.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import { requireProtocolString } from '../client/flags.ts';
import { Admin, requireSuccess } from './admin.ts';
import { DESCRIBE_FILTERS, describeTopics } from './describe-topics.ts';
import { CONNECTION_OPTIONS, Options } from './options.ts';
import { type Tool, ToolError, type ToolStreams } from './tool.ts';

const BROKER_DEFAULT = -1;
const MAX_REPLICATION_FACTOR = 32_767;
const COLLISION_WARNING =
  "WARNING: Due to limitations in metric names, topics with a period ('.') or underscore ('_') could collide. To avoid issues it is best to use either, but not both.";

type Action = (admin: Admin, options: Options, print: ToolStreams['print']) => Promise<void>;

/** `--topic` is a regular expression for the whole name, in which a comma means "or" and spaces and quotes do not count. */
function topicPattern(text = '.*'): RegExp {
  const source = text
    .replaceAll(',', '|')
    .replaceAll(' ', '')
    .replace(/^["']+|["']+$/g, '');
  try {
    return new RegExp(`^(?:${new RegExp(source).source})$`);
  } catch {
    throw new ToolError(`${source} is an invalid regex.`);
  }
}

async function matchingTopics(admin: Admin, options: Options): Promise<string[]> {
  const { topics } = await admin.call('listTopics', (broker) => broker.call(Metadata, { topics: null }));
  const pattern = topicPattern(options.text('topic'));
  return topics
    .map(({ name }) => name ?? '')
    .filter((name) => pattern.test(name) && !(options.has('exclude-internal') && isInternalTopic(name)))
    .sort(compareNames);
}

async function existingTopics(admin: Admin, options: Options): Promise<string[]> {
  const names = await matchingTopics(admin, options);
  if (names.length === 0 && options.text('topic') && !options.has('if-exists'))
    throw new ToolError(`Topic '${options.text('topic')}' does not exist as expected`);
  return names;
}

const list: Action = async (admin, options, print) => {
  const names = await matchingTopics(admin, options);
  for (const name of names.length > 0 ? names : ['']) print(name);
};

function parseTopicConfig(pair: string): [string, string] {
  const [, name, value] = /^([^=]*)=([^]+)$/.exec(requireProtocolString('--config', pair)) ?? [];
  if (name !== undefined && value !== undefined) return [name.trim(), value.trim()];
  throw new ToolError(
    'requirement failed: Invalid topic config: all configs to be added must be in the format "key=val".',
  );
}

const create: Action = async (admin, options, print) => {
  const name = requireProtocolString('--topic', options.required('topic'));
  const [partitions, replicas] = [options.integer('partitions'), options.integer('replication-factor')];
  const configs = new Map(options.all('config').map(parseTopicConfig));
  if (/[._]/.test(name)) print(COLLISION_WARNING);
  if (replicas !== undefined && (replicas < 1 || replicas > MAX_REPLICATION_FACTOR))
    throw new ToolError(`The replication factor must be between 1 and ${MAX_REPLICATION_FACTOR} inclusive`);
  if (partitions !== undefined && partitions < 1)
    throw new ToolError('The partitions must be greater than 0');
  const topic = {
    name,
    numPartitions: partitions ?? BROKER_DEFAULT,
    replicationFactor: replicas ?? BROKER_DEFAULT,
    configs: [...configs].map(([key, value]) => ({ name: key, value })),
  };
  await admin.call('createTopics', async (broker, cluster) => {
    const response = await broker.call(CreateTopics, { topics: [topic], timeoutMs: BROKER_TIMEOUT_MS });
    const result = onlyEntry(response.topics);
    if (result.errorCode === ErrorCode.TOPIC_ALREADY_EXISTS && options.has('if-not-exists')) return;
    requireSuccess(`create topic ${name}`, result);
    // A script's next command starts far sooner after this one than a JVM would.
    await waitForPropagation(cluster, name, true);
    print(`Created topic ${name}.`);
  });
};

const alter: Action = async (admin, options) => {
  const count = options.integer('partitions');
  const topics = (await existingTopics(admin, options)).map((name) => ({ name, count, assignments: null }));
  await admin.call('createPartitions', async (broker) => {
    const { results } = await broker.call(CreatePartitions, { topics, timeoutMs: BROKER_TIMEOUT_MS });
    for (const result of results) requireSuccess(`add partitions to ${result.name}`, result);
  });
};

const remove: Action = async (admin, options) => {
  const topicNames = await existingTopics(admin, options);
  await admin.call('deleteTopics', async (broker, cluster) => {
    const { responses } = await broker.call(DeleteTopics, { topicNames, timeoutMs: BROKER_TIMEOUT_MS });
    for (const result of responses) requireSuccess(`delete topic ${result.name}`, result);
    for (const name of topicNames) await waitForPropagation(cluster, name, false);
  });
};

const describe: Action = async (admin, options, print) =>
  describeTopics(admin, await existingTopics(admin, options), options, print);

/** Each action, with the options that it requires, and those that it also allows. */
const ACTIONS: Record<string, { run: Action; requires: string[]; allows: string[] }> = {
  list: { run: list, requires: [], allows: ['topic', 'exclude-internal'] },
  describe: {
    run: describe,
    requires: [],
    allows: ['topic', 'exclude-internal', 'if-exists', ...DESCRIBE_FILTERS],
  },
  create: {
    run: create,
    requires: ['topic'],
    allows: ['partitions', 'replication-factor', 'config', 'if-not-exists'],
  },
  alter: { run: alter, requires: ['topic', 'partitions'], allows: ['if-exists'] },
  delete: { run: remove, requires: ['topic'], allows: ['if-exists'] },
};

const MODIFIERS = ['if-exists', 'if-not-exists', 'exclude-internal', ...DESCRIBE_FILTERS];
const VALUED = ['topic', 'partitions', 'replication-factor', 'config'];

function chooseAction(options: Options): Action {
  const [chosen, second] = Object.entries(ACTIONS).filter(([name]) => options.has(name));
  if (!chosen || second)
    throw new ToolError(
      'Command must include exactly one action: --list, --describe, --create, --alter or --delete',
    );
  const [action, { run, requires, allows }] = chosen;
  if (action === 'alter' && options.has('config'))
    throw new ToolError('--alter cannot take --config; to alter topic configurations, use kafka-configs.');
  for (const name of requires) if (!options.has(name)) options.required(name);
  const misplaced = [...MODIFIERS, ...VALUED].find(
    (name) => options.has(name) && !requires.includes(name) && !allows.includes(name),
  );
  if (misplaced) throw new ToolError(`Option "[${misplaced}]" can't be used with option "[${action}]"`);
  return run;
}

export const topics: Tool = async (args, streams) => {
  const options = new Options(args, {
    switches: [...Object.keys(ACTIONS), ...MODIFIERS],
    valued: [...CONNECTION_OPTIONS, ...VALUED],
  });
  const run = chooseAction(options);
  const admin = new Admin(options, streams);
  try {
    await run(admin, options, streams.print);
    return 0;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // Kafka's tool prints this line on standard output, where scripts look for "already exists".
    streams.print(`Error while executing topic command : ${error.message}`);
    return 1;
  }
};
