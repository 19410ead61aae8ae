import { expect, test } from 'vitest';
import { startBroker, startCluster } from '../../src/index.ts';
import { ErrorCode } from '../../src/protocol/errors.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { JoinGroup } from '../../src/protocol/messages/join-group.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { ShareAcknowledge } from '../../src/protocol/messages/share-acknowledge.ts';
import { ShareFetch } from '../../src/protocol/messages/share-fetch.ts';
import { ShareGroupHeartbeat } from '../../src/protocol/messages/share-group-heartbeat.ts';
import { HOUR_MS, SHARE_CONFIG } from '../support/share-groups.ts';
import { failure, kitOn, NOW, PATIENT, valued } from './support.ts';

const EARLIEST = { 'share.auto.offset.reset': 'earliest' };
const CAUGHT_UP = { until: 'caught-up', ...NOW };
const AVAILABLE = { count: 0, max: 100 };

async function queue({ partitions = 1, config = {}, ...options } = {}, start) {
  const kit = await kitOn(
    { topics: { jobs: partitions }, config: { ...SHARE_CONFIG, ...config }, ...options },
    start,
  );
  const join = (settings) => kit.broker.shareConsumer('workers', { topics: ['jobs'], config: settings });
  return { ...kit, join };
}

const seen = (records) => records.map(({ value, deliveryCount }) => `${value}${deliveryCount}`).join(' ');

test('a member accepts, releases and rejects records, and the group is caught up only once all are finished', async () => {
  const { broker, join } = await queue();
  const member = await join();
  await broker.waitForGroup('workers', { members: 1, ...NOW });
  const taking = member.take({ count: 3, ...PATIENT });
  await broker.produce('jobs', [
    { value: 'a', key: 'k', headers: { h: ['1', '2'] } },
    ...valued('b', 'c', 'd'),
  ]);
  const [a, b, c] = await taking;
  expect(a).toMatchObject({ offset: 0, key: 'k', value: 'a', headers: { h: ['1', '2'] }, deliveryCount: 1 });
  expect(await failure(broker.waitForGroup('workers', CAUGHT_UP))).toMatch(
    /client ottla-kit of group workers has locked 3 records from offset 0 of jobs-0 \(delivery 1 of 5\); acknowledge, or call advanceTime\(\d+\)/,
  );
  await member.release(a);
  await member.accept([b]);
  expect(await broker.offsets('workers')).toEqual([
    { topic: 'jobs', partition: 0, committed: 0, end: 4, lag: 3, locked: 1 },
  ]);
  await member.reject(c);
  expect(await failure(broker.waitForGroup('workers', CAUGHT_UP))).toContain(
    'came back to group workers after delivery 1',
  );
  expect(await failure(member.accept(a))).toMatch(
    /accept records of jobs-0 \(INVALID_RECORD_STATE\): Offset 0 is not acquired/,
  );
  const rest = await member.take(AVAILABLE);
  expect(seen(rest)).toBe('a2 d1');
  await member.accept(rest);
  await broker.waitForGroup('workers', CAUGHT_UP);
  expect(await failure(broker.waitForGroup('workers', { until: 'empty', ...NOW }))).toContain(
    'still has 1 member',
  );
  await member.close();
  await member.close();
  await broker.waitForGroup('workers', { until: 'empty', ...NOW });
  await broker.waitForGroup('workers', CAUGHT_UP);
  expect(await broker.offsets('workers')).toMatchObject([{ committed: 4, lag: 0, locked: 0 }]);
  await expect(member.take()).rejects.toMatchObject({ code: 'OTTLA_CLOSED' });
  await broker.produce('copies', rest);
});

test('a group skips earlier records as in Kafka, each wait says so, and the fix that it names works', async () => {
  const { broker, join } = await queue();
  await broker.produce('jobs', valued('a', 'b'));
  const member = await join();
  const skipped = `group workers started at offset 2 of jobs-0 and skips the records before it, because share.auto.offset.reset is latest; call configureGroup("workers", { 'share.auto.offset.reset': 'earliest' }) before its first member joins`;
  expect(await failure(member.take(NOW))).toContain(
    `Timed out after 0 ms: the member has got 0 of 1 record; ${skipped}`,
  );
  expect(await failure(broker.waitForGroup('workers', CAUGHT_UP))).toContain(skipped);
  expect(await failure(broker.waitForRecords('results', NOW))).toContain(skipped);
  await broker.configureGroup('workers', EARLIEST);
  expect(await failure(member.take(NOW))).toContain('was changed after its first fetch');
  await member.close();
  expect(seen(await (await join()).take({ count: 2, ...NOW }))).toBe('a1 b1');
});

