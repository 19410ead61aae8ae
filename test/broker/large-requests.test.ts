/** A small request can ask for expensive work a million times over. The broker must not repeat that work. */
import { expect, test } from 'vitest';
import { ConsumerGroupHeartbeat } from '../../src/protocol/messages/consumer-group-heartbeat.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { DescribeProducers } from '../../src/protocol/messages/describe-producers.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { InitProducerId } from '../../src/protocol/messages/init-producer-id.ts';
import { LeaveGroup } from '../../src/protocol/messages/leave-group.ts';
import { ListOffsets } from '../../src/protocol/messages/list-offsets.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../src/protocol/messages/offset-fetch.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { TxnOffsetCommit } from '../../src/protocol/messages/txn-offset-commit.ts';
import { buildBatch } from '../../src/protocol/records/builder.ts';
import { brokerOn, produceRequest } from '../support/broker.ts';

const LONG = 'x'.repeat(32_760);
const many = (length, make = (i) => i) => Array.from({ length }, (_, i) => make(i));

/** Asserts that a call is cheap. It measures CPU time, which does not grow on a busy machine. */
async function cheaply(call) {
  const before = process.cpuUsage();
  const reply = await call();
  const { user, system } = process.cpuUsage(before);
  expect((user + system) / 1000, 'ms of CPU').toBeLessThan(1500);
  return reply;
}

async function start() {
  const overrides = { 'offsets.topic.num.partitions': 1, 'transaction.state.log.num.partitions': 1 };
  const { client } = await brokerOn({ topics: { t: {} }, overrides });
  for (const keyType of [0, 1]) await client.call(FindCoordinator, 3, { key: 'g', keyType });
  return client;
}

async function producerOf(client, transactionalId) {
  const request = { transactionalId, transactionTimeoutMs: 60_000 };
  const { producerId, producerEpoch } = await client.call(InitProducerId, 4, request);
  return { transactionalId, producerId, producerEpoch };
}

test.each([
  ['groups', 32, 20_000, (i) => `g${i}`, 'consumer.session.timeout.ms'],
  ['spellings of the broker’s id', 4, 2000, (i) => `${'0'.repeat(i)}1`, 'num.partitions'],
])('DescribeConfigs works the defaults out once for many %s', async (_, resourceType, count, nameOf, key) => {
  const client = await start();
  const resources = many(count, (i) => ({ resourceType, resourceName: nameOf(i), configurationKeys: [key] }));
  const { results } = await cheaply(() => client.call(DescribeConfigs, 4, { resources }));
  expect(results.at(-1)).toMatchObject({ resourceName: nameOf(count - 1), configs: [{ name: key }] });
});

test('DescribeProducers does not copy a long name for each partition', async () => {
  const client = await start();
  const topics = [{ name: LONG, partitionIndexes: many(20_000) }];
  const reply = await cheaply(() => client.call(DescribeProducers, 0, { topics }));
  expect(reply.topics[0].partitions.at(-1)).toMatchObject({ partitionIndex: 19_999, errorCode: 17 });
});

test('Fetch and ListOffsets do not copy a long name for each partition', async () => {
  const client = await start();
  const partitions = many(20_000, (partition) => ({ partition, partitionIndex: partition }));
  const topics = [{ topic: LONG, name: LONG, partitions }];
  const { responses } = await cheaply(() => client.call(Fetch, 12, { topics }));
  const listed = await cheaply(() => client.call(ListOffsets, 7, { topics }));
  for (const [topic] of [responses, listed.topics])
    expect(topic.partitions.at(-1)).toMatchObject({ partitionIndex: 19_999, errorCode: 3 });
});

test('a fetch session does not copy a long name for each partition that it forgets or refuses', async () => {
  const client = await start();
  const opening = { sessionEpoch: 0, topics: [{ topic: 't', partitions: [{ partition: 0 }] }] };
  const { sessionId } = await client.call(Fetch, 12, opening);
  const codeOf = async (fields) =>
    (await cheaply(() => client.call(Fetch, 12, { sessionId, ...fields }))).errorCode;
  const forgottenTopicsData = [{ topic: LONG, partitions: many(500_000) }];
  expect(await codeOf({ sessionEpoch: 1, forgottenTopicsData })).toBe(0);
  const topics = [{ topic: LONG, partitions: many(20_000, (partition) => ({ partition })) }];
  expect(await codeOf({ sessionEpoch: 2, topics })).toBe(70);
});

test('a commit is refused as soon as its records outgrow a batch', async () => {
  const client = await start();
  const topics = [{ name: 't', partitions: many(25_000, () => ({ committedOffset: 1n })) }];
  const reply = await cheaply(() => client.call(OffsetCommit, 8, { groupId: LONG, topics }));
  expect(reply.topics[0].partitions[0].errorCode).toBe(-1);
});

test('OffsetFetch does not search each open transaction for each partition', async () => {
  const client = await start();
  const topics = [{ name: 't', partitions: [{ committedOffset: 1n }] }];
  for (const i of many(100))
    await client.call(TxnOffsetCommit, 5, { ...(await producerOf(client, `p${i}`)), groupId: 'g', topics });
  const asked = [
    { name: 't', partitionIndexes: [0, 1] },
    { name: LONG.slice(0, 10_000), partitionIndexes: many(2000) },
  ];
  const request = { groupId: 'g', requireStable: true, topics: asked };
  const reply = await cheaply(() => client.call(OffsetFetch, 7, request));
  expect(reply.topics[0].partitions.map(({ errorCode }) => errorCode)).toEqual([88, 0]);
});

test('LeaveGroup does not search a consumer group for each instance id', async () => {
  const client = await start();
  const join = { groupId: 'g', rebalanceTimeoutMs: 1000, subscribedTopicNames: [], topicPartitions: [] };
  for (const id of many(1000, String))
    await client.call(ConsumerGroupHeartbeat, 1, { ...join, memberId: `m${id}`, instanceId: id });
  const members = many(100_000, () => ({ memberId: '', groupInstanceId: '999' }));
  const reply = await cheaply(() => client.call(LeaveGroup, 5, { groupId: 'g', members }));
  expect(reply.members[0].errorCode).toBe(0);
});

test('a refusal that names the longest transactional id still fits its reply', async () => {
  const client = await start();
  const producer = await producerOf(client, LONG);
  const header = { ...producer, timestamp: Date.now(), baseSequence: 0, isTransactional: true };
  const request = produceRequest('t', buildBatch([{ key: null, value: null }], header));
  const reply = await Promise.race([client.call(Produce, 9, { ...request, ...producer }), client.closed]);
  expect(reply).toMatchObject({ responses: [{ partitionResponses: [{ errorCode: 48 }] }] });
});
