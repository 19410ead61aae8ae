import { expect, test } from 'vitest';
import { encode } from '../../../src/protocol/codec/codec.ts';
import { ConsumerProtocolSubscription } from '../../../src/protocol/messages/consumer-protocol.ts';
import { GroupMetadataKey, GroupMetadataValue } from '../../../src/protocol/messages/group-records.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { buildBatch } from '../../../src/protocol/records/builder.ts';
import { Fixture, GROUP } from './fixture.ts';
import { GROUP_KEY, offsetKey, offsetValue, prefixed } from './stored.ts';

const RETENTION_MS = 60_000;
const CHECK_MS = 1000;
const INPUT = {
  strict: true,
  overrides: {
    'offsets.retention.minutes': 1,
    'offsets.retention.check.interval.ms': CHECK_MS,
    'group.initial.rebalance.delay.ms': 0,
  },
};
const PATIENT = { sessionTimeoutMs: 1_000_000, rebalanceTimeoutMs: 1_000_000 };

const subscription = (version: number, ...topics: string[]) =>
  prefixed(version, encode(ConsumerProtocolSubscription, Math.min(version, 3), { topics }));
const offering = (metadata: Buffer) => ({ ...PATIENT, protocols: [{ name: 'range', metadata }] });
const stateOf = async (f: Fixture) => [await f.status(), await f.offsets()];

function store(f: Fixture, key: Buffer, value: Buffer | null, options = {}) {
  f.partition.append(buildBatch([{ key, value }], { timestamp: 0, ...options }));
  f.restart(INPUT);
}

function commitFor(f: Fixture, retentionTimeMs: number, partitionIndex: number) {
  const topics = [{ name: 'orders', partitions: [{ partitionIndex, committedOffset: 9 }] }];
  return f.call(OffsetCommit, { groupId: GROUP, retentionTimeMs, topics }, { version: 4 });
}

test('offsets without members expire one by one, and the group goes with the last, for good', async () => {
  const f = new Fixture(INPUT);
  await f.member().commit(1, 'orders', 0);
  f.clock.advance(10_000);
  await f.member().commit(2, 'orders', 1);
  f.clock.advance(RETENTION_MS - 10_001);
  expect(await f.offsets()).toEqual({ 'orders-0': 1n, 'orders-1': 2n });
  f.clock.advance(1);
  expect(await stateOf(f)).toEqual(['Empty 0', { 'orders-1': 2n }]);
  f.clock.advance(10_000);
  expect([await stateOf(f), f.clock.pendingTimers]).toEqual([['Dead 0', {}], 0]);
  f.restart(INPUT);
  expect([await stateOf(f), f.clock.pendingTimers]).toEqual([['Dead 0', {}], 0]);
});

test('an emptied group’s offsets count from when it emptied, across a restart', async () => {
  const f = new Fixture(INPUT);
  const a = f.member(PATIENT);
  await f.settle(a);
  await a.commit(1);
  f.clock.advance(5 * RETENTION_MS);
  await a.leave();
  f.clock.advance(RETENTION_MS / 2);
  await f.member().commit(2, 'orders', 1);
  f.restart(INPUT);
  f.clock.advance(RETENTION_MS / 2 - 1);
  expect(await f.offsets()).toEqual({ 'orders-0': 1n, 'orders-1': 2n });
  f.clock.advance(1);
  expect(await stateOf(f)).toEqual(['Dead 0', {}]);
});

test('an emptied group whose record has no time counts from each commit', async () => {
  const f = new Fixture(INPUT);
  await f.member().commit(1);
  store(f, GROUP_KEY, prefixed(1, encode(GroupMetadataValue, 1, { protocolType: 'consumer' })));
  f.clock.advance(RETENTION_MS - 1);
  expect(await f.offsets()).toEqual({ 'orders-0': 1n });
  f.clock.advance(1);
  expect(await f.status()).toBe('Dead 0');
});

test('an empty group without offsets goes at the next check, unless a client is about to join', async () => {
  const f = new Fixture(INPUT);
  const a = f.member();
  expect((await a.join(9)).errorCode).toBe(79);
  f.clock.advance(CHECK_MS);
  await f.settle(a);
  await a.leave();
  expect(await f.status()).toBe('Empty 0');
  f.clock.advance(CHECK_MS);
  expect(await f.status()).toBe('Dead 0');
});

test('a commit’s own expiry time holds, whether sooner or later', async () => {
  const f = new Fixture(INPUT);
  await commitFor(f, 5000, 0);
  await commitFor(f, 3 * RETENTION_MS, 1);
  f.restart(INPUT);
  f.clock.advance(5000);
  expect(await f.offsets()).toEqual({ 'orders-1': 9n });
  f.clock.advance(3 * RETENTION_MS - 5001);
  expect(await f.offsets()).toEqual({ 'orders-1': 9n });
  f.clock.advance(1);
  expect(await f.offsets()).toEqual({});
});

test.each([
  ['only topics that nobody subscribes to', 'consumer', subscription(3, 'audit'), ['orders-0', 'audit-0']],
  ['the same with a future subscription', 'consumer', subscription(9, 'audit'), ['orders-0', 'audit-0']],
  ['nothing if a subscription is unreadable', 'consumer', Buffer.of(0), ['orders-0', 'audit-0', 'old-0']],
  ['nothing under another protocol type', 'connect', subscription(0), ['orders-0', 'audit-0', 'old-0']],
])('a stable group loses %s', async (_, protocolType, metadata, kept) => {
  const f = new Fixture(INPUT);
  const a = f.member({ protocolType, ...offering(subscription(0, 'orders')) });
  await f.settle(a, f.member({ protocolType, ...offering(metadata) }));
  for (const name of ['audit', 'old']) f.addTopic(name, 1);
  for (const name of ['orders', 'audit', 'old']) await a.commit(1, name);
  f.clock.advance(RETENTION_MS - CHECK_MS);
  expect(Object.keys(await f.offsets())).toHaveLength(3);
  f.clock.advance(2 * CHECK_MS);
  expect([await f.status(), Object.keys(await f.offsets())]).toEqual(['Stable 2', kept]);
});

