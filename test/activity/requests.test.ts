import { expect, test } from 'vitest';
import { startCluster } from '../../src/index.ts';
import { AlterConfigs } from '../../src/protocol/messages/alter-configs.ts';
import { CreateAcls } from '../../src/protocol/messages/create-acls.ts';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { Fetch } from '../../src/protocol/messages/fetch.ts';
import { Heartbeat } from '../../src/protocol/messages/heartbeat.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { OffsetCommit } from '../../src/protocol/messages/offset-commit.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { produceRequest } from '../support/broker.ts';
import { batchOf } from '../support/fixtures.ts';
import { failure, kitOn, PATIENT, valued } from '../testing/support.ts';
import { recorded } from './support.ts';

const SMALL = { topics: { orders: 1, small: { config: { 'max.message.bytes': 100 } } } };
const messages = (entries) => entries.map(({ message }) => message);
const twoTopics = (batch, acks = -1) => ({
  acks,
  topicData: ['orders', 'small'].flatMap((name) => produceRequest(name, batch).topicData),
});

test.each([
  ['the dev profile', {}],
  [
    'strict',
    { strict: true, config: { 'group.initial.rebalance.delay.ms': 0, 'offsets.topic.num.partitions': 1 } },
  ],
])('a healthy app in %s shows its writes and reads, and no error or content', async (_, options) => {
  const { broker, producer, consumer } = await kitOn(options);
  await (
    await producer({ clientId: 'shop' })
  ).send({ topic: 'orders', messages: [{ key: 'k3y', value: 's3cret' }, ...valued('b')] });
  await consumer('billing', { fromBeginning: true, maxWaitTimeInMs: 50 });
  await broker.waitForGroup('billing', { until: 'caught-up', ...PATIENT });

  const all = await broker.activity();
  expect(all.map(({ id }) => id)).toEqual(all.map(({ id }) => id).toSorted((a, b) => a - b));
  expect(JSON.stringify([all, await broker.connections()])).not.toMatch(/k3y|s3cret/);
  expect(await broker.activity({ errorsOnly: true })).toEqual([]);
  expect(all).toContainEqual(
    expect.objectContaining({ kind: 'topic', clientId: 'shop', api: 'Metadata', topics: ['orders'] }),
  );
  expect(all.filter(({ records }) => records > 0)).toMatchObject([
    { api: 'Produce', clientId: 'shop', principal: 'User:ANONYMOUS', topics: ['orders'], records: 2 },
    { api: 'Fetch', topics: ['orders'], records: 2 },
  ]);
  expect((await broker.activity({ group: 'billing' })).map(({ api }) => api)).toEqual(
    expect.arrayContaining(['FindCoordinator', 'JoinGroup', 'SyncGroup', 'OffsetFetch', 'OffsetCommit']),
  );
});

test('a refused batch names its size and the limit, and the rest of its request counts as written', async () => {
  const { broker, client, errors } = await recorded(SMALL);
  await client.call(Produce, 9, twoTopics(batchOf(['x'.repeat(200)])));
  expect(messages(await errors())).toEqual([
    'Client "test" sent Produce for topic "small", and got MESSAGE_TOO_LARGE: the batch has 270 bytes, and max.message.bytes is 100.',
  ]);
  expect(messages(await broker.activity({ topic: 'orders' }))).toEqual([
    'Client "test" produced 1 record (270 bytes) to topic "orders".',
  ]);
});

test('a refused write with acks=0 is recorded, although it gets no response', async () => {
  const { client, errors } = await recorded(SMALL);
  client.socket.write(client.frame(Produce, 9, twoTopics(batchOf(['x'.repeat(200)]), 0)));
  await client.closed;
  expect(await errors()).toMatchObject([
    { topics: ['small'], error: 'MESSAGE_TOO_LARGE', isInjected: false },
  ]);
});

