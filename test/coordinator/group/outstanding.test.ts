/** The dev profile replaces a member that has gone only if that cannot make two members handle one record. */
import { connect } from 'node:net';
import { Kafka, logLevel } from 'kafkajs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Heartbeat } from '../../../src/protocol/messages/heartbeat.ts';
import { clusterOn } from '../../cluster/kit-support.ts';
import { keptLog } from '../../support/fixtures.ts';
import { failure, kitOn, NOW, PATIENT, valued } from '../../testing/support.ts';
import { wireMember } from './wire-member.ts';
import { eventually } from '../../support/eventually.ts';

const FEW_PARTITIONS = { 'offsets.topic.num.partitions': 1, 'transaction.state.log.num.partitions': 1 };

/** Starts a broker, and joins a first member to the group. */
async function joined(memberOptions, { start = kitOn, ...options } = {}) {
  const { lines, logger } = keptLog();
  const kit = await start({ topics: { orders: 1 }, config: FEW_PARTITIONS, logger, ...options });
  const member = (more = {}, address = kit.broker.brokers[0]) =>
    wireMember(address, { ...memberOptions, ...more });
  const first = await member();
  expect(await first.join()).toBe(0);
  /** Joins another member, and returns true if the first member is still in the group. */
  const isKept = async (address) =>
    (await (await member({}, address)).membersAfterJoin()).ids.includes(first.id);
  return { ...kit, lines, member, first, isKept };
}

describe.each(['classic', 'consumer'])('a member on the %s protocol', (protocol) => {
  test('keeps its session while it has not committed what it was sent, until it is evicted', async () => {
    const { broker, first, member, lines } = await joined({ protocol });
    await broker.produce('orders', valued('a', 'b'));
    await first.fetch(0);
    await first.commit(1);
    await first.close();
    const { ids, joining } = await (await member()).membersAfterJoin();
    expect(ids).toContain(first.id);

    expect(await failure(broker.waitForGroup('billing', NOW))).toContain('call evict("billing")');
    expect(await failure(broker.waitForRecords('shipments', NOW))).toContain('call evict("billing")');
    await eventually(() => expect(lines).toHaveLength(1));
    expect(lines[0]).toMatchObject({
      group: 'billing',
      member: first.id,
      reason: expect.stringContaining('orders-0'),
    });
    expect(lines[0].message).toContain('ottla groups evict');

    expect(await broker.evict('billing')).toEqual([first.id]);
    expect(await joining).toBe(0);
    expect(await broker.evict('billing')).toEqual([]);
  });

  test('is replaced at once if it has committed what it was sent, whatever else the partition holds', async () => {
    const { broker, first, isKept } = await joined({ protocol });
    await broker.produce('orders', valued('a', 'b'));
    await broker.produce('orders', valued('too much for the fetch'));
    await first.fetch(0, { partitionMaxBytes: 1 });
    await first.commit(2);
    await first.close();
    await broker.produce('orders', valued('later'));
    expect(await isKept()).toBe(false);
  });

  test('is not charged with a record that the kit produces just after it was killed', async () => {
    const { broker, first, isKept } = await joined({ protocol });
    await first.fetch(0);
    // When the kit produces, the broker has not yet read this request or seen the connection close.
    void first.fetch(0, { minBytes: 1, maxWaitMs: 60_000 }).catch(() => {});
    const closed = first.close();
    await broker.produce('orders', valued('a'));
    await closed;
    expect(await isKept()).toBe(false);
  });

  test('is replaced at once if it began at the end and was sent nothing', async () => {
    const { broker, first, isKept } = await joined({ protocol });
    await broker.produce('orders', valued('a'));
    await first.fetch(1);
    await first.close();
    expect(await isKept()).toBe(false);
  });

  test('keeps its session while the connection that it fetches on is open', async () => {
    const { first, isKept } = await joined({ protocol });
    await first.fetch(0);
    await first.close([first.coordinator]);
    expect(await isKept()).toBe(true);
  });

  test('keeps its session if it was the broker that closed its connection', async () => {
    const { broker, first, isKept } = await joined({ protocol });
    broker.inject({ api: 'Heartbeat', times: 1, disconnect: 'before' });
    void first.coordinator.call(Heartbeat, 2, {});
    await first.coordinator.closed;
    expect(await isKept()).toBe(true);
  });

  test.each([
    [1, true],
    [2, false],
  ])(
    'that has committed %i of 2 records and calls once after a restart is kept: %s',
    async (offset, kept) => {
      const { broker, first, member, isKept } = await joined({ protocol });
      await broker.produce('orders', valued('a', 'b'));
      await first.fetch(0);
      await first.commit(offset);
      await broker.restart();
      const again = await member();
      await again.resume(first);
      await again.close();
      expect(await isKept()).toBe(kept);
    },
  );

  test('is not charged with what another group reads under the same client id after it has gone', async () => {
    const { broker, first, member, isKept } = await joined({ protocol });
    const audit = await member({ groupId: 'audit' });
    await audit.join();
    await Promise.all([first.fetch(0), audit.fetch(0)]);
    await first.close();
    await broker.produce('orders', valued('a'));
    expect((await audit.fetch(0)).records.length).toBeGreaterThan(0);
    expect(await isKept()).toBe(false);
  });

  test.each([
    [0, true],
    [1, false],
  ])('that has committed %i of 1 record from another node of a cluster is kept: %s', async (offset, kept) => {
    const { broker, member } = await joined(
      { protocol },
      { start: clusterOn, config: { 'offsets.topic.num.partitions': 3 } },
    );
    await broker.produce('orders', valued('a'));
    const candidates = await Promise.all(['a', 'b', 'c'].map((groupId) => member({ groupId })));
    const place = candidates.findIndex(({ coordinatorId, leaderId }) => coordinatorId !== leaderId);
    const [groupId, remote] = ['abc'[place], candidates[place]];
    await remote.join();
    await remote.fetch(0);
    await remote.commit(offset);
    await remote.close();
    const { ids } = await (await member({ groupId })).membersAfterJoin();
    expect(ids.includes(remote.id)).toBe(kept);
    expect(await broker.evict(groupId)).toEqual(kept ? [remote.id] : []);
  });
});

