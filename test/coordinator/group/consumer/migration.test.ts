import { expect, test } from 'vitest';
import { encode } from '../../../../src/protocol/codec/codec.ts';
import { ConsumerGroupMetadataKey } from '../../../../src/protocol/messages/consumer-group-records.ts';
import { ConsumerProtocolSubscription } from '../../../../src/protocol/messages/consumer-protocol.ts';
import { buildBatch } from '../../../../src/protocol/records/builder.ts';
import { Fixture, GROUP } from '../fixture.ts';
import { prefixed } from '../stored.ts';
import { described, memberIds, TestConsumer } from './consumers.ts';

const metadata = prefixed(0, encode(ConsumerProtocolSubscription, 0, { topics: ['orders'] }));
const classicIn = (f: Fixture) => f.member({ protocols: [{ name: 'range', metadata }] });

async function classicGroup(policy = 'bidirectional') {
  const f = new Fixture({ strict: true, overrides: { 'group.consumer.migration.policy': policy } });
  const old = classicIn(f);
  await f.gather(old);
  await old.sync();
  return { f, old, fresh: new TestConsumer(f, 'fresh') };
}

test('a group is in its new form after a restart, in both directions', async () => {
  const { f, old, fresh } = await classicGroup();
  await old.commit(5);
  await fresh.join();
  f.restart();
  expect([await memberIds(f), await f.status()]).toEqual([[old.memberId, 'fresh'], 'Dead 0']);
  await fresh.beat({ memberEpoch: -1 });
  f.restart();
  expect([(await described(f)).errorCode, await f.status()]).toEqual([69, 'Stable 1']);
  expect(await f.offsets()).toEqual({ 'orders-0': 5n });
});

test('a change of protocol that cannot be written leaves the group as it was', async () => {
  const { f, old, fresh } = await classicGroup();
  const failing = async (call: () => Promise<unknown>) => {
    f.partition.failWith = 'KAFKA_STORAGE_ERROR';
    const result = await call();
    f.partition.failWith = undefined;
    return result;
  };
  expect([await failing(() => fresh.join()), await old.heartbeat()]).toEqual(['error 16', 0]);
  await fresh.join();
  expect(await failing(() => fresh.beat({ memberEpoch: -1 }))).toBe('error 16');
  expect(await memberIds(f)).toHaveLength(2);
  await old.leave();
  await fresh.beat({ memberEpoch: -1 });
  expect(await failing(() => classicIn(f).join())).toMatchObject({ errorCode: 16 });
  expect((await described(f)).groupState).toBe('Empty');
});

test('the policy can allow one direction only', async () => {
  expect(await (await classicGroup('downgrade')).fresh.join()).toBe('error 69');
  const { f, old, fresh } = await classicGroup('upgrade');
  await fresh.join();
  await fresh.beat({ memberEpoch: -1 });
  expect(await memberIds(f)).toEqual([old.memberId]);
});

test('a group becomes classic when the session of its last other member ends', async () => {
  const { f, old, fresh } = await classicGroup();
  await fresh.join();
  f.clock.advance(25_000);
  await old.heartbeat();
  f.clock.advance(20_000);
  expect(await f.status()).toBe('PreparingRebalance 1');
});

test('a group that is still gathering its first members can change protocol', async () => {
  const f = new Fixture();
  const joining = classicIn(f).join();
  expect(await new TestConsumer(f, 'fresh').join()).toMatch(/^1: orders-\d$/);
  expect((await joining).errorCode).toBe(27);
});

test('the id of a group of an unknown type is not taken for a consumer group', async () => {
  const f = new Fixture();
  const key = prefixed(99, encode(ConsumerGroupMetadataKey, 0, { groupId: GROUP }));
  f.partition.append(buildBatch([{ key, value: Buffer.of(0, 0) }], { timestamp: 0 }));
  f.restart();
  expect(await new TestConsumer(f, 'a').join()).toBe('error 69');
});
