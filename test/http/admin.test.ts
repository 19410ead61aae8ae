import { Kafka, logLevel } from 'kafkajs';
import { expect, test } from 'vitest';
import { startCluster } from '../../src/index.ts';
import { ConsumerGroupHeartbeat } from '../../src/protocol/messages/consumer-group-heartbeat.ts';
import { apiClient } from '../support/http.ts';
import { kitOn, PATIENT, valued } from '../testing/support.ts';

const FEW_PARTITIONS = { 'offsets.topic.num.partitions': 2, 'transaction.state.log.num.partitions': 1 };

async function served({ config, ...options } = {}) {
  const all = { http: true, topics: { orders: 2 }, config: { ...FEW_PARTITIONS, ...config }, ...options };
  const kit = await kitOn(all, options.size ? startCluster : undefined);
  return { ...kit, api: apiClient(kit.broker.url) };
}

const refusal = (promise) =>
  promise.then(
    () => 'it succeeded',
    ({ status, code, message }) => `${status} ${code} ${message}`,
  );
const inPartition = (partition, ...values) => values.map((value) => ({ value, partition }));
const groupPath = (group) => `/api/groups/describe?group=${encodeURIComponent(group)}`;

test.for([undefined, 3])(
  'topics are created, described, altered, grown, purged and deleted (size %s)',
  async (size) => {
    const { broker, api } = await served({ topics: {}, ...(size && { size }) });
    await api.post('/api/topics', { name: 'orders', partitions: 2, config: { 'retention.ms': -1 } });
    expect(await refusal(api.post('/api/topics', { name: 'orders' }))).toMatch(/^409 OTTLA_TOPIC_EXISTS/);
    await broker.produce('orders', [...inPartition(0, 'a', 'b'), ...inPartition(1, 'c')]);
    const { settings } = await api.patch('/api/topics/orders/settings', {
      config: { 'retention.ms': 60_000_000, 'cleanup.policy': 'delete' },
    });
    expect(settings.find(({ name }) => name === 'retention.ms')).toMatchObject({
      value: '60000000',
      source: 'TOPIC',
      type: 'LONG',
    });
    await api.patch('/api/topics/orders/settings', { config: { 'cleanup.policy': null } });
    await api.post('/api/topics/orders/partitions', { count: 3 });

    const { topics } = await api.get('/api/topics');
    expect(topics).toMatchObject([{ topic: 'orders', partitions: 3, records: 3, problem: null }]);
    expect(topics[0].config).toEqual({ 'retention.ms': '60000000' });
    const { partitions, sizeBytes } = await api.get('/api/topics/orders');
    expect(partitions.map(({ records }) => records)).toEqual([2, 1, 0]);
    expect(partitions[0]).toMatchObject({ start: 0, end: 2, lastStableOffset: 2, segments: 1 });
    expect(sizeBytes).toBe(partitions[0].sizeBytes + partitions[1].sizeBytes);
    expect(await api.get('/api/topics/orders?counts=false')).toMatchObject({
      records: null,
      sizeBytes,
      partitions: partitions.map((each) => ({ ...each, records: null })),
    });

    expect(
      await refusal(api.patch('/api/topics/orders/settings', { config: { 'retention.ms': 'soon' } })),
    ).toMatch(/^400 OTTLA_REFUSED Cannot alter the topic orders \(INVALID_CONFIG\): .*retention\.ms/);
    expect(await refusal(api.post('/api/topics/orders/partitions', { count: 2 }))).toMatch(
      /INVALID_PARTITIONS/,
    );
    expect(await refusal(api.delete('/api/topics/__consumer_offsets'))).toMatch(/keeps its own state there/);
    await api.post('/api/topics/orders/purge');
    expect(await api.get('/api/topics/orders')).toMatchObject({
      records: 0,
      partitions: [{ start: 2 }, {}, {}],
    });
    await api.delete('/api/topics/orders');
    expect(await refusal(api.get('/api/topics/orders'))).toMatch(/^404 OTTLA_NO_TOPIC/);
  },
);

test('segments show what compaction has left in each', async () => {
  const { broker, api } = await served({ topics: { orders: { config: { 'cleanup.policy': 'compact' } } } });
  await broker.produce(
    'orders',
    ['a', 'b', 'a'].map((key) => ({ key, value: key })),
  );
  await broker.compact('orders');
  await broker.produce('orders', [{ key: 'a', value: 'new' }]);
  expect((await api.get('/api/topics/orders/partitions/0/segments')).segments).toMatchObject([
    { baseOffset: 0, records: 2, isCompacted: true, isActive: false },
    { baseOffset: 3, records: 1, isCompacted: false, isActive: true },
  ]);
  expect(await refusal(api.get('/api/topics/orders/partitions/0/records/0'))).toMatch(
    /^404 .*compaction has removed it/,
  );
  expect(await api.get('/api/topics/orders/partitions/0/records/3')).toMatchObject({
    key: 'a',
    value: 'new',
  });
});