test('a transaction’s marker and aborted records are nothing to commit', async () => {
  const { first, isKept, producer, broker } = await joined({});
  const client = await producer({ transactionalId: 'tx' });
  for (const end of ['commit', 'abort']) {
    const transaction = await client.transaction();
    await transaction.send({ topic: 'orders', messages: valued(end) });
    await transaction[end]();
  }
  await eventually(async () =>
    expect((await first.fetch(0, { isolationLevel: 1 })).lastStableOffset).toBe(4n),
  );
  await first.commit(1);
  await first.close();
  expect(await broker.offsets('billing')).toMatchObject([{ lag: 3 }]);
  expect(await isKept()).toBe(false);
});

test('offsets in a transaction count once it commits, and the rebalance then goes on', async () => {
  const { broker, first, member, producer } = await joined({});
  await broker.produce('orders', valued('a'));
  await first.fetch(0);
  const transaction = await (await producer({ transactionalId: 'tx' })).transaction();
  const topics = [{ topic: 'orders', partitions: [{ partition: 0, offset: '1' }] }];
  await transaction.sendOffsets({ consumerGroupId: 'billing', topics });
  await first.close();
  const { ids, joining } = await (await member()).membersAfterJoin();
  expect(ids).toContain(first.id);
  await transaction.commit();
  expect(await joining).toBe(0);
});

test('a static member’s successor on the consumer protocol waits for uncommitted records, or for evict', async () => {
  const { broker, first, member } = await joined({ protocol: 'consumer', instanceId: 'one' });
  await broker.produce('orders', valued('a'));
  await first.fetch(0);
  await first.close();
  const successor = await member();
  expect(await successor.join()).toBe(111);
  expect(await broker.evict('billing')).toEqual([first.id]);
  expect(await successor.join()).toBe(0);
});

test.each([true, false])(
  'a member is replaced at once although the former owner of its partition goes on fetching it (it has fetched: %s)',
  async (hasFetched) => {
    const { broker, first, member } = await joined({ protocol: 'consumer' });
    await first.fetch(0);
    // librdkafka keeps fetching a partition that is revoked just after it was assigned.
    await first.heartbeat({ subscribedTopicNames: [], topicPartitions: [] });
    const killed = await member();
    await killed.join();
    if (hasFetched) await killed.fetch(0);
    await killed.close();
    await broker.produce('orders', valued('a'));
    await first.fetch(0);
    const { ids } = await (await member()).membersAfterJoin();
    expect([ids.includes(first.id), ids.includes(killed.id)]).toEqual([true, false]);
  },
);

test('a member that is not a consumer keeps its session, since the broker cannot tell what it works on', async () => {
  const { first, isKept } = await joined({ protocolType: 'connect' });
  await first.close();
  expect(await isKept()).toBe(true);
});

test('evict takes a static member under --strict too, spares a connected one, and refuses an unknown group', async () => {
  const config = { ...FEW_PARTITIONS, 'group.initial.rebalance.delay.ms': 0 };
  const { broker, dial } = await kitOn({ strict: true, topics: { orders: 1 }, config });
  await eventually(() => wireMember(broker.brokers[0]));
  const member = await wireMember(broker.brokers[0], { instanceId: 'one' });
  await member.join();
  expect(await broker.evict('billing')).toEqual([]);
  member.coordinator.socket.destroy();
  expect(await broker.evict('billing')).toEqual([member.id]);
  const request = { groupId: 'billing', memberId: member.id, generationId: 1 };
  expect((await (await dial()).call(Heartbeat, 2, request)).errorCode).toBe(25);
  expect(await failure(broker.evict('biling'))).toBe('No group is named biling; groups seen: billing.');
});

test('a kafkajs member whose sockets close in its handler is the only one to handle the record', async () => {
  const { broker, consumer, admin } = await kitOn({ topics: { orders: 1 }, config: FEW_PARTITIONS });
  await broker.produce('orders', valued('a'));
  const sockets = [];
  const socketFactory = ({ host, port, onConnect }) =>
    sockets[sockets.push(connect({ host, port }, onConnect)) - 1];
  const kafka = new Kafka({ brokers: broker.brokers, logLevel: logLevel.NOTHING, socketFactory });
  const slow = kafka.consumer({ groupId: 'billing', heartbeatInterval: 50, sessionTimeout: 60_000 });
  let finish;
  onTestFinished(() => (finish?.(), slow.disconnect()));
  await slow.subscribe({ topic: 'orders', fromBeginning: true });
  await slow.run({ eachMessage: () => new Promise((resolve) => (finish = resolve)) });
  await eventually(() => expect(finish).toBeDefined());

  await Promise.all(sockets.map((socket) => new Promise((resolve) => socket.end().on('close', resolve))));
  const second = consumer('billing', { fromBeginning: true, maxWaitTimeInMs: 20 });
  const client = await admin();
  const state = async () => (await client.describeGroups(['billing'])).groups[0];
  await eventually(async () => expect((await state()).members.length).toBe(2));
  finish();
  const { seen } = await second;
  await broker.waitForGroup('billing', { until: 'caught-up', ...PATIENT });
  expect(seen).toEqual([]);
});