test('nothing expires during a rebalance', async () => {
  const f = new Fixture(INPUT);
  await commitFor(f, 5000, 0);
  const a = f.member(offering(subscription(0)));
  await f.gather(a);
  f.clock.advance(2 * RETENTION_MS);
  expect(await stateOf(f)).toEqual(['CompletingRebalance 1', { 'orders-0': 9n }]);
  await a.sync([a]);
  f.clock.advance(CHECK_MS);
  expect(await stateOf(f)).toEqual(['Stable 1', {}]);
});

test('an open transaction keeps the offset that it would replace, and the group', async () => {
  const f = new Fixture(INPUT);
  await f.member().commit(1, 'orders', 0);
  await f.member().commit(2, 'orders', 1);
  store(f, offsetKey(0), offsetValue(4, 5), { producerId: 7n, isTransactional: true });
  f.clock.advance(RETENTION_MS);
  expect(await stateOf(f)).toEqual(['Empty 0', { 'orders-0': 1n }]);

  const onlyStaged = new Fixture(INPUT);
  store(onlyStaged, offsetKey(0), offsetValue(4, 5), { producerId: 7n, isTransactional: true });
  onlyStaged.clock.advance(RETENTION_MS);
  expect(await stateOf(onlyStaged)).toEqual(['Empty 0', {}]);
});

test('a group with a record of an unknown type stays until that is deleted', async () => {
  const f = new Fixture(INPUT);
  const key = prefixed(99, encode(GroupMetadataKey, 0, { group: GROUP }));
  await f.member().commit(1);
  f.image.apply({ kind: 'RemoveTopicRecord', body: { topicId: f.image.topic('orders')!.id } });
  store(f, key, Buffer.of(0, 0));
  f.clock.advance(2 * RETENTION_MS);
  expect(f.partition.stored).toHaveLength(2);
  store(f, key, null);
  f.clock.advance(CHECK_MS);
  expect(await stateOf(f)).toEqual(['Dead 0', {}]);
});

test('a group whose own record is unreadable keeps its offsets', async () => {
  const f = new Fixture(INPUT);
  await f.member().commit(1);
  store(f, GROUP_KEY, prefixed(99, Buffer.alloc(40)));
  f.clock.advance(2 * RETENTION_MS);
  expect(await f.offsets()).toEqual({ 'orders-0': 1n });
});

test('nothing of a borrowed directory expires, or is taken for lost', async () => {
  const f = new Fixture(INPUT);
  await f.member().commit(1);
  f.image.apply({ kind: 'RemoveTopicRecord', body: { topicId: f.image.topic('orders')!.id } });
  f.restart({ ...INPUT, from: ['borrowed'] });
  f.clock.advance(2 * RETENTION_MS);
  expect([f.partition.stored.length, f.clock.pendingTimers]).toEqual([1, 0]);
});

test('one check expires any number of offsets, in batches that fit the log', async () => {
  const f = new Fixture(INPUT);
  f.addTopic('wide', 40);
  for (const groupId of ['a', GROUP, 'z']) {
    for (let index = 0; index < 40; index++) await f.member({ groupId }).commit(1, 'wide', index);
  }
  f.partition.log.config.maxMessageBytes = 500;
  f.clock.advance(RETENTION_MS);
  expect([f.partition.log.endOffset, f.clock.pendingTimers, f.warnings]).toEqual([120 + 123, 0, []]);
});

test('an offset that is committed between two batches of a check survives it', async () => {
  const f = new Fixture(INPUT);
  f.addTopic('wide', 40);
  for (let index = 0; index < 40; index++) await f.member().commit(1, 'wide', index);
  f.partition.log.config.maxMessageBytes = 500;
  f.partition.holdCommits();
  f.clock.advance(RETENTION_MS);
  const committing = f.member().commit(2, 'wide', 39);
  f.partition.releaseCommits();
  f.clock.advance(0);
  expect([await committing, await f.offsets()]).toEqual([0, { 'wide-39': 2n }]);
});

test('a check that cannot write warns once, and the next one does the work', async () => {
  const f = new Fixture(INPUT);
  await f.member().commit(1);
  f.partition.failWith = 'KAFKA_STORAGE_ERROR';
  f.clock.advance(RETENTION_MS);
  expect([f.warnings.length, await f.offsets()]).toEqual([1, { 'orders-0': 1n }]);
  f.partition.failWith = undefined;
  f.clock.advance(CHECK_MS);
  expect(await f.status()).toBe('Dead 0');
});

test('a start drops the offsets whose topic id is gone, and keeps those that have no id', async () => {
  const f = new Fixture(INPUT);
  f.addTopic('audit', 1);
  await f.member().commit(1, 'audit');
  await f.member().commit(2, 'orders', 1);
  f.image.apply({ kind: 'RemoveTopicRecord', body: { topicId: f.image.topic('orders')!.id } });
  store(f, offsetKey(0), offsetValue(3, 5));
  f.addTopic('orders', 2);
  expect(await f.offsets()).toEqual({ 'audit-0': 1n, 'orders-0': 5n });
  expect(f.partition.stored).toHaveLength(4);
});
