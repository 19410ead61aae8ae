/** `kafka-console-consumer`. Unlike Kafka's, it joins a group only if it is given one. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type FetchResults, type TopicReadOptions } from '../../admin/remote/consumer.ts';
import type { TopicRecord } from '../../admin/remote/fetched-records.ts';
import { followTopics } from '../../admin/remote/follower.ts';
import { GroupMember } from '../../admin/remote/group-member.ts';
import { IsolationLevel } from '../../admin/remote/offsets.ts';
import { autoCreateTopic } from '../../admin/remote/topics.ts';
import { onlyEntry } from '../../client/errors.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { escapeForTerminal } from '../client/consume.ts';
import { MAX_INT32, parseTopic } from '../client/flags.ts';
import { Admin, NotReadyError } from './admin.ts';
import { CONNECTION_OPTIONS, Options } from './options.ts';
import { type ShutdownHook, type Tool, ToolError, type ToolStreams } from './tool.ts';

const NULL = Buffer.from('null');

/** The columns in the order of Kafka's `DefaultMessageFormatter`, by the property that turns each on. */
const COLUMNS: Record<string, (record: TopicRecord) => Buffer> = {
  'print.partition': ({ partition }) => Buffer.from(`Partition:${partition}`),
  'print.offset': ({ offset }) => Buffer.from(`Offset:${offset}`),
  'print.headers': ({ headers }) =>
    Buffer.from(headers.map(({ key, value }) => `${key}:${String(value)}`).join() || 'NO_HEADERS'),
  'print.key': ({ key }) => key ?? NULL,
  'print.value': ({ value }) => value ?? NULL,
};

function recordPrinter(options: Options, { output }: ToolStreams): (record: TopicRecord) => void {
  const properties = new Map([
    ['print.value', 'true'],
    ...options.properties('formatter-property', [...Object.keys(COLUMNS), 'key.separator']),
  ]);
  const columns = Object.entries(COLUMNS).filter(([name]) => /^true$/i.test(properties.get(name) ?? ''));
  const [separator, newline] = [Buffer.from(properties.get('key.separator') ?? '\t'), Buffer.from('\n')];
  return (record) => {
    for (const [index, [, column]] of columns.entries()) {
      output.bytes(output.isTerminal ? escapeForTerminal(column(record)) : column(record));
      output.bytes(index < columns.length - 1 ? separator : newline);
    }
  };
}

function readOptions(options: Options, properties: Admin['properties']): TopicReadOptions {
  const level = options.text('isolation-level') ?? properties.get('isolation.level') ?? 'read_uncommitted';
  if (level !== 'read_committed' && level !== 'read_uncommitted')
    throw new ToolError('The isolation level must be read_committed or read_uncommitted.');
  const isFromBeginning = options.has('from-beginning') || properties.get('auto.offset.reset') === 'earliest';
  return {
    topic: parseTopic(options.required('topic')),
    partition: options.integer('partition'),
    from: isFromBeginning ? 'earliest' : 'latest',
    isolationLevel:
      level === 'read_committed' ? IsolationLevel.READ_COMMITTED : IsolationLevel.READ_UNCOMMITTED,
  };
}

function readGroupId(options: Options, properties: Admin['properties']): string | undefined {
  const ids = new Set([options.text('group'), properties.get('group.id')?.trim()].filter(Boolean));
  if (ids.size > 1) throw new ToolError('--group and the group.id in the file must match.');
  if (ids.size > 0 && options.has('partition'))
    throw new ToolError('Options group and partition cannot be specified together.');
  return [...ids][0];
}

/** If the consumer joins a group, this adds a hook that leaves it. */
async function* readBatches(admin: Admin, options: Options, hooks: ShutdownHook[]): FetchResults {
  const [read, groupId] = [readOptions(options, admin.properties), readGroupId(options, admin.properties)];
  await admin.call('metadata', async (_, cluster) => {
    await autoCreateTopic(cluster, read.topic);
    if (
      onlyEntry((await cluster.metadata([read.topic])).topics).errorCode ===
      ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    )
      throw new NotReadyError(`Topic ${read.topic} does not exist.`);
  });
  if (groupId === undefined)
    return yield* followTopics(await admin.connect(), [read.topic], read, () => Promise.resolve());
  const member = new GroupMember(await admin.connect(), groupId, read);
  hooks.push(() => member.leave());
  yield* member.read();
}

export const consoleConsumer: Tool = async (args, streams) => {
  const options = new Options(args, {
    switches: ['from-beginning'],
    valued: [
      ...CONNECTION_OPTIONS,
      'topic',
      'partition',
      'group',
      'max-messages',
      'timeout-ms',
      'isolation-level',
      'formatter-property',
    ],
    aliases: { 'consumer.config': 'command-config', property: 'formatter-property' },
  });
  const printRecord = recordPrinter(options, streams);
  const [maxMessages = -1, timeoutMs = -1] = [options.integer('max-messages'), options.integer('timeout-ms')];
  const admin = new Admin(options, streams);
  // Kafka's consumer waits for the broker and the topic without a limit of its own.
  admin.timeoutMs = MAX_INT32;
  const batches = readBatches(admin, options, streams.shutdownHooks);
  let count = 0;
  while (count !== maxMessages && !streams.output.isClosed) {
    const answered = new AbortController();
    const idle = timeoutMs < 0 ? [] : [sleep(timeoutMs, undefined, { signal: answered.signal })];
    const next = await Promise.race([batches.next(), ...idle]).finally(() => answered.abort());
    if (!next || next.done) break;
    for (const record of next.value) {
      printRecord(record);
      if (++count === maxMessages) break;
    }
    await streams.output.flush();
  }
  for (const leaveGroup of streams.shutdownHooks.splice(0)) await leaveGroup();
  streams.stderr.write(`Processed a total of ${count} messages\n`);
};
