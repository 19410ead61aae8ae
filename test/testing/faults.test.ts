import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { HANDLERS } from '../../src/api/table.ts';
import { includesVersion } from '../../src/protocol/codec/schema.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import {
  apiNames,
  errorNames,
  GROUP_APIS,
  PARTITION_APIS,
  TOPIC_APIS,
} from '../../src/testing/fault-rule.ts';
import { produceRequest } from '../support/broker.ts';
import { batchOf } from '../support/fixtures.ts';
import { failure, kitOn, NOW, PATIENT, valued } from './support.ts';

const TOPICS = { topics: { orders: 1, audit: 1 } };
const send = (client, value) => client.send({ topic: 'orders', messages: valued(value) });

test.each([
  [false, ['a', 'a']],
  [true, ['a']],
])('a lost Produce reply, with idempotent %s, stores %j', async (idempotent, stored) => {
  const { broker, producer, values } = await kitOn(TOPICS);
  const fault = await broker.inject({ api: 'Produce', disconnect: 'after', times: 1 });
  await send(await producer({ idempotent }), 'a');
  expect([await values(), fault.hits]).toEqual([stored, 1]);
});

test.each([{ disconnect: 'before' }, { error: 'NOT_LEADER_OR_FOLLOWER' }])(
  'with %j nothing is stored until the retry',
  async (effect) => {
    const { broker, producer, values } = await kitOn(TOPICS);
    const fault = await broker.inject({ api: 'Produce', topic: 'orders', times: 2, ...effect });
    await send(await producer(), 'a');
    expect([await values(), fault.hits]).toEqual([['a'], 2]);
  },
);

test('a fault strikes only its client and its topic, never the kit, and not once it is removed', async () => {
  const { broker, producer, values } = await kitOn(TOPICS);
  const fault = await broker.inject({
    api: 'Produce',
    topic: 'orders',
    clientId: 'shop',
    error: 'POLICY_VIOLATION',
  });
  const [shop, other] = [await producer({ clientId: 'shop' }), await producer({ clientId: 'other' })];
  const topicMessages = ['audit', 'orders'].map((topic) => ({ topic, messages: valued('struck') }));
  await expect(shop.sendBatch({ topicMessages })).rejects.toMatchObject({ type: 'POLICY_VIOLATION' });
  await send(other, 'other');
  await broker.produce('orders', valued('kit'));
  expect(await failure(broker.waitForRecords('orders', { count: 3, ...NOW }))).toContain(
    'an injected fault has affected Produce for orders 1 time, and is still active',
  );
  await fault.remove();
  await send(shop, 'shop');
  expect([await values(), await values('audit'), fault.hits]).toEqual([
    ['other', 'kit', 'shop'],
    ['struck'],
    1,
  ]);
});

test('a delayed request keeps its records while others are read, and goes on at clear()', async () => {
  const { broker, dial } = await kitOn(TOPICS);
  const fault = await broker.inject({ api: 'Produce', topic: 'orders', delayMs: 60_000 });
  const [slow, other] = [await dial(), await dial()];
  const answered = slow.produce('orders', batchOf(['delayed']));
  await expect.poll(() => fault.hits).toBe(1);
  await other.produce('audit', batchOf(['x'.repeat(500)]));
  expect(await other.values('orders')).toEqual([]);
  await broker.clear();
  expect(await answered).toMatchObject({ errorCode: 0 });
  expect(await other.values('orders')).toEqual(['delayed']);
});

test('a short delay ends by itself, and a long one is lost with its broker', async () => {
  const { broker, dial, values } = await kitOn(TOPICS);
  await broker.inject({ api: 'Produce', delayMs: 5, times: 1 });
  const long = await broker.inject({ api: 'Produce', delayMs: 60_000 });
  const client = await dial();
  await client.produce('orders', batchOf(['short']));
  void client.produce('orders', batchOf(['long']));
  await expect.poll(() => long.hits).toBe(1);
  await broker.restart();
  expect(await values()).toEqual(['short']);
});

test('an error under acks=0 closes the connection', async () => {
  const { broker, dial, values } = await kitOn(TOPICS);
  await broker.inject({ api: 'Produce', error: 'KAFKA_STORAGE_ERROR' });
  const { socket, frame, closed } = await dial();
  socket.write(frame(Produce, 9, produceRequest('orders', batchOf(['a']), 0)));
  await closed;
  expect(await values()).toEqual([]);
});

