/** Sets topics up and checks them with raw requests, which cost the machine less than any client. */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { until } from '../compat/harness/wait.ts';
import { type Address, type Wire, withWire } from '../compat/harness/wire.ts';
import { CreateTopics } from '../src/protocol/messages/create-topics.ts';
import { DeleteTopics } from '../src/protocol/messages/delete-topics.ts';
import { Fetch } from '../src/protocol/messages/fetch.ts';
import { ListOffsets, type ListOffsetsPartitionResponse } from '../src/protocol/messages/list-offsets.ts';
import { Metadata } from '../src/protocol/messages/metadata.ts';
import { Produce } from '../src/protocol/messages/produce.ts';
import { batchesIn, type RecordBatch } from '../src/protocol/records/batch.ts';
import { buildBatch } from '../src/protocol/records/builder.ts';

export const PARTITIONS = 6;
const INDEXES = Array.from({ length: PARTITIONS }, (_, index) => index);
const LATEST = -1n;
const REQUESTS_IN_FLIGHT = 3;

/** Returns the address of each partition's leader, and waits until every partition has one. */
export async function leadersOf(address: Address, name: string): Promise<Address[]> {
  const leaders = async (wire: Wire): Promise<Address[]> => {
    const { brokers, topics } = await wire.call(Metadata, 9, {
      topics: [{ name }],
      allowAutoTopicCreation: false,
    });
    return topics[0]!.partitions
      .toSorted((a, b) => a.partitionIndex - b.partitionIndex)
      .flatMap(({ leaderId }) => brokers.filter(({ nodeId }) => nodeId === leaderId));
  };
  return until(
    `the leaders of ${name}`,
    () => withWire(address, leaders),
    ({ length }) => length === PARTITIONS,
  );
}

async function latest(address: Address, name: string): Promise<ListOffsetsPartitionResponse[]> {
  const answers = (await leadersOf(address, name)).map(async (leader, partitionIndex) => {
    const request = {
      replicaId: -1,
      topics: [{ name, partitions: [{ partitionIndex, timestamp: LATEST }] }],
    };
    return (await withWire(leader, (wire) => wire.call(ListOffsets, 5, request))).topics[0]!.partitions[0]!;
  });
  return Promise.all(answers);
}

/** Resolves once every partition takes requests. No record is acknowledged before all its replicas have it. */
export async function createTopic(address: Address, name: string, replicas = 1): Promise<void> {
  const configs = [
    { name: 'file.delete.delay.ms', value: '0' },
    { name: 'min.insync.replicas', value: `${replicas}` },
  ];
  const topics = [{ name, numPartitions: PARTITIONS, replicationFactor: replicas, configs }];
  const [created] = (await withWire(address, (wire) => wire.call(CreateTopics, 5, { topics }))).topics;
  assert.equal(created?.errorCode, 0, `Could not create ${name}: ${created?.errorMessage}`);
  await until(
    `the partitions of ${name}`,
    () => latest(address, name),
    (partitions) => partitions.every(({ errorCode }) => errorCode === 0),
  );
}

/** Deleting a topic frees its disk space, and spares later rows the writeback of its records. */
export async function deleteTopic(address: Address, name: string): Promise<void> {
  const request = { topicNames: [name], timeoutMs: 30_000 };
  const { responses } = await withWire(address, (wire) => wire.call(DeleteTopics, 5, request));
  assert.equal(responses[0]?.errorCode, 0, `Could not delete ${name}`);
}

export async function endOffsets(address: Address, name: string): Promise<number[]> {
  const partitions = await latest(address, name);
  return partitions.map(({ partitionIndex, errorCode, offset }) => {
    assert.equal(errorCode, 0, `ListOffsets for ${name}-${partitionIndex} got error ${errorCode}`);
    return Number(offset);
  });
}

export async function storedRecords(address: Address, name: string): Promise<number> {
  return (await endOffsets(address, name)).reduce((sum, offset) => sum + offset, 0);
}

export async function expectEndOffsets(address: Address, name: string, expected: number): Promise<void> {
  const actual = await endOffsets(address, name);
  const message = `The partitions of ${name} end at ${actual.join(', ')}, and should all end at ${expected}`;
  assert.deepEqual(actual, Array<number>(PARTITIONS).fill(expected), message);
}

/** Returns the largest of a few batches from the middle of the first partition that has records. */
export async function sampleBatch(address: Address, topic: string): Promise<RecordBatch> {
  const ends = await endOffsets(address, topic);
  const partition = ends.findIndex((end) => end > 0);
  const partitions = [
    { partition, fetchOffset: Math.floor(ends[partition]! / 2), partitionMaxBytes: 2 ** 22 },
  ];
  const { responses } = await withWire((await leadersOf(address, topic))[partition]!, (wire) =>
    wire.call(Fetch, 12, { topics: [{ topic, partitions }] }),
  );
  return [...batchesIn(responses[0]!.partitions[0]!.records!)].reduce((a, b) =>
    b.sizeBytes > a.sizeBytes ? b : a,
  );
}

export function batchOf(values: readonly Buffer[]): Buffer {
  const records = values.map((value) => ({ key: null, value }));
  return buildBatch(records, { timestamp: Date.now() }).bytes;
}

export async function append(
  wire: Wire,
  name: string,
  indexes: readonly number[],
  records: Buffer,
): Promise<void> {
  const topicData = [{ name, partitionData: indexes.map((index) => ({ index, records })) }];
  const { responses } = await wire.call(Produce, 9, { acks: -1, timeoutMs: 30_000, topicData });
  for (const { index, errorCode } of responses.flatMap((topic) => topic.partitionResponses)) {
    assert.equal(errorCode, 0, `Produce to ${name}-${index} got error ${errorCode}`);
  }
}

export function produceOne(address: Address, name: string, value: string): Promise<void> {
  return withWire(address, (wire) => append(wire, name, [0], batchOf([Buffer.from(value)])));
}

export interface Filling {
  /** The least number of records. There may be more, because every partition gets the same number of whole batches. */
  readonly records: number;
  readonly recordBytes: number;
  readonly recordsPerBatch: number;
}

/** Fills an empty topic by sending one batch over and over. Returns the end offset that its partitions share. */
export async function fill(address: Address, name: string, filling: Filling): Promise<number> {
  const { records, recordBytes, recordsPerBatch } = filling;
  const batch = batchOf(Array.from({ length: recordsPerBatch }, () => randomBytes(recordBytes)));
  const requests = Math.ceil(records / recordsPerBatch / PARTITIONS);
  let sent = 0;
  const sender = async (wire: Wire): Promise<void> => {
    while (sent++ < requests) await append(wire, name, INDEXES, batch);
  };
  await Promise.all(Array.from({ length: REQUESTS_IN_FLIGHT }, () => withWire(address, sender)));
  await expectEndOffsets(address, name, requests * recordsPerBatch);
  return requests * recordsPerBatch;
}
