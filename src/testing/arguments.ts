/** Checks the arguments of the test kit's methods. The kit in the broker's process and `connectBroker` share this. */
import type { SettingChanges } from '../admin/local/settings.ts';
import {
  badOption,
  objectEntries,
  oneOf,
  optional,
  readOptionsArgument,
  required,
  wholeNumber,
  wrongType,
} from '../config/argument-checks.ts';
import type { TopicSpec } from '../config/broker-config.ts';
import { readTopic } from '../config/library-options.ts';
import { quote } from '../host/wording.ts';
import { NO_LEADER } from '../metadata/image.ts';
import type { GroupWait, RecordPlace } from './types.ts';
import type { Encoding } from './user-records.ts';
import { DEFAULT_TIMEOUT_MS } from './waits.ts';

export interface RecordsArguments {
  readonly topic: string;
  /** How the records are read from the log. Those that are to be decoded are read as Buffers. */
  readonly encoding: Encoding;
  readonly isDecoded: boolean;
}

export interface RecordsWaitArguments extends RecordsArguments {
  readonly count: number;
  readonly where: (record: RecordPlace) => unknown;
  /** What a timeout's message calls `where`. */
  readonly whereName: string;
  readonly timeoutMs: number;
}

export interface GroupWaitArguments extends GroupWait {
  readonly groupId: string;
  readonly timeoutMs: number;
}

export const GROUP_STATES = ['consuming', 'caught-up', 'empty'] as const;

export function readEncoding(value: unknown): Omit<RecordsArguments, 'topic'> {
  const name = oneOf('The encoding option', value, ['utf8', 'buffer', 'decoded']) ?? 'utf8';
  return { encoding: name === 'utf8' ? name : 'buffer', isDecoded: name === 'decoded' };
}

export const readTimeout = (value: unknown): number =>
  value === Infinity ? Infinity : (wholeNumber('The timeoutMs option', value, 0) ?? DEFAULT_TIMEOUT_MS);

export function readRecordsArguments(topic: unknown, options: unknown): RecordsArguments {
  return {
    topic: required('The topic', topic),
    ...readEncoding(readOptionsArgument('records', options, ['encoding']).encoding),
  };
}

export function readRecordsWait(topic: unknown, options: unknown): RecordsWaitArguments {
  const names = ['count', 'where', 'timeoutMs', 'encoding'];
  const { where = () => true, ...fields } = readOptionsArgument('waitForRecords', options, names);
  if (typeof where !== 'function') throw wrongType('The where option', where, 'a function of a record');
  return {
    topic: required('The topic', topic),
    count: wholeNumber('The count option', fields.count, 0) ?? 1,
    where: where as RecordsWaitArguments['where'],
    whereName: '`where`',
    ...readEncoding(fields.encoding),
    timeoutMs: readTimeout(fields.timeoutMs),
  };
}

export function readGroupWait(group: unknown, options: unknown): GroupWaitArguments {
  const groupId = required('The group id', group);
  const fields = readOptionsArgument('waitForGroup', options, ['until', 'members', 'timeoutMs']);
  const members = wholeNumber('The members option', fields.members, 0);
  const until =
    oneOf('The until option', fields.until, GROUP_STATES) ?? (members === 0 ? 'empty' : 'consuming');
  if (members !== undefined && until === (members === 0 ? 'consuming' : 'empty'))
    throw badOption(`No group is '${until}' with members: ${members}; leave out one of the two options.`);
  return { groupId, until, members, timeoutMs: readTimeout(fields.timeoutMs) };
}

export function readGroupConfig(given: unknown): SettingChanges {
  const expected = "an object such as { 'share.auto.offset.reset': 'earliest' }";
  const entries = objectEntries("The group's config", given, expected).filter(
    ([, each]) => each !== undefined,
  );
  for (const [name, value] of entries)
    if (value !== null && !['string', 'number', 'boolean'].includes(typeof value))
      throw wrongType(`The setting ${quote(name)}`, value, 'a string, a number, a boolean or null');
  return Object.fromEntries(entries) as SettingChanges;
}

export function readNewTopic(name: unknown, options: unknown): TopicSpec {
  const topic = required('The topic', name);
  const given = typeof options === 'number' ? { partitions: options } : options;
  const fields = readOptionsArgument('createTopic', given, ['partitions', 'replicas', 'config']);
  wholeNumber('The partitions option', fields.partitions, 1);
  wholeNumber('The replicas option', fields.replicas, 1);
  return readTopic([topic, fields]);
}

/** Only a string is refused, because `beforeEach(broker.clear)` passes the test runner's context as an argument. */
export function checkClearArgument(topic: unknown): void {
  if (typeof topic === 'string')
    throw badOption('clear() is for all topics; leave out the name, or call purge() to empty one topic.');
}

export function readTimeShift(ms: unknown): number {
  const shiftMs = wholeNumber('The time to advance by', ms, 0);
  if (shiftMs === undefined) throw wrongType('The time to advance by', ms, 'a number of milliseconds');
  return shiftMs;
}

export function readCrashOption(options: unknown): boolean {
  const { crash } = readOptionsArgument('restart', options, ['crash']);
  return optional('The crash option', crash, 'boolean') ?? false;
}

export function readPartition(topic: unknown, partition: unknown): { topic: string; partition: number } {
  const [name, index] = [required('The topic', topic), wholeNumber('The partition', partition, 0)];
  if (index === undefined) throw wrongType('The partition', partition, 'its number, such as 0');
  return { topic: name, partition: index };
}

export function readRecordPlace(
  topic: unknown,
  partition: unknown,
  offset: unknown,
): Omit<RecordPlace, 'timestamp'> {
  const name = required('The topic', topic);
  const number = (what: string, value: unknown): number => {
    if (value === undefined) throw wrongType(what, value, 'a whole number');
    return wholeNumber(what, value, 0)!;
  };
  return { topic: name, partition: number('The partition', partition), offset: number('The offset', offset) };
}

export const NODE_ACTIONS = ['kill', 'stop', 'start', 'isolate', 'rejoin'] as const;

/** `form` is that of the broker's configuration. */
export function requireCluster(form: string): void {
  if (form !== 'local')
    throw badOption('Only a local cluster has nodes to control; start one with startCluster() or --brokers.');
}

export function readNodeId(id: unknown, size: number): number {
  const fix = `an id from 1 to ${size}`;
  if (typeof id !== 'number') throw wrongType('The node id', id, fix);
  if (Number.isInteger(id) && id >= 1 && id <= size) return id;
  const meaning = id === NO_LEADER ? ', which is what leaderOf() gives for a partition without a leader' : '';
  throw badOption(`The cluster has no node ${id}${meaning}; use ${fix}.`);
}
