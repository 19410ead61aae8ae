import { expect, test } from 'vitest';
import { coordinatorPartitionFor } from '../../../src/coordinator/runtime/partition-for.ts';
import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { ListGroups } from '../../../src/protocol/messages/list-groups.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { Fixture, GROUP, isHeld } from './fixture.ts';

test.each([
  ['billing', 9],
  ['', 0],
  ['polygenelubricants', 0], // Its hash is the lowest int32.
  ['😀', 49], // Two UTF-16 code units.
])('the group "%s" belongs to partition %i of 50', (groupId, partition) => {
  expect(coordinatorPartitionFor(groupId, 50)).toBe(partition);
});

test.each([
  ['KAFKA_STORAGE_ERROR', 16],
  ['NOT_LEADER_OR_FOLLOWER', 16],
  ['NOT_ENOUGH_REPLICAS', 15],
  ['MESSAGE_TOO_LARGE', -1],
] as const)(
  'a commit that meets %s gives %i, and leaves no offset or group',
  async (errorName, errorCode) => {
    const f = new Fixture();
    f.partition.failWith = errorName;
    expect(await f.member().commit(1)).toBe(errorCode);
    expect([await f.status(), await f.offsets()]).toEqual(['Dead 0', {}]);
  },
);

test('a first join fails if the group cannot be stored, and leaves nothing behind', async () => {
  const f = new Fixture();
  f.partition.failWith = 'KAFKA_STORAGE_ERROR';
  expect((await f.member().join()).errorCode).toBe(16);
  expect([await f.status(), f.clock.pendingTimers]).toEqual(['Dead 0', 0]);
});

test('an assignment that cannot be stored reaches nobody, and the group rebalances', async () => {
  const f = new Fixture();
  const [a, b] = [f.member(), f.member()];
  await f.gather(a, b);
  f.partition.failWith = 'NOT_ENOUGH_REPLICAS';
  const replies = await Promise.all([b.sync(), a.sync([a, b])]);
  expect(replies.map(({ errorCode, assignment }) => [errorCode, assignment.length])).toEqual([
    [15, 0],
    [15, 0],
  ]);
  expect(await f.status()).toBe('PreparingRebalance 2');
});

test('a static member keeps its id if its successor’s cannot be stored', async () => {
  const f = new Fixture();
  const old = f.member({ groupInstanceId: 'a' });
  await f.settle(old);
  f.partition.failWith = 'KAFKA_STORAGE_ERROR';
  expect(await f.member({ groupInstanceId: 'a' }).join()).toMatchObject({ errorCode: 16, memberId: '' });
  expect(await old.heartbeat()).toBe(0);
});

test('a deletion that cannot be stored deletes nothing', async () => {
  const f = new Fixture();
  await f.member().commit(1);
  f.partition.failWith = 'KAFKA_STORAGE_ERROR';
  expect((await f.call(DeleteGroups, { groupsNames: [GROUP] })).results).toMatchObject([{ errorCode: 16 }]);
  expect([await f.status(), await f.offsets()]).toEqual(['Empty 0', { 'orders-0': 1n }]);
});

test('no reply tells of an assignment or an offset before it is committed', async () => {
  const f = new Fixture();
  const a = f.member();
  await f.gather(a);
  f.partition.holdCommits();
  const calls = [a.sync([a]), f.member({ groupId: 'other' }).commit(3), f.offsets('other')];
  expect(await Promise.all(calls.map(isHeld))).toEqual([true, true, true]);
  f.partition.releaseCommits();
  expect(await Promise.all(calls)).toMatchObject([{ errorCode: 0 }, 0, { 'orders-0': 3n }]);
});

test('an assignment that commits after a new rebalance has begun is not handed out', async () => {
  const f = new Fixture();
  const a = f.member();
  await f.gather(a);
  f.partition.holdCommits();
  const syncing = a.sync([a]);
  void f.member().join();
  f.partition.releaseCommits();
  expect([(await syncing).errorCode, await f.status()]).toEqual([27, 'PreparingRebalance 2']);
});

test('lost leadership answers held and later calls with 16', async () => {
  const f = new Fixture();
  const [a, b] = [f.member(), f.member()];
  await f.gather(a, b);
  f.partition.holdCommits();
  const other = { groupId: 'other' };
  const held = [b.sync(), f.member(other).join(), f.member({ groupId: 'third' }).commit(1)];
  f.groups.runtime.onResignation(0);
  f.partition.releaseCommits('NOT_LEADER_OR_FOLLOWER');
  expect(await Promise.all(held)).toMatchObject([{ errorCode: 16 }, { errorCode: 16 }, 16]);

  expect([await a.heartbeat(), await a.leave(), (await f.describe()).errorCode]).toEqual([16, 16, 16]);
  expect(await f.call(ListGroups, {})).toMatchObject({ errorCode: 0, groups: [] });
  const request = { groupId: GROUP, topics: [{ name: 'orders', partitionIndexes: [0] }] };
  expect(await f.call(OffsetFetch, request, { version: 2 })).toMatchObject({ errorCode: 16, topics: [] });
  expect((await f.call(OffsetFetch, request, { version: 1 })).topics[0]!.partitions).toMatchObject([
    { errorCode: 16, committedOffset: -1n },
  ]);
});

test('a new epoch on a partition that is led already keeps a rebalance going', async () => {
  const f = new Fixture();
  await f.gather(f.member());
  f.elect();
  expect(await f.status()).toBe('CompletingRebalance 1');
});

test('a deleted topic’s offsets go in batches that fit the log, and stay gone', async () => {
  const f = new Fixture();
  const wide = f.addTopic('wide', 100);
  for (let partition = 0; partition < 100; partition++) await f.member().commit(1, 'wide', partition);
  await f.member().commit(2);
  f.partition.log.config.maxMessageBytes = 500;
  f.deleteTopic(wide);
  f.restart();
  expect([await f.offsets(), f.warnings]).toEqual([{ 'orders-0': 2n }, []]);
});

test('forgetting a topic spares the offsets of a newer one of the same name', async () => {
  const f = new Fixture();
  const old = f.image.topic('orders')!;
  await f.member().commit(1, 'orders', 0);
  f.image.apply({ kind: 'RemoveTopicRecord', body: { topicId: old.id } });
  f.addTopic('orders', 2);
  await f.member().commit(2, 'orders', 1);
  f.groups.topicsChanged([old]);
  expect(await f.offsets()).toEqual({ 'orders-1': 2n });
});

test('forgetting a topic only warns when the log refuses', async () => {
  const f = new Fixture();
  await f.member().commit(1);
  f.partition.failWith = 'KAFKA_STORAGE_ERROR';
  f.deleteTopic(f.image.topic('orders')!);
  expect(f.warnings).toHaveLength(1);
});
