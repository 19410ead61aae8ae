import { expect, test } from 'vitest';
import { systemError } from '../../../src/host/errors.ts';
import { ErrorCode } from '../../../src/protocol/errors.ts';
import { ListGroups } from '../../../src/protocol/messages/list-groups.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { TestConsumer } from './consumer/consumers.ts';
import { Fixture, GROUP } from './fixture.ts';

const DAY_MS = 24 * 3_600_000;
const COMMITS = 6;

/** The log begins with a consumer group's records, which ask for a timer, and needs several slices to load. */
async function withLongLog() {
  const f = new Fixture();
  const consumer = new TestConsumer(f, 'a');
  await consumer.join();
  await consumer.beat({ memberEpoch: -1 });
  const wide = f.addTopic('wide', 1000);
  for (let committedOffset = 1; committedOffset <= COMMITS; committedOffset++) {
    const partitions = wide.partitions.map((_, partitionIndex) => ({ partitionIndex, committedOffset }));
    await f.call(OffsetCommit, { groupId: GROUP, topics: [{ name: 'wide', partitions }] }, { version: 8 });
  }
  return { f, wide };
}

const fetchError = async (f: Fixture) =>
  (await f.call(OffsetFetch, { groupId: GROUP, topics: null }, { version: 7 })).errorCode;

test('a short log is loaded by the time the election returns', async () => {
  const f = new Fixture();
  await f.member().commit(5);
  f.beginRestart();
  expect(await f.offsets()).toEqual({ 'orders-0': 5n });
});

test('a long log loads in slices, and is neither served nor shown until the last one', async () => {
  const { f } = await withLongLog();
  f.beginRestart();
  let laterSlices = 0;
  for (; f.groups.runtime.isLoading; laterSlices++) {
    expect(await fetchError(f)).toBe(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
    expect((await f.call(ListGroups, {})).errorCode).toBe(ErrorCode.COORDINATOR_LOAD_IN_PROGRESS);
    expect([f.groups.stateMachineFor(GROUP), f.groups.groupIds()]).toEqual([undefined, []]);
    expect(f.clock.pendingTimers, "only the next slice's timer").toBe(1);
    f.clock.runNext();
  }
  expect(laterSlices).toBe(2);
  expect(Object.values(await f.offsets())).toEqual(Array(1000).fill(BigInt(COMMITS)));

  // The expiry timer that was asked for during the load runs now.
  f.clock.advance(8 * DAY_MS);
  expect(await f.offsets()).toEqual({});
});

test('during a load a heartbeat succeeds, a join is retried, and a sync is sent back to join', async () => {
  const { f } = await withLongLog();
  f.beginRestart();
  const member = f.member();
  expect([
    await member.heartbeat(),
    (await member.join()).errorCode,
    (await member.sync()).errorCode,
  ]).toEqual([ErrorCode.NONE, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, ErrorCode.REBALANCE_IN_PROGRESS]);
});

test('a marker for a loading partition gets an error that the transaction coordinator retries', async () => {
  const { f } = await withLongLog();
  f.beginRestart();
  const marker = { producerId: 1n, producerEpoch: 0, isCommit: true, coordinatorEpoch: 0 };
  expect(f.groups.endTransaction(0, marker)).toBe(ErrorCode.COORDINATOR_NOT_AVAILABLE);
});

test('resigning during a load leaves no timer, and the next election loads the whole log', async () => {
  const { f } = await withLongLog();
  f.beginRestart();
  f.clock.runNext();
  f.groups.runtime.onResignation(0);
  expect([f.clock.pendingTimers, await fetchError(f)]).toEqual([0, ErrorCode.NOT_COORDINATOR]);

  f.elect();
  f.clock.advance(0);
  expect((await f.offsets())['wide-999']).toBe(BigInt(COMMITS));
});

test('the offsets of a topic that is deleted during a load are deleted when it ends', async () => {
  const { f, wide } = await withLongLog();
  f.beginRestart();
  const { endOffset } = f.partition.log;
  f.deleteTopic(wide);
  expect(f.partition.log.endOffset).toBe(endOffset);
  f.clock.advance(0);
  expect(f.partition.log.endOffset).toBe(endOffset + 1000);
});

test('a read that fails in a later slice unloads the partition and is reported', async () => {
  const { f } = await withLongLog();
  f.beginRestart();
  f.partition.log.batches = () => {
    throw systemError('EIO', 'read', 'a segment');
  };
  expect(() => f.clock.runNext()).toThrow('EIO');
  expect([f.clock.pendingTimers, await fetchError(f)]).toEqual([0, ErrorCode.NOT_COORDINATOR]);
});

test('a coordinator whose load fails halfway writes nothing from the part that it read', async () => {
  const f = new Fixture();
  const commit = (committedOffset) =>
    f.call(
      OffsetCommit,
      { groupId: GROUP, topics: [{ name: 'orders', partitions: [{ committedOffset }] }] },
      { version: 8 },
    );
  const consumer = new TestConsumer(f, 'a');
  await consumer.join();
  await consumer.beat({ memberEpoch: -1 });
  await commit(1);
  f.clock.advance(6 * DAY_MS);
  await commit(42);

  const { log, stored } = f.partition;
  log.batches = function* () {
    yield* stored.slice(0, -1);
    throw systemError('EIO', 'read', 'a segment');
  };
  expect(() => f.restart()).toThrow('EIO');
  log.batches = () => stored;
  f.restart();
  // The first commit is past its retention now, and the second is not.
  f.clock.advance(2 * DAY_MS);
  f.restart();

  expect(await f.offsets()).toEqual({ 'orders-0': 42n });
});