test('each refusal says why', async () => {
  const { client, errors } = await recorded({ config: { 'auto.create.topics.enable': false } });
  const producer = { producerId: 7n, producerEpoch: 0 };
  await client.produce('orders', batchOf(['a'], { ...producer, baseSequence: 0 }));
  await client.produce('orders', batchOf(['b'], { ...producer, baseSequence: 5 }));
  await client.produce('odrers', batchOf(['a']));
  await client.call(Metadata, 9, { topics: [{ name: 'odrers' }, { name: 'orders' }] });
  await client.call(Fetch, 12, { topics: [{ topic: 'orders', partitions: [{ partition: 3 }] }] });
  await client.fetch('orders', 9);
  await client.call(FindCoordinator, 0, { key: 'billing' });
  await client.call(Heartbeat, 4, { groupId: 'billing', memberId: 'gone' });
  const configs = [{ name: 'retention.ms', value: 'hunter2' }];
  await client.call(AlterConfigs, 2, { resources: [{ resourceType: 2, resourceName: 'orders', configs }] });
  expect(
    (await errors()).map(({ api, topics, group, error, reason }) => [
      api,
      group ?? topics.join(),
      error,
      reason,
    ]),
  ).toEqual([
    [
      'Produce',
      'orders',
      'OUT_OF_ORDER_SEQUENCE_NUMBER',
      'producer 7 sent sequence 5, but the next expected sequence is 1',
    ],
    ['Produce', 'odrers', 'UNKNOWN_TOPIC_OR_PARTITION', 'the topic does not exist'],
    [
      'Metadata',
      'odrers',
      'UNKNOWN_TOPIC_OR_PARTITION',
      'the topic does not exist, and auto.create.topics.enable is false',
    ],
    ['Fetch', 'orders', 'UNKNOWN_TOPIC_OR_PARTITION', 'the topic has 1 partition, so it has no partition 3'],
    [
      'Fetch',
      'orders',
      'OFFSET_OUT_OF_RANGE',
      'offset 9 is not in partition 0, whose log starts at 0 and ends at 1',
    ],
    ['Heartbeat', 'billing', 'UNKNOWN_MEMBER_ID', expect.stringContaining('no such member')],
    [
      'AlterConfigs',
      'orders',
      'INVALID_CONFIG',
      expect.stringMatching(/^retention.ms cannot have this value; use /),
    ],
  ]);
});

test('a denied request names the principal, the operation and the resource', async () => {
  const config = {
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'allow.everyone.if.no.acl.found': true,
  };
  const { client, errors } = await recorded({ config });
  const rule = { resourcePatternType: 3, principal: 'User:bob', host: '*', operation: 2, permissionType: 3 };
  const creations = [
    { ...rule, resourceType: 2, resourceName: 'orders' },
    { ...rule, resourceType: 3, resourceName: 'billing' },
  ];
  await client.call(CreateAcls, 3, { creations });
  await client.produce('orders', batchOf(['a']));
  await client.fetch('orders');
  await client.call(Heartbeat, 4, { groupId: 'billing' });
  expect((await errors()).map(({ reason }) => reason)).toEqual(
    ['WRITE on topic "orders"', 'READ on topic "orders"', 'READ on group "billing"'].map(
      (right) => `"User:ANONYMOUS" needs an ACL that allows ${right}, but no rule allows it`,
    ),
  );
});

test('a retry that the broker drops is shown as a duplicate, and is not counted as written', async () => {
  const { broker, client } = await recorded();
  const batch = batchOf(['a', 'b'], { producerId: 7n, producerEpoch: 0, baseSequence: 0 });
  await client.produce('orders', batch);
  await client.produce('orders', batch);
  expect(await broker.activity({ limit: 1 })).toMatchObject([
    { records: 0, duplicates: 2, message: expect.stringContaining('dropped the retry as a duplicate') },
  ]);
  expect(await broker.connections()).toMatchObject([
    { duplicates: 2, writes: [{ topic: 'orders', records: 2 }] },
  ]);
});

