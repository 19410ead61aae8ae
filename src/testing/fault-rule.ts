/** Checks the options of `inject`. */
import { HANDLERS } from '../api/table.ts';
import { badOption, oneOf, optional, readOptionsArgument, wholeNumber } from '../config/argument-checks.ts';
import { ErrorCode } from '../protocol/errors.ts';
import type { ApiName, KafkaErrorName } from './kafka-names.ts';
import type { FaultOptions } from './types.ts';

const EFFECTS = ['error', 'delayMs', 'disconnect'];

/** The APIs whose requests list partitions, and whose responses have an error code for each partition. */
export const PARTITION_APIS: ReadonlySet<string> = new Set<ApiName>([
  'AddPartitionsToTxn',
  'AlterPartitionReassignments',
  'AlterShareGroupOffsets',
  'DeleteRecords',
  'DescribeProducers',
  'DescribeShareGroupOffsets',
  'ElectLeaders',
  'Fetch',
  'ListOffsets',
  'OffsetCommit',
  'OffsetDelete',
  'OffsetFetch',
  'OffsetForLeaderEpoch',
  'Produce',
  'ShareAcknowledge',
  'ShareFetch',
  'TxnOffsetCommit',
  'WriteTxnMarkers',
]);

/** The APIs whose requests list topics, and whose responses have an error code for each topic. */
export const TOPIC_APIS: ReadonlySet<string> = new Set([
  ...PARTITION_APIS,
  'AlterConfigs',
  'CreatePartitions',
  'CreateTopics',
  'DeleteShareGroupOffsets',
  'DeleteTopics',
  'DescribeConfigs',
  'DescribeTopicPartitions',
  'IncrementalAlterConfigs',
  'Metadata',
]);

/** The APIs whose requests name groups, and Fetch, whose group is inferred from its connection. */
export const GROUP_APIS: ReadonlySet<string> = new Set<ApiName>([
  'AddOffsetsToTxn',
  'AlterShareGroupOffsets',
  'ConsumerGroupDescribe',
  'ConsumerGroupHeartbeat',
  'DeleteGroups',
  'DeleteShareGroupOffsets',
  'DescribeGroups',
  'DescribeShareGroupOffsets',
  'Fetch',
  'FindCoordinator',
  'Heartbeat',
  'JoinGroup',
  'LeaveGroup',
  'OffsetCommit',
  'OffsetDelete',
  'OffsetFetch',
  'ShareAcknowledge',
  'ShareFetch',
  'ShareGroupDescribe',
  'ShareGroupHeartbeat',
  'StreamsGroupDescribe',
  'StreamsGroupHeartbeat',
  'SyncGroup',
  'TxnOffsetCommit',
]);

export const APIS_BY_SELECTOR = { topic: TOPIC_APIS, partition: PARTITION_APIS, group: GROUP_APIS };

export const apiNames = (): ApiName[] => HANDLERS.map(({ api }) => api.name as ApiName);

export const errorNames = (): KafkaErrorName[] =>
  Object.keys(ErrorCode).filter((name) => name !== 'NONE') as KafkaErrorName[];

/** Returns a checked copy of the options. `times: Infinity` becomes undefined, which means the same. */
export function readFaultOptions(options: unknown): FaultOptions {
  const names = ['api', 'topic', 'partition', 'group', 'clientId', 'times', ...EFFECTS];
  const fields = readOptionsArgument('inject', options, names);
  const api = oneOf('The api option', fields.api, apiNames());
  if (api === undefined) throw badOption("inject needs an api, such as 'Produce'.");
  if (EFFECTS.filter((name) => name in fields).length !== 1)
    throw badOption('inject needs exactly one of error, delayMs and disconnect.');
  for (const [name, apis] of Object.entries(APIS_BY_SELECTOR)) {
    if (name in fields && !apis.has(api))
      throw badOption(`${api} cannot be chosen by ${name}; leave that out, or choose by clientId.`);
  }
  return {
    api,
    topic: optional('The topic option', fields.topic, 'string'),
    partition: wholeNumber('The partition option', fields.partition, 0),
    group: optional('The group option', fields.group, 'string'),
    clientId: optional('The clientId option', fields.clientId, 'string'),
    times: fields.times === Infinity ? undefined : wholeNumber('The times option', fields.times, 1),
    error: oneOf('The error option', fields.error, errorNames()),
    delayMs: wholeNumber('The delayMs option', fields.delayMs, 0),
    disconnect: oneOf('The disconnect option', fields.disconnect, ['before', 'after']),
  };
}