test('advanceTime expires locks unless they are renewed, and the last delivery ends as a dead letter', async () => {
  const { broker, join } = await queue();
  await broker.createTopic('dlq.jobs', { config: { 'errors.deadletterqueue.group.enable': true } });
  const member = await join({
    'share.delivery.count.limit': 2,
    'errors.deadletterqueue.topic.name': 'dlq.jobs',
    'errors.deadletterqueue.copy.record.enable': true,
  });
  await broker.produce('jobs', valued('a', 'b'));
  const [, b] = await member.take({ count: 2 });
  await broker.advanceTime(0.6 * HOUR_MS);
  await member.renew(b);
  await broker.advanceTime(0.6 * HOUR_MS);
  expect(seen(await member.take(AVAILABLE))).toBe('a2');
  await member.accept(b);
  await broker.advanceTime(HOUR_MS);
  const letters = await broker.records('dlq.jobs');
  expect(letters).toMatchObject([{ value: 'a' }]);
  expect(await broker.activity({ topic: 'dlq.jobs' })).toContainEqual(
    expect.objectContaining({
      message: expect.stringMatching(/^The broker's dead-letter writer produced 1 record/),
    }),
  );
  await broker.waitForGroup('workers', CAUGHT_UP);
  await broker.produce('jobs', letters);
  expect((await broker.activity({ topic: 'jobs' })).at(-1).message).toMatch(/^The test kit/);
});

test('a take that times out loses nothing, and never returns a record whose lock has ended', async () => {
  const { broker, join } = await queue();
  const member = await join();
  await broker.produce('jobs', valued('a', Buffer.of(255)));
  expect(await failure(member.take({ count: 3, ...NOW }))).toContain('got 2 of 3 records, which it keeps');
  expect(seen(await member.take())).toBe('a1');
  await broker.advanceTime(HOUR_MS);
  expect(await member.take({ ...AVAILABLE, encoding: 'buffer' })).toMatchObject([
    { value: Buffer.from('a'), deliveryCount: 2 },
    { value: Buffer.of(255), deliveryCount: 2 },
  ]);
  await broker.produce('jobs', valued('{"id":1}'));
  expect(await member.take({ encoding: 'decoded' })).toMatchObject([{ value: { id: 1 }, deliveryCount: 1 }]);
});

test('members share the partitions, and one that closes gives its records to the others', async () => {
  const { broker, join } = await queue({ partitions: 2 });
  const [first, second] = [await join(), await join()];
  await broker.produce(
    'jobs',
    [0, 1].map((partition) => ({ partition, value: 'ab'[partition] })),
  );
  expect(await failure(second.take({ count: 2, ...NOW }))).toContain('is assigned only to other members');
  expect(await first.take(AVAILABLE)).toHaveLength(1);
  expect(await broker.evict('workers')).toEqual([]);
  await first.close();
  expect((await second.take(AVAILABLE)).map((each) => each.deliveryCount).sort((x, y) => x - y)).toEqual([
    1, 2,
  ]);
});

test.each([
  ['read_committed', 'c1'],
  ['read_uncommitted', 'a1 c1'],
])('with %s a member gets %s, and no marker keeps the group from catching up', async (level, expected) => {
  const { broker, join, producer } = await queue({ config: { 'transaction.state.log.num.partitions': 1 } });
  const member = await join({ 'share.isolation.level': level });
  const writer = await producer({ transactionalId: 't', idempotent: true, maxInFlightRequests: 1 });
  for (const [value, end] of [
    ['a', 'abort'],
    ['c', 'commit'],
  ]) {
    const transaction = await writer.transaction();
    await transaction.send({ topic: 'jobs', messages: [{ value }] });
    await transaction[end]();
  }
  await broker.waitForRecords('jobs', PATIENT);
  expect(await failure(broker.waitForGroup('workers', CAUGHT_UP))).toContain(
    `has taken offset ${expected === 'c1' ? 2 : 0} `,
  );
  const records = await member.take(AVAILABLE);
  expect(seen(records)).toBe(expected);
  await member.accept(records);
  await broker.waitForGroup('workers', CAUGHT_UP);
  expect(await broker.offsets('workers')).toMatchObject([{ committed: 4, lag: 0 }]);
});

test('a snapshot keeps the progress and the settings, without members or locks', async () => {
  const { broker, join } = await queue();
  const member = await join({ 'share.delivery.count.limit': 7 });
  await broker.produce('jobs', valued('a', 'b', 'c'));
  const [a, b, c] = await member.take({ count: 3 });
  await member.accept(b);
  await member.release(a);
  const snapshot = await broker.snapshot();
  const { broker: fork } = await kitOn({ from: snapshot });
  await fork.waitForGroup('workers', { until: 'empty', ...NOW });
  expect(await fork.offsets('workers')).toMatchObject([{ committed: 0, lag: 2, locked: 0 }]);
  expect(await failure(fork.waitForGroup('workers', CAUGHT_UP))).toContain('after delivery 1 of 7');
  expect(seen(await (await fork.shareConsumer('workers', { topics: ['jobs'] })).take(AVAILABLE))).toBe(
    'a2 c1',
  );
  await member.accept(c);
  await broker.restore(snapshot);
  expect(seen(await member.take({ count: 2, ...PATIENT }))).toBe('a2 c1');
});

test('a member outlives a crash, and clear() and purge() end the wait for older records', async () => {
  const { broker, join } = await queue();
  const member = await join();
  await broker.restart({ crash: true });
  await broker.produce('jobs', valued('a', 'b'));
  expect(seen(await member.take(PATIENT))).toBe('a1');
  await broker.clear();
  await broker.waitForGroup('workers', CAUGHT_UP);
  await broker.produce('jobs', valued('c'));
  await broker.purge('jobs');
  await broker.waitForGroup('workers', CAUGHT_UP);
  await broker.produce('jobs', valued('d'));
  expect(await broker.offsets('workers')).toMatchObject([{ committed: 3, lag: 1, locked: 0 }]);
  expect(seen(await member.take(AVAILABLE))).toBe('d1');
});

test("a clean restart releases a member's records, as it does those of a client on a socket", async () => {
  const { broker, join } = await queue();
  const member = await join();
  await broker.produce('jobs', valued('a'));
  await member.take();
  await broker.restart();
  expect(seen(await member.take(PATIENT))).toBe('a2');
});

test('in a cluster, what was accepted stays so when its leader is killed', async () => {
  const { broker, join } = await queue({ partitions: 3 }, startCluster);
  const member = await join();
  await broker.produce(
    'jobs',
    [0, 1, 2, 0].map((partition, index) => ({ partition, value: 'abcd'[index] })),
  );
  const [a, d, ...others] = await member.take({ count: 4, ...PATIENT });
  await member.accept([a, ...others]);
  await broker.node(await broker.leaderOf('jobs', 0)).kill();
  expect(await failure(member.accept(d))).toContain('Cannot accept records of jobs-0');
  const again = await member.take({ max: 10, ...PATIENT });
  expect(seen(again)).toBe('d1');
  await member.accept(again);
  await broker.waitForGroup('workers', { until: 'caught-up', ...PATIENT });
});

test("a fault fails one partition of a client's share session, and locks and acknowledges nothing there", async () => {
  const { broker, dial } = await queue({ partitions: 2 });
  const client = await dial();
  const { topicId } = (await client.call(Metadata, 12, { topics: [{ name: 'jobs' }] })).topics[0];
  const ids = { groupId: 'workers', memberId: 'm' };
  await client.call(FindCoordinator, 4, { coordinatorKeys: ['workers'] });
  await client.call(ShareGroupHeartbeat, 1, { ...ids, subscribedTopicNames: ['jobs'] });
  expect(await failure(broker.waitForGroup('workers', NOW))).toContain(
    'no member of group workers has fetched jobs-0',
  );
  let epoch = 0;
  async function send(api, partitions) {
    const topics = partitions ? [{ topicId, partitions }] : [];
    const request = {
      ...ids,
      shareSessionEpoch: epoch++,
      maxBytes: 1000,
      maxRecords: 10,
      batchSize: 10,
      topics,
    };
    const { errorCode, responses } = await client.call(api, 2, request);
    expect(errorCode).toBe(0);
    return responses
      .flatMap((each) => each.partitions)
      .map((each) => [each.partitionIndex, each.errorCode, each.acquiredRecords?.length])
      .sort(([x], [y]) => x - y);
  }
  await send(ShareFetch, [{ partitionIndex: 0 }, { partitionIndex: 1 }]);
  await broker.waitForGroup('workers', PATIENT);
  await broker.produce(
    'jobs',
    [0, 1].map((partition) => ({ partition, value: 'x' })),
  );
  const error = 'NOT_LEADER_OR_FOLLOWER';
  for (const api of ['ShareFetch', 'ShareAcknowledge'])
    await broker.inject({ api, group: 'workers', topic: 'jobs', partition: 1, error, times: 1 });
  expect(await send(ShareFetch)).toEqual([
    [0, 0, 1],
    [1, ErrorCode[error], 0],
  ]);
  expect(await send(ShareFetch)).toEqual([[1, 0, 1]]);
  const acknowledgementBatches = [{ firstOffset: 0, lastOffset: 0, acknowledgeTypes: [1] }];
  const both = [0, 1].map((partitionIndex) => ({ partitionIndex, acknowledgementBatches }));
  expect(await send(ShareAcknowledge, both)).toEqual([
    [0, 0, undefined],
    [1, ErrorCode[error], undefined],
  ]);
  expect(await broker.offsets('workers')).toMatchObject([{ lag: 0 }, { lag: 1, locked: 1 }]);
});

test("a seed sets a group's settings, keeps those that it has, and applies nothing if one is wrong", async () => {
  const groups = { workers: { config: EARLIEST } };
  const { broker, join } = await queue({ seed: { topics: { jobs: { records: ['a'] } }, groups } });
  await broker.seed({ groups: { workers: { config: { 'share.auto.offset.reset': 'latest' } } } });
  expect(seen(await (await join()).take(NOW))).toBe('a1');
  const wrong = { topics: { more: 1 }, groups: { other: { config: { 'share.delivery.count.limit': 'x' } } } };
  expect(await failure(broker.seed(wrong))).toMatch(/^seed\.groups\.other: .*share\.delivery\.count\.limit/);
  await expect(broker.records('more')).rejects.toMatchObject({ code: 'OTTLA_NO_TOPIC' });
});

test('mistakes are refused with their cause', async () => {
  const { broker, join } = await queue();
  const member = await join();
  const refusals = [
    [() => broker.shareConsumer('workers'), "a list of names, such as ['jobs']"],
    [() => broker.shareConsumer('workers', { topic: 'jobs' }), 'did you mean topics?'],
    [() => broker.shareConsumer('workers', { topics: ['job'] }), 'jobs'],
    [() => join({ 'share.auto.offset.reset': 'first' }), 'share.auto.offset.reset'],
    [() => broker.configureGroup('workers', { 'share.delivery.limit': 2 }), 'share.delivery.limit'],
    [() => broker.configureGroup('workers', { a: {} }), 'a string, a number, a boolean or null'],
    [() => broker.shareConsumer('workers', { topics: [] }), 'The topics option is empty'],
    [() => join({ 'auto.offset.reset': 'earliest' }), 'did you mean share.auto.offset.reset?'],
    [() => join({ 'share.acknowledgement.mode': 'explicit' }), 'set it in the consumer.'],
    [() => join({ 'errors.deadletterqueue.group.enable': true }), 'set it on the topic.'],
    [
      () => join({ 'share.delivery.count.limit': 11 }),
      "raise the broker's group.share.max.delivery.count.limit.",
    ],
    [() => broker.createTopic('t', { config: EARLIEST }), 'set it on the group'],
    [() => startBroker({ config: EARLIEST }), 'set it on the group'],
    [() => startBroker({ config: { producer_byte_rate: 1 } }), 'it is a quota'],
    [() => member.take({ count: 2, max: 1 }), 'raise max'],
    [() => member.accept(Promise.resolve([])), 'what `await member.take()` gave'],
    [() => member.accept({ topic: 'jobs', partition: 7, offset: 0 }), 'UNKNOWN_TOPIC_OR_PARTITION'],
  ];
  for (const [call, message] of refusals) expect(await failure(call())).toContain(message);
  expect(await failure(join({ 'group.share.delivery.count.limit': 3 }))).toMatch(
    / share.delivery.count.limit\?$/,
  );
});

test('a classic consumer is told that its group is a share group, which a disposed member leaves', async () => {
  const { broker, dial, join } = await queue();
  const member = await join();
  expect(await failure(broker.waitForGroup('workers', { members: 2, ...NOW }))).not.toContain('no client');
  const protocols = [{ name: 'range', metadata: Buffer.alloc(0) }];
  const client = await dial();
  await client.call(JoinGroup, 5, {
    groupId: 'workers',
    sessionTimeoutMs: 30_000,
    protocolType: 'consumer',
    protocols,
  });
  expect(await broker.findings()).toMatchObject([
    { message: expect.stringContaining('is a share group'), fix: 'Give each app a group id of its own.' },
  ]);
  await member[Symbol.asyncDispose]();
  await broker.waitForGroup('workers', { until: 'empty', ...NOW });
});