test("a fetch's session goes on through an error for a topic that the request no longer names", async () => {
  const { broker, dial } = await kitOn(TOPICS);
  const client = await dial();
  const topics = ['orders', 'audit'].map((topic) => ({ topic, partitions: [{ partitionMaxBytes: 1000 }] }));
  const { sessionId } = await client.call(Fetch, 12, { sessionEpoch: 0, topics });
  for (const topic of ['orders', 'audit']) await broker.produce(topic, valued('a'));
  await broker.inject({ api: 'Fetch', topic: 'orders', error: 'NOT_LEADER_OR_FOLLOWER', times: 1 });
  async function outcomes(sessionEpoch) {
    const { responses, errorCode } = await client.call(Fetch, 12, { sessionId, sessionEpoch });
    expect(errorCode).toBe(0);
    return Object.fromEntries(
      responses.map(({ topic, partitions: [each] }) => [topic, each.errorCode || each.records.length > 0]),
    );
  }
  expect(await outcomes(1)).toEqual({ orders: ErrorCode.NOT_LEADER_OR_FOLLOWER, audit: true });
  expect(await outcomes(2)).toEqual({ orders: true, audit: true });
});

test('a failed Metadata reply still names the brokers, and one without topics does not use the fault up', async () => {
  const { broker, dial } = await kitOn(TOPICS);
  const fault = await broker.inject({ api: 'Metadata', error: 'LEADER_NOT_AVAILABLE', times: 1 });
  const client = await dial();
  await client.call(Metadata, 9, { topics: [] });
  expect(fault.hits).toBe(0);
  const { brokers, topics } = await client.call(Metadata, 9, { topics: null });
  expect(brokers).toHaveLength(1);
  expect(topics.map(({ name, errorCode }) => [name, errorCode])).toEqual([
    ['orders', 5],
    ['audit', 5],
  ]);
});

test('a consumer comes through errors in its fetches and commits', async () => {
  const { broker, consumer } = await kitOn(TOPICS);
  const faults = [
    await broker.inject({ api: 'Fetch', error: 'NOT_LEADER_OR_FOLLOWER', times: 1 }),
    await broker.inject({ api: 'OffsetCommit', error: 'REBALANCE_IN_PROGRESS', times: 1 }),
  ];
  await broker.produce('orders', valued('a'));
  const { seen } = await consumer('billing', { fromBeginning: true });
  await broker.waitForGroup('billing', { until: 'caught-up', ...PATIENT });
  expect([seen, faults.map(({ hits }) => hits)]).toEqual([
    ['a', 'a'],
    [1, 1],
  ]);
});

test('a fault for a partition fails it alone, and the response lists its topic once', async () => {
  const { broker, dial } = await kitOn({ topics: { orders: 2, audit: 2 } });
  const client = await dial();
  const error = 'NOT_LEADER_OR_FOLLOWER';
  for (const api of ['Produce', 'Fetch']) await broker.inject({ api, topic: 'orders', partition: 1, error });
  const records = batchOf(['a']).bytes;
  const topicData = ['orders', 'audit'].map((name) => ({
    name,
    partitionData: [0, 1].map((index) => ({ index, records })),
  }));
  const produced = await client.call(Produce, 9, { acks: 1, topicData });
  expect(produced.responses).toMatchObject([
    {
      name: 'orders',
      partitionResponses: [
        { index: 1, errorCode: 6 },
        { index: 0, errorCode: 0 },
      ],
    },
    { name: 'audit', partitionResponses: [{ errorCode: 0 }, { errorCode: 0 }] },
  ]);
  expect(await broker.records('orders')).toMatchObject([{ partition: 0 }]);

  const partitions = [0, 1].map((partition) => ({ partition, partitionMaxBytes: 1000 }));
  const fetched = await client.call(Fetch, 12, { topics: [{ topic: 'orders', partitions }] });
  expect(fetched.responses).toMatchObject([
    {
      partitions: [
        { partitionIndex: 1, errorCode: 6 },
        { partitionIndex: 0, errorCode: 0 },
      ],
    },
  ]);
  expect(await client.values('orders')).toEqual(['a']);
});

test('a fault for a group holds its fetches, and not those of another group with the same client id', async () => {
  const { broker, consumer } = await kitOn(TOPICS);
  const group = '../b%2F?é';
  const fault = await broker.inject({ api: 'Fetch', group, delayMs: 60_000 });
  const audit = await consumer('audit', { fromBeginning: true });
  await broker.waitForGroup('audit', PATIENT);
  const held = await consumer(group, { fromBeginning: true });
  await expect.poll(() => fault.hits).toBe(1);
  await broker.produce('orders', valued('a'));
  await broker.waitForGroup('audit', { until: 'caught-up', ...PATIENT });
  expect([audit.seen, held.seen, fault.hits]).toEqual([['a'], [], 1]);
  expect(await failure(broker.waitForGroup(group, NOW))).toContain(
    `has affected Fetch of group "${group}" 1 time`,
  );
  await fault.remove();
  await broker.waitForGroup(group, { until: 'caught-up', ...PATIENT });
  expect(await broker.offsets(group)).toMatchObject([{ committed: 1 }]);
});

test('the published names of APIs and errors are those of the tables', () => {
  const source = readFileSync(new URL('../../src/testing/kafka-names.ts', import.meta.url), 'utf8');
  const namesOf = (type) => source.match(`type ${type} =([^;]*)`)[1].match(/\w+/g);
  expect(namesOf('ApiName')).toEqual(apiNames().sort());
  expect(namesOf('KafkaErrorName')).toEqual(errorNames().sort());
});