test("a broker's settings name their sources, and hide secrets", async () => {
  const config = { 'num.partitions': 4, 'ssl.key.password': 'hunter2' };
  const { api } = await served({ config, users: { alice: 'hunter2' } });
  const { settings } = await api.get('/api/settings');
  const named = (wanted) => settings.find(({ name }) => name === wanted);
  expect(named('num.partitions')).toMatchObject({ value: '4', source: 'STATIC_BROKER' });
  expect(named('ssl.key.password')).toMatchObject({ value: null, isSensitive: true });
  expect(JSON.stringify(settings)).not.toContain('hunter2');
  expect(await refusal(api.get('/api/settings?node=9'))).toMatch(/^404 .*Node 9 is not running here/);
});

test('records are paged, searched and followed', async () => {
  const { broker, api } = await served();
  const order = (id) => ({
    key: `o-${id}`,
    value: JSON.stringify({ id }),
    headers: { odd: String(id % 2) },
    timestamp: 1000 + id,
  });
  await broker.produce('orders', [0, 1, 2, 3, 4].map(order));
  const keysOf = ({ records }) => records.map(({ key }) => key);
  const newest = await api.get('/api/topics/orders/page?from=latest&limit=2');
  expect(keysOf(newest)).toEqual(['o-4', 'o-3']);
  expect(keysOf(await api.get('/api/topics/orders/page?time=1970-01-01T00:00:01.003Z'))).toEqual([
    'o-3',
    'o-4',
  ]);

  async function search(query) {
    const events = await api.events(`/api/topics/orders/search?${query}`);
    const records = [];
    for (let last, event; ; last = event) {
      if (!(event = await events.next())) return { ...last.data, event: last.event, records };
      records.push(...event.data.records);
    }
  }
  expect(await search('field=id=3')).toMatchObject({
    event: 'finished',
    records: [{ key: 'o-3' }],
    scannedOffsets: 5,
  });
  const first = await search('header=odd=0&limit=2');
  expect([first.event, keysOf(first)]).toEqual(['limit', ['o-0', 'o-2']]);
  expect(keysOf(await search(`header=odd=0&cursor=${first.cursor}`))).toEqual(['o-4']);

  await broker.produce('orders', [5, 6].map(order));
  const tail = await api.events(`/api/topics/orders/tail?header=odd=1&cursor=${newest.startCursor}`);
  expect((await tail.next()).event).toBe('ready');
  expect(keysOf((await tail.next()).data)).toEqual(['o-5']);
  await broker.restart();
  await api.post('/api/topics/orders/partitions', { count: 3 });
  await broker.produce('orders', [{ ...order(7), partition: 2 }]);
  expect(keysOf((await tail.next()).data)).toEqual(['o-7']);
  await api.delete('/api/topics/orders');
  expect(await tail.next()).toMatchObject({ event: 'failed', data: { code: 'OTTLA_NO_TOPIC' } });

  await broker.produce('orders', valued('again'));
  for (const [query, message] of [
    [`cursor=${newest.cursor}`, /^409 OTTLA_STALE_CURSOR/],
    ['cursor=x', /^400 .*The cursor is not valid/],
    ['from=latest&offset=1', /^400 .*from and offset each say where to begin/],
    ['partition=5', /^404 .*There is no partition 5: topic orders has only partition 0/],
    ['time=yesterday', /^400 .*expected milliseconds since 1970/],
  ])
    expect(await refusal(api.get(`/api/topics/orders/page?${query}`))).toMatch(message);
});

