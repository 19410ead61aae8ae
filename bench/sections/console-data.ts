/** Fills the broker of the console's benchmark, and keeps a Kafka client busy beside the console. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../compat/harness/wait.ts';
import { type Address, type Wire, withWire } from '../../compat/harness/wire.ts';
import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { append, batchOf, createTopic, expectEndOffsets, PARTITIONS } from '../topics.ts';

export const BIG_TOPIC = 'orders';
const GROUPS = 50;
/** This many records fill the 16 KB batch of Kafka's producer. */
const RECORDS_PER_BATCH = 130;
const INDEXES = Array.from({ length: PARTITIONS }, (_, index) => index);

/** The query of each search. Only the order 0 passes one, and each partition has that order as its oldest record. */
export const SEARCHES = {
  text: 'text=lost+parcel',
  key: 'key=order-0',
  header: 'header=trace%3Dt-0',
  field: 'field=customer.id%3D7',
};

function orderBatch(firstId: number, count: number, timestamp: number): Buffer {
  const records = Array.from({ length: count }, (_, index) => firstId + index).map((id) => {
    const [customer, state] = id === 0 ? [7, 'Lost parcel'] : [1000 + (id % 9000), 'paid'];
    const order = { id, customer: { id: customer, city: 'Prague' }, total: (id % 9973) / 100, state };
    const headers = [{ key: 'trace', value: Buffer.from(`t-${id}`) }];
    return { key: Buffer.from(`order-${id}`), value: Buffer.from(JSON.stringify(order)), headers };
  });
  return buildBatch(records, { timestamp }).bytes;
}

const smallTopic = (index: number): string => `topic-${index}`;

async function commit(wire: Wire, index: number, topicCount: number, endOffset: number): Promise<void> {
  const groupId = `group-${index}`;
  const committedOffset = Math.floor((endOffset * index) / GROUPS);
  const topics = [
    { name: BIG_TOPIC, partitions: INDEXES.map((partitionIndex) => ({ partitionIndex, committedOffset })) },
    { name: smallTopic(index % topicCount), partitions: [{ partitionIndex: 0, committedOffset: 0 }] },
  ];
  await wire.call(FindCoordinator, 3, { key: groupId });
  await until(
    `the commit of ${groupId}`,
    () => wire.call(OffsetCommit, 8, { groupId, topics }),
    (answer) => answer.topics.every(({ partitions }) => partitions.every(({ errorCode }) => errorCode === 0)),
  );
}

/** Returns the end offset that the big topic's partitions share. Every other topic has one partition with one record. */
export async function fillBroker(address: Address, topicCount: number, recordCount: number): Promise<number> {
  await createTopic(address, BIG_TOPIC);
  const batches = Math.ceil(recordCount / PARTITIONS / RECORDS_PER_BATCH);
  const endOffset = batches * RECORDS_PER_BATCH;
  await withWire(address, async (wire) => {
    for (let index = 0; index < topicCount - 1; index++) {
      const topics = [{ name: smallTopic(index), numPartitions: 1, replicationFactor: 1 }];
      assert.equal((await wire.call(CreateTopics, 5, { topics })).topics[0]?.errorCode, 0);
      await append(wire, smallTopic(index), [0], orderBatch(1, 1, Date.now()));
    }
    const startMs = Date.now() - batches;
    for (let batch = 0; batch < batches; batch++)
      await append(
        wire,
        BIG_TOPIC,
        INDEXES,
        orderBatch(batch * RECORDS_PER_BATCH, RECORDS_PER_BATCH, startMs + batch),
      );
    for (let index = 0; index < GROUPS; index++) await commit(wire, index, topicCount - 1, endOffset);
  });
  await expectEndOffsets(address, BIG_TOPIC, endOffset);
  return endOffset;
}

/** Produces one record after another while `work` runs. Returns its result, and the longest round trip. */
export function whileProducing<T>(address: Address, work: () => Promise<T>): Promise<[T, longestMs: number]> {
  const batch = batchOf([Buffer.from('probe')]);
  return withWire(address, async (wire) => {
    await append(wire, smallTopic(0), [0], batch);
    const probe = { isDone: false, longestMs: 0 };
    async function produce(): Promise<void> {
      for (; !probe.isDone; await sleep(1)) {
        const sentMs = performance.now();
        await append(wire, smallTopic(0), [0], batch);
        probe.longestMs = Math.max(probe.longestMs, performance.now() - sentMs);
      }
    }
    const [result] = await Promise.all([work().finally(() => (probe.isDone = true)), produce()]);
    return [result, probe.longestMs];
  });
}

const BATCHES_PER_SECOND = 100;

/** Produces orders to the big topic at a steady rate, numbered from `firstId`. Returns the id after the last. */
export function produceSteadily(
  address: Address,
  firstId: number,
  perSecond: number,
  seconds: number,
): Promise<number> {
  const count = perSecond / BATCHES_PER_SECOND;
  const batches = Math.ceil(seconds * BATCHES_PER_SECOND);
  return withWire(address, async (wire) => {
    const startMs = performance.now();
    for (let batch = 0; batch < batches; batch++) {
      const earlyMs = startMs + (batch * 1000) / BATCHES_PER_SECOND - performance.now();
      if (earlyMs > 0) await sleep(earlyMs);
      await append(
        wire,
        BIG_TOPIC,
        [batch % PARTITIONS],
        orderBatch(firstId + batch * count, count, Date.now()),
      );
    }
    const lateMs = performance.now() - startMs - seconds * 1000;
    assert.ok(lateMs < 500, `The producer fell ${Math.round(lateMs)} ms behind its rate`);
    return firstId + batches * count;
  });
}
