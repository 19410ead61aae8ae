/** Short forms of the requests that most scenarios need, for one partition unless they say otherwise. */
import type { Init } from '../../../src/protocol/codec/schema.ts';
import {
  DeleteRecords,
  type DeleteRecordsPartitionResult,
} from '../../../src/protocol/messages/delete-records.ts';
import {
  Fetch,
  type FetchPartition,
  type FetchRequest,
  type PartitionData,
} from '../../../src/protocol/messages/fetch.ts';
import {
  ListOffsets,
  type ListOffsetsPartitionResponse,
} from '../../../src/protocol/messages/list-offsets.ts';
import {
  type PartitionProduceResponse,
  Produce,
  type ProduceRequest,
} from '../../../src/protocol/messages/produce.ts';
import { assert } from '../../harness/assert.ts';
import type { Context, Topic, TopicOptions } from '../../harness/context.ts';
import { commonVersion } from '../../harness/target.ts';

/** No broker hands this id out: it is not a version 4 UUID. */
export const UNKNOWN_ID = 'b3R0bGEtbm8tc3VjaC1pZA';

/** No node of a cluster under test is expected to have this id. */
export const UNKNOWN_NODE = 987_654;

/** This is longer than a scenario may take, so a request with this wait must be ended by something else. */
export const FOREVER_MS = 600_000;

/** The options of a scenario whose requests have crashed look-alikes, or could make one run out of memory. */
export const MALFORMED = { disposable: 'requests that no client sends could crash a broker' };

export function only<T>(items: readonly T[]): T {
  // Unlike `equal`, this always ends the scenario, whose next line needs the item.
  assert.strictEqual(items.length, 1, 'The list should hold exactly one item');
  return items[0]!;
}

/** A topic that keeps its records, although their timestamps are years old. */
export function createLog(t: Context, label = 'log', options: TopicOptions = {}): Promise<Topic> {
  return t.createTopic(label, { ...options, configs: { 'retention.ms': '-1', ...options.configs } });
}

export interface ProduceOptions {
  version?: number;
  partition?: number;
  acks?: number;
  transactionalId?: string;
}

export function produceRequest(
  { name, id }: Topic,
  records: Buffer | null,
  { partition = 0, acks = -1, transactionalId }: ProduceOptions = {},
): Init<ProduceRequest> {
  const topicData = [{ name, topicId: id, partitionData: [{ index: partition, records }] }];
  return { transactionalId, acks, timeoutMs: 30_000, topicData };
}

export async function produce(
  t: Context,
  topic: Topic,
  records: Buffer | null,
  options: ProduceOptions = {},
): Promise<PartitionProduceResponse> {
  const { version = Math.min(11, commonVersion(t.target.apis, Produce)) } = options;
  const reply = await t.call(Produce, version, produceRequest(topic, records, options));
  return only(only(reply.responses).partitionResponses);
}

/** Produces batches that must be accepted. */
export async function append(t: Context, topic: Topic, batches: Buffer[], partition = 0): Promise<void> {
  for (const records of batches) assert.equal((await produce(t, topic, records, { partition })).errorCode, 0);
}

export function fetchRequest(
  { name, id }: Topic,
  partitions: Init<FetchPartition>[] = [{}],
  rest: Init<FetchRequest> = {},
): Init<FetchRequest> {
  const roomy = partitions.map((partition) => ({ partitionMaxBytes: 8 * 2 ** 20, ...partition }));
  return { topics: [{ topic: name, topicId: id, partitions: roomy }], ...rest };
}

export async function fetch(
  t: Context,
  topic: Topic,
  partition: Init<FetchPartition> = {},
  { version = 12, ...rest }: Init<FetchRequest> & { version?: number } = {},
): Promise<PartitionData> {
  const reply = await t.call(Fetch, version, fetchRequest(topic, [partition], rest));
  return only(only(reply.responses).partitions);
}

export async function listOffset(
  t: Context,
  { name }: Topic,
  timestamp: number | bigint,
  {
    version = commonVersion(t.target.apis, ListOffsets),
    partitionIndex = 0,
    currentLeaderEpoch = -1,
    isolationLevel = 0,
    replicaId = -1,
  } = {},
): Promise<ListOffsetsPartitionResponse> {
  const topics = [{ name, partitions: [{ partitionIndex, currentLeaderEpoch, timestamp }] }];
  const reply = await t.call(ListOffsets, version, { replicaId, isolationLevel, topics, timeoutMs: 30_000 });
  return only(only(reply.topics).partitions);
}

export async function endOffset(t: Context, topic: Topic, partitionIndex = 0): Promise<bigint> {
  return (await listOffset(t, topic, -1, { partitionIndex })).offset;
}

export async function deleteRecords(
  t: Context,
  { name }: Topic,
  offset: number | bigint,
  { version = 2, partitionIndex = 0, timeoutMs = 30_000 } = {},
): Promise<DeleteRecordsPartitionResult> {
  const topics = [{ name, partitions: [{ partitionIndex, offset }] }];
  return only(only((await t.call(DeleteRecords, version, { topics, timeoutMs })).topics).partitions);
}

/** Tries each case in turn and then checks them all, so that one wrong answer does not hide the next. */
export async function pinCases<Input, Output>(
  cases: Record<string, readonly [input: Input, expected: Output]>,
  attempt: (input: Input, label: string) => Promise<Output>,
): Promise<void> {
  const actual: Record<string, Output> = {};
  const expected: Record<string, Output> = {};
  for (const [label, [input, output]] of Object.entries(cases)) {
    actual[label] = await attempt(input, label);
    expected[label] = output;
  }
  assert.deepEqual(actual, expected);
}