test('counts and lag leave out markers, aborted records and what an open transaction holds back', async () => {
  const { api, producer } = await served({ topics: { orders: 1 } });
  const client = await producer({ transactionalId: 'pay', idempotent: true, maxInFlightRequests: 1 });
  for (const ending of ['commit', 'abort', undefined]) {
    const transaction = await client.transaction();
    await transaction.send({ topic: 'orders', messages: valued('a') });
    await transaction[ending]?.();
  }
  await api.post('/api/groups/reset', { group: 'g', topics: ['orders'], to: { offset: 1 } });
  expect(await api.get('/api/topics/orders')).toMatchObject({
    records: 1,
    partitions: [{ end: 5, lastStableOffset: 4 }],
  });
  expect(await api.get(groupPath('g'))).toMatchObject({
    lag: 0,
    partitions: [{ committed: 1, offsetLag: 4 }],
  });
  expect((await api.get('/api/transactions')).transactions).toMatchObject([
    {
      transactionalId: 'pay',
      state: 'Ongoing',
      partitions: [{ topic: 'orders', partition: 0, firstOffset: 4, heldOffsets: 1, groups: ['g'] }],
    },
  ]);
});

test.for([undefined, 3])(
  'a group of any name is reset, with a preview, and deleted (size %s)',
  async (size) => {
    const { broker, api } = await served(size && { size });
    const group = '../a b%2F?&=é';
    await broker.produce(
      'orders',
      [0, 1, 2, 3].map((id) => ({ value: 'v', partition: 0, timestamp: 1000 + id })),
    );
    const reset = async (to, more) =>
      (await api.post('/api/groups/reset', { group, to, ...more })).changes.map(
        ({ offset, lag }) => `${offset}+${lag}`,
      );
    expect(await refusal(reset('earliest'))).toMatch(/^404 OTTLA_UNKNOWN_GROUP/);
    expect(await reset('latest', { topics: ['orders'], preview: true })).toEqual(['4+0', '0+0']);
    expect(await api.get('/api/groups')).toEqual({ groups: [], problem: null });
    expect(await refusal(reset({ shift: 1 }, { topics: ['orders'] }))).toMatch(/^409 OTTLA_NO_OFFSETS/);

    expect(await reset({ time: 1002 }, { topics: ['orders'], partitions: [0] })).toEqual(['2+2']);
    expect(await reset({ shift: -1 })).toEqual(['1+3']);
    expect(await reset({ shift: -9 }, { preview: true })).toEqual(['0+4']);
    expect((await api.get('/api/groups')).groups).toMatchObject([
      { group, state: 'Empty', members: 0, lag: 3, topics: ['orders'] },
    ]);
    expect(await reset({ offset: -1 })).toEqual(['3+1', '0+0']);
    expect(await refusal(reset({ offset: 5 }))).toMatch(/^400 OTTLA_BAD_OFFSET/);
    expect((await api.get(groupPath(group))).partitions.map(({ committed }) => committed)).toEqual([3, 0]);
    expect(await refusal(reset('latest', { group: 'x'.repeat(40_000), topics: ['orders'] }))).toMatch(
      /^400 .*over 32767 bytes/,
    );

    await api.delete(`/api/groups?group=${encodeURIComponent(group)}`);
    expect(await refusal(api.get(groupPath(group)))).toMatch(/^404 OTTLA_UNKNOWN_GROUP/);
  },
);

test('a live group of either protocol shows its members, and is neither reset nor deleted', async () => {
  const { broker, api, consumer, dial } = await served();
  await broker.produce('orders', inPartition(0, 'a', 'b'));
  await consumer('old', { autoCommit: false, maxWaitTimeInMs: 50 });
  await broker.waitForGroup('old', PATIENT);
  const heartbeat = {
    groupId: 'new',
    memberId: 'm',
    memberEpoch: 0,
    instanceId: 'pod-1',
    rebalanceTimeoutMs: 1000,
  };
  await (
    await dial()
  ).call(ConsumerGroupHeartbeat, 1, { ...heartbeat, subscribedTopicNames: ['orders'], topicPartitions: [] });

  const partitions = [0, 1].map((partition) => ({ topic: 'orders', partition }));
  expect(await api.get(groupPath('old'))).toMatchObject({
    type: 'classic',
    lag: 2,
    members: [{ clientId: 'kafkajs', host: '127.0.0.1', instanceId: null, isConnected: true, partitions }],
    partitions: partitions.map((each) => ({ ...each, committed: null, offsetLag: null })),
  });
  expect(await api.get(groupPath('new'))).toMatchObject({
    type: 'consumer',
    members: [{ memberId: 'm', host: '127.0.0.1', instanceId: 'pod-1' }],
  });
  for (const group of ['old', 'new']) {
    const reset = { group, to: 'earliest', topics: ['orders'] };
    expect(await api.post('/api/groups/reset', { ...reset, preview: true })).toMatchObject({ members: 1 });
    expect(await refusal(api.post('/api/groups/reset', reset))).toMatch(/^409 OTTLA_GROUP_IS_LIVE/);
    expect(await refusal(api.delete(`/api/groups?group=${group}`))).toMatch(/^409 OTTLA_GROUP_IS_LIVE/);
  }
});

