import { expect, test } from 'vitest';
import { encode } from '../../../src/protocol/codec/codec.ts';
import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { GroupMetadataValue, LegacyOffsetCommitValue } from '../../../src/protocol/messages/group-records.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { buildBatch, type NewRecord } from '../../../src/protocol/records/builder.ts';
import { Fixture, GROUP, isHeld, SESSION_MS } from './fixture.ts';
import { GROUP_KEY, offsetKey, offsetValue, prefixed } from './stored.ts';

function loadedWith(...records: [NewRecord['key'], NewRecord['value']][]): Fixture {
  const f = new Fixture();
  const contents = records.map(([key, value]) => ({ key, value }));
  f.partition.append(buildBatch(contents, { timestamp: 0 }));
  f.restart();
  return f;
}

test('a stable group goes on after a restart, with its leader, assignments and offsets', async () => {
  const f = new Fixture();
  const [a, b] = [f.member(), f.member({ groupInstanceId: 'b' })];
  await f.settle(a, b);
  await b.commit(7);
  const before = await f.describe();
  f.restart();
  expect(await f.describe()).toEqual(before);
  expect(await f.offsets()).toEqual({ 'orders-0': 7n });
  expect(await a.heartbeat()).toBe(0);
  expect((await b.sync()).assignment.toString()).toBe('share 1');
  expect(await b.join()).toMatchObject({ generationId: 1, leader: a.memberId });
});

test('restored members get one whole session, however long the broker was down', async () => {
  const f = new Fixture();
  await f.settle(f.member());
  f.groups.close();
  f.clock.advance(10 * SESSION_MS);
  f.restart();
  f.clock.advance(SESSION_MS - 1);
  expect(await f.status()).toBe('Stable 1');
  f.clock.advance(1);
  f.restart();
  expect(await f.status()).toBe('Empty 0');
});

test('a restart in mid-rebalance returns to the last stored generation', async () => {
  const f = new Fixture();
  const [a, b] = [f.member(), f.member()];
  await f.settle(a);
  await Promise.all([b.join(), a.join()]);
  f.restart();
  expect([await a.heartbeat(), await b.heartbeat()]).toEqual([22, 25]);
  expect((await a.join()).generationId).toBe(2);
});

test('a replaced static member stays fenced after a restart', async () => {
  const f = new Fixture();
  const [old, current] = [f.member({ groupInstanceId: 'a' }), f.member({ groupInstanceId: 'a' })];
  await f.settle(old);
  await current.join();
  f.restart();
  expect([await old.heartbeat(), await current.heartbeat()]).toEqual([82, 0]);
});

test('a deleted group stays deleted, and one made again has none of its offsets', async () => {
  const f = new Fixture();
  await f.member().commit(1, 'orders', 0);
  await f.call(DeleteGroups, { groupsNames: [GROUP] });
  f.restart();
  expect(await f.status()).toBe('Dead 0');
  await f.member().commit(2, 'orders', 1);
  f.restart();
  expect([await f.status(), await f.offsets()]).toEqual(['Empty 0', { 'orders-1': 2n }]);
});

test('a group over a lowered group.max.size rebalances down to it', async () => {
  const f = new Fixture();
  const [a, b] = [f.member(), f.member()];
  await f.settle(a, b);
  f.restart({ strict: true, overrides: { 'group.max.size': 1 } });
  expect(await a.heartbeat()).toBe(27);
  const joining = a.join();
  expect((await b.join()).errorCode).toBe(81);
  expect((await joining).members).toHaveLength(1);
});

test('offsets are read at every version, and under the legacy key', async () => {
  const f = loadedWith(
    ...[1, 2, 3, 4].map((version): [Buffer, Buffer] => [
      offsetKey(version),
      offsetValue(version, version * 10),
    ]),
    [offsetKey(0, 0), prefixed(0, encode(LegacyOffsetCommitValue, 0, { offset: 5 }))],
    [offsetKey(9), offsetValue(4, 90)],
    [offsetKey(9, 0), null],
  );
  expect(Object.values(await f.offsets())).toEqual([5n, 10n, 20n, 30n, 40n]);
});

test.each([0, 1, 2, 3, 4])('a group is read at version %i', async (version) => {
  const member = {
    memberId: 'm',
    sessionTimeout: 20_000,
    rebalanceTimeout: 10_000,
    assignment: Buffer.of(1),
  };
  const value = {
    protocolType: 'consumer',
    generation: 4,
    protocol: 'range',
    leader: 'm',
    members: [member],
  };
  const f = loadedWith([GROUP_KEY, prefixed(version, encode(GroupMetadataValue, version, value))]);
  expect(await f.describe()).toMatchObject({
    groupState: 'Stable',
    members: [{ memberAssignment: Buffer.of(1) }],
  });

  const joining = f.member({ rebalanceTimeoutMs: 1 }).join();
  f.clock.advance((version === 0 ? 20_000 : 10_000) - 1);
  expect(await isHeld(joining)).toBe(true);
  f.clock.advance(1);
  expect((await joining).generationId).toBe(5);
});

test('unknown record types are skipped silently, and unreadable records with a warning', async () => {
  const f = loadedWith(
    [prefixed(99, Buffer.of(1, 2, 3)), Buffer.of(4)],
    [null, Buffer.of(1)],
    [offsetKey(0), offsetValue(4, 5)],
    [offsetKey(0), prefixed(99, Buffer.alloc(40))],
    [offsetKey(1), offsetValue(4, 6).subarray(0, 5)],
  );
  expect(await f.offsets()).toEqual({ 'orders-0': 5n });
  expect(f.warnings).toHaveLength(2);
});

test('offsets outlive a classic group that Kafka moved to another protocol', async () => {
  const f = loadedWith([offsetKey(0), offsetValue(4, 5)], [GROUP_KEY, null]);
  expect([await f.status(), await f.offsets()]).toEqual(['Empty 0', { 'orders-0': 5n }]);
});

test('a fetch by topic id does not see the offset of an earlier topic of that name', async () => {
  const f = new Fixture();
  await f.member().commit(5);
  f.image.apply({ kind: 'RemoveTopicRecord', body: { topicId: f.image.topic('orders')!.id } });
  const topics = [{ topicId: f.addTopic('orders', 1).id, partitionIndexes: [0] }];
  const { groups } = await f.call(OffsetFetch, { groups: [{ groupId: GROUP, topics }] });
  expect(groups[0]!.topics[0]!.partitions).toMatchObject([{ committedOffset: -1n, errorCode: 0 }]);
});