describe('every API, at every version,', () => {
  /** Every list has one entry, every name is a topic's, and every partition is 3. */
  function filled(type, version, topicId, name = '') {
    if (type.array) return [filled(type.array, version, topicId, name)];
    if (name === 'resourceType') return 2;
    if (name === 'keyType') return 0;
    if (!type.struct)
      return {
        string: 'orders',
        uuid: topicId,
        int32: /partition|index/i.test(name) ? 3 : undefined,
        int64: 1,
        int8: 1,
      }[type];
    const fields = type.struct.filter(
      ([each, , versions, options]) =>
        includesVersion(versions, version) && options?.tag === undefined && each !== 'forgottenTopicsData',
    );
    return Object.fromEntries(
      fields.map(([each, inner]) => [each, each === 'acks' ? 1 : filled(inner, version, topicId, each)]),
    );
  }
  const leaves = (value, key = '') =>
    value !== null && typeof value === 'object' && !Buffer.isBuffer(value)
      ? Object.entries(value).flatMap(([name, inner]) => leaves(inner, name))
      : [[key, value]];

  test.each(HANDLERS.map(({ api }) => [api.name, api]))('%s answers with the error', async (name, api) => {
    const { broker, dial } = await kitOn(TOPICS);
    const client = await dial();
    const { topicId } = (await client.call(Metadata, 12, { topics: [{ name: 'orders' }] })).topics[0];
    const topic = TOPIC_APIS.has(name) ? 'orders' : undefined;
    const chosen = { topic, partition: PARTITION_APIS.has(name) ? 3 : undefined };
    // The requests of this test name a group as they name a topic. Its Fetch comes from no member.
    if (GROUP_APIS.has(name) && name !== 'Fetch') chosen.group = 'orders';
    const misses = [];
    for (const [key, other] of Object.entries({ topic: 'audit', partition: 4, group: 'other' }))
      if (chosen[key])
        misses.push(await broker.inject({ api: name, ...chosen, [key]: other, disconnect: 'before' }));
    await broker.inject({ api: name, ...chosen, error: 'POLICY_VIOLATION' });
    for (let version = api.request.minVersion; version <= api.request.maxVersion; version++) {
      const request = filled({ struct: api.request.fields }, version, topicId);
      const found = leaves(await client.call(api, version, request));
      const codes = found.filter(([key]) => /^(partitionE|e)rrorCode$/.test(key)).map(([, code]) => code);
      expect(codes, `v${version}`).toContain(ErrorCode.POLICY_VIOLATION);
      if (topic)
        expect(
          found.some(([, value]) => value === topic || value === topicId),
          `v${version}`,
        ).toBe(true);
      for (const [key, value] of found)
        if (/^(partitionIndex|partition|index)$/.test(key)) expect(value, `v${version}`).toBe(3);
    }
    expect(misses.filter(({ hits }) => hits > 0)).toEqual([]);
  });
});

test.each([
  [{ api: 'Prodce', delayMs: 1 }, 'The api option cannot be "Prodce"; did you mean Produce?'],
  [{ api: 'commit', delayMs: 1 }, 'did you mean OffsetCommit?'],
  [{ api: 'Fetch', error: 'NOT_LEADER' }, 'did you mean NOT_LEADER_OR_FOLLOWER?'],
  [{ api: 'Fetch', error: 'NOT_LEADER_FOR_PARTITION' }, 'did you mean NOT_LEADER_OR_FOLLOWER?'],
  [{ api: 'Fetch', error: 'RequestTimedOut' }, 'did you mean REQUEST_TIMED_OUT?'],
  [{ api: 'Fetch', error: 'toString' }, 'cannot be "toString"'],
  [{ api: 'Fetch', delay: 1 }, 'did you mean delayMs?'],
  [{ api: 'Fetch', disconnect: 'never' }, 'use before or after.'],
  [{ api: 'Fetch' }, 'exactly one of error, delayMs and disconnect'],
  [{ api: 'Fetch', delayMs: 1, disconnect: 'after' }, 'exactly one of'],
  [{ api: 'Fetch', delayMs: 1, times: 0 }, 'pass a whole number from 1'],
  [{ api: 'Heartbeat', topic: 'orders', delayMs: 1 }, 'Heartbeat cannot be chosen by topic'],
  [{ api: 'Metadata', partition: 0, delayMs: 1 }, 'Metadata cannot be chosen by partition'],
  [{ api: 'Produce', group: 'billing', delayMs: 1 }, 'Produce cannot be chosen by group'],
  [{ delayMs: 1 }, 'inject needs an api'],
])('%j is refused', async (fault, message) => {
  const { broker } = await kitOn();
  expect(() => broker.inject(fault)).toThrow(message);
});