test('a partition without a leader is named and not taken for empty, and a tail waits for it', async () => {
  const { broker, api } = await served({ size: 2, topics: { orders: { partitions: 2, replicas: 1 } } });
  await broker.produce('orders', inPartition(1, 'a'));
  const tail = await api.events('/api/topics/orders/tail');
  const node = broker.node((await api.get('/api/topics/orders')).partitions[0].leader);
  await node.stop();

  const problem = expect.stringMatching(/^The partition orders-0 has no leader/);
  expect(await api.get('/api/topics/orders')).toMatchObject({
    records: null,
    problem,
    partitions: [
      { leader: null, records: null, problem },
      { records: 1, problem: null },
    ],
  });
  expect(await refusal(api.get('/api/topics/orders/page'))).toMatch(/^409 OTTLA_NO_LEADER/);
  expect((await api.get('/api/topics/orders/page?partition=1')).records).toHaveLength(1);
  expect([await tail.next(), await tail.next()]).toMatchObject([
    { event: 'ready' },
    { event: 'waiting', data: { message: problem } },
  ]);

  await node.start();
  await broker.produce('orders', inPartition(0, 'b'));
  expect([await tail.next(), await tail.next()]).toMatchObject([
    { event: 'ready' },
    { data: { records: [{ value: 'b' }] } },
  ]);
});

test('a user and its ACLs take effect for a real client, and end when they are deleted', async () => {
  const config = { 'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer' };
  const { broker, api } = await served({ config, users: { admin: 'secret' } });
  async function topicsFor(mechanism, password) {
    const sasl = { mechanism, username: 'bo/b', password };
    const admin = new Kafka({
      brokers: broker.brokers,
      sasl,
      logLevel: logLevel.NOTHING,
      retry: { retries: 0 },
    }).admin();
    try {
      await admin.connect();
      return await admin.listTopics();
    } catch {
      return 'no login';
    } finally {
      await admin.disconnect();
    }
  }
  await api.post('/api/users', { name: 'bo/b', password: 'one' });
  expect(await topicsFor('scram-sha-512', 'one')).toEqual([]);
  const acl = {
    principal: 'User:bo/b',
    resourceType: 'TOPIC',
    resourceName: 'ord',
    patternType: 'PREFIXED',
    operation: 'READ',
  };
  await api.post('/api/acls', { acls: [acl] });
  const listed = await api.get('/api/acls');
  expect(listed).toEqual({ isEnforced: true, acls: [{ ...acl, permission: 'ALLOW', host: '*' }] });
  expect(await refusal(api.post('/api/acls', { acls: [{ ...acl, principal: 'bob' }] }))).toMatch(
    /^400 .*Cannot create ACL 0/,
  );

  await api.post('/api/users', { name: 'bo/b', password: 'two', mechanisms: ['SCRAM-SHA-256'] });
  expect((await api.get('/api/users')).users).toEqual([
    { name: 'bo/b', credentials: [{ mechanism: 'SCRAM-SHA-256', iterations: 4096 }] },
  ]);
  expect(await topicsFor('scram-sha-256', 'two')).toEqual(['orders']);
  expect(await api.post('/api/acls/delete', { acls: [{ ...acl, resourceName: '*' }] })).toEqual({
    deleted: [],
  });
  expect(await api.post('/api/acls/delete', { acls: listed.acls })).toEqual({ deleted: listed.acls });
  expect(await refusal(api.post('/api/users', { name: '\ud800', password: 'p' }))).toMatch(
    /^400 .*valid Unicode/,
  );
  await api.delete('/api/users?name=bo/b');
  expect(await topicsFor('scram-sha-256', 'two')).toBe('no login');
  expect(await refusal(api.delete('/api/users?name=bo/b'))).toMatch(/^404 OTTLA_NOT_FOUND/);
});

test('without an authorizer, ACLs are said to be off, and a new one is refused with the fix', async () => {
  const { api } = await served();
  expect(await api.get('/api/acls')).toEqual({ isEnforced: false, acls: [] });
  const acls = [{ principal: 'User:a', resourceType: 'GROUP', resourceName: 'g', operation: 'READ' }];
  expect(await refusal(api.post('/api/acls', { acls }))).toMatch(
    /SECURITY_DISABLED.*authorizer\.class\.name/,
  );
});