test('injected faults are marked, and a real error in the same request is not', async () => {
  const { broker, client, errors } = await recorded(SMALL);
  const request = twoTopics(batchOf(['x'.repeat(200)]));
  broker.inject({ api: 'Produce', topic: 'orders', error: 'NOT_ENOUGH_REPLICAS', times: 1 });
  await client.call(Produce, 9, request);
  expect(await errors()).toMatchObject([
    { topics: ['orders'], error: 'NOT_ENOUGH_REPLICAS', isInjected: true },
    { topics: ['small'], error: 'MESSAGE_TOO_LARGE', isInjected: false },
  ]);

  await broker.clear();
  broker.inject({ api: 'Produce', delayMs: 1, times: 1 });
  await client.produce('orders', batchOf(['a']));
  broker.inject({ api: 'Fetch', error: 'KAFKA_STORAGE_ERROR', times: 1 });
  await client.fetch('orders');
  broker.inject({ api: 'Produce', disconnect: 'after' });
  void client.produce('orders', batchOf(['a']));
  await client.closed;
  expect(messages(await broker.activity({ topic: 'orders' }))).toEqual([
    'Client "test" produced 1 record (69 bytes) to topic "orders", after a delay by an injected fault.',
    'Client "test" sent Fetch for topic "orders", and got KAFKA_STORAGE_ERROR: an injected fault returned this error.',
    'Client "test" sent Produce for topic "orders", and got NETWORK_EXCEPTION: an injected fault closed the connection after the request took effect.',
    'Client "test" produced 1 record (69 bytes) to topic "orders".',
  ]);
});

test('idle polling is only counted, and a commit of a new offset is not idle', async () => {
  const { broker, client } = await recorded();
  await client.call(FindCoordinator, 0, { key: 'billing' });
  for (const committedOffset of [0, 0, 1, 1, 0]) {
    await client.fetch('orders');
    await client.call(Metadata, 9, { topics: [{ name: 'orders' }] });
    const topics = [{ name: 'orders', partitions: [{ committedOffset }] }];
    await client.call(OffsetCommit, 8, { groupId: 'billing', topics });
  }
  expect((await broker.activity({ topic: 'orders' })).map(({ api }) => api)).toEqual([
    'Metadata',
    ...Array(3).fill('OffsetCommit'),
  ]);
  expect(await broker.connections()).toMatchObject([
    { requests: 16, idleRequests: 11, group: 'billing', reads: [{ topic: 'orders', records: 0 }] },
  ]);
});

test('a refusal that repeats is one entry, which a cursor sees again', async () => {
  const { broker, client, dial, errors } = await recorded(SMALL);
  await client.produce('small', batchOf(['x'.repeat(200)]));
  const [first] = await errors();
  await (await dial()).produce('small', batchOf(['x'.repeat(300)]));
  expect(await errors()).toMatchObject([
    { count: 2, firstId: first.id, reason: expect.stringContaining('370') },
  ]);
  expect(await broker.activity({ afterId: first.id })).toMatchObject([{ count: 2 }]);
});

test('topics that are created and deleted name who did it, also after a restart', async () => {
  const { broker, client } = await recorded();
  await client.create('made');
  await client.as('typo\x1b[2J', Metadata, 9, { topics: [{ name: 'ordres' }] });
  await client.call(DeleteTopics, 4, { topicNames: ['made'] });
  await broker.produce('by-kit', valued('a'));
  await broker.restart();
  expect(messages((await broker.activity()).filter(({ kind }) => kind === 'topic'))).toEqual([
    'Client "test" created topic "made".',
    'Client "typo\\u001b[2J" asked for topic "ordres", which did not exist, so the broker auto-created it.',
    'Client "test" deleted topic "made".',
    'The test kit or the HTTP API created topic "by-kit".',
  ]);
});

test("a cluster records its clients on each node, and leaves out the nodes' own requests", async () => {
  const { broker, producer } = await kitOn({ topics: { orders: 3 } }, startCluster);
  expect(await broker.activity()).toEqual([]);
  const messages = [0, 1, 2].map((partition) => ({ partition, value: 'a' }));
  await (await producer({ clientId: 'shop' })).send({ topic: 'orders', messages });
  const all = await broker.activity();
  expect(new Set(all.map(({ clientId }) => clientId))).toEqual(new Set(['shop']));
  expect(
    all.flatMap(({ api, nodeId }) => (api === 'Produce' ? nodeId : [])).toSorted((a, b) => a - b),
  ).toEqual([1, 2, 3]);
});

test('a bad filter is refused with the fix', async () => {
  const { broker } = await kitOn();
  expect(await failure(broker.activity({ errorOnly: true }))).toMatch(/errorsOnly/);
  expect(await failure(broker.activity({ limit: -1 }))).toMatch(/limit/);
  expect(await failure(broker.writerOf('orders', 0))).toMatch(/offset/);
});
