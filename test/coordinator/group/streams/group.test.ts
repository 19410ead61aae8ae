import { expect, test } from 'vitest';
import { UNCHANGED } from '../../../../compat/scenarios/group/streams/threads.ts';
import { evictDisconnected } from '../../../../src/coordinator/group/evict.ts';
import { summarizeGroup } from '../../../../src/coordinator/group/summary.ts';
import { OffsetCommit } from '../../../../src/protocol/messages/offset-commit.ts';
import { StreamsGroupDescribe } from '../../../../src/protocol/messages/streams-group-describe.ts';
import { StreamsGroupHeartbeat } from '../../../../src/protocol/messages/streams-group-heartbeat.ts';
import { type Fixture, GROUP, TestPeer } from '../fixture.ts';
import { described, streamsFixture, TestThread } from './threads.ts';

const DEV = { strict: false };
const STRICT = { strict: true };
const memberIds = async (f: Fixture) => (await described(f)).members.map(({ memberId }) => memberId);

test('--strict keeps Kafka’s waits, and ends the initial delay without a heartbeat', async () => {
  const f = await streamsFixture(STRICT);
  const [a, b] = [new TestThread(f, 'a'), new TestThread(f, 'b')];
  expect([await a.join(), a.reply.heartbeatIntervalMs]).toEqual(['1:', 5000]);
  f.clock.advance(2999);
  expect([await a.beat(), summarizeGroup(f.groups.stateMachineFor(GROUP)!, GROUP)?.isInInitialDelay]).toEqual(
    ['1:', true],
  );
  f.clock.advance(1);
  expect((await described(f)).groupState).toBe('Reconciling');
  expect(await b.join()).toBe('2:');
  f.clock.advance(1000);
  expect([await b.beat(), await a.beat()]).toEqual(['3: x0', '3: x1']);
});

test('the dev profile assigns at once, unless a wait is set', async () => {
  const f = await streamsFixture(DEV);
  const a = new TestThread(f, 'a');
  expect([await a.join(), a.reply.heartbeatIntervalMs, await new TestThread(f, 'b').join()]).toEqual([
    '2: x0 x1',
    100,
    '3:',
  ]);
  const delayed = await streamsFixture({
    ...DEV,
    overrides: { 'group.streams.initial.rebalance.delay.ms': 3000 },
  });
  expect(await new TestThread(delayed, 'a').join()).toBe('1:');
});

test('the dev profile keeps Kafka’s interval while a source topic is missing, since Streams waits for only two', async () => {
  const a = new TestThread(await streamsFixture(DEV), 'a', {
    topology: { subtopologies: [{ sourceTopics: ['missing'] }] },
  });
  await a.join();
  expect([a.reply.status?.[0]?.statusCode, a.reply.heartbeatIntervalMs]).toEqual([1, 5000]);
});

test('a member without a connection is replaced by the next one in the dev profile, and can be evicted under --strict', async () => {
  const dev = await streamsFixture(DEV);
  const killed = new TestThread(dev, 'killed');
  await killed.join();
  killed.peer.close();
  dev.clock.advance(0);
  expect(await new TestThread(dev, 'next').join()).toBe('4: x0 x1');

  const f = await streamsFixture(STRICT);
  const [a, b] = [new TestThread(f, 'a'), new TestThread(f, 'b')];
  await a.join();
  a.peer.close();
  f.clock.advance(44_999);
  await b.join();
  expect(await memberIds(f)).toEqual(['a', 'b']);
  await f.groups.run(
    GROUP,
    (groups) => evictDisconnected(groups, GROUP),
    () => [],
  );
  expect(await memberIds(f)).toEqual(['b']);
});

test('a static member keeps its tasks when its twin is refused during a rebalance', async () => {
  const f = await streamsFixture(DEV);
  const a = new TestThread(f, 'a', { instanceId: 'one' });
  await a.join();
  await new TestThread(f, 'b').join();
  expect(await new TestThread(f, 'twin', { instanceId: 'one' }).join()).toBe('error 111');
  expect(await a.beat()).toBe('2: x0');
});

test.each(['a closed connection', 'a restart', 'a failed commit'])(
  'tasks whose response was lost to %s are sent again, once',
  async (loss) => {
    const f = await streamsFixture(DEV);
    const [a, b] = [new TestThread(f, 'a'), new TestThread(f, 'b')];
    await a.join();
    await b.join();
    await a.beat();
    await a.beat();
    if (loss === 'a failed commit') f.partition.holdCommits();
    const lost = f.call(
      StreamsGroupHeartbeat,
      { groupId: GROUP, memberId: 'b', memberEpoch: 3 },
      { peer: b.peer },
    );
    f.partition.releaseCommits('NOT_ENOUGH_REPLICAS');
    expect((await lost).activeTasks !== null).toBe(loss !== 'a failed commit');
    if (loss === 'a closed connection') b.peer = new TestPeer();
    if (loss === 'a restart') f.restart();
    expect(await b.beat(UNCHANGED)).toBe('3: x1');
    await b.beat(UNCHANGED);
    expect(b.reply.activeTasks).toBeNull();
  },
);

test('a summary lists the partitions of active tasks, and not those of standbys', async () => {
  const f = await streamsFixture({ ...DEV, overrides: { 'group.streams.num.standby.replicas': 1 } });
  await new TestThread(f, 'a').join();
  expect(await new TestThread(f, 'b').join()).toBe('3: (x0)');
  const { members } = summarizeGroup(f.groups.stateMachineFor(GROUP)!, GROUP)!;
  expect(members.map(({ partitions }) => partitions.map(({ topic, index }) => topic + index))).toEqual([
    ['orders0', 'orders1'],
    [],
  ]);
});

test('only the offsets of topics that the topology does not read expire, and an empty group goes with its last', async () => {
  const f = await streamsFixture({
    ...DEV,
    overrides: { 'offsets.retention.minutes': 1, 'offsets.retention.check.interval.ms': 1000 },
  });
  const a = new TestThread(f, 'a');
  await a.join();
  const topics = ['orders', 'orders-changelog'].map((name) => ({
    name,
    partitions: [{ committedOffset: 1 }],
  }));
  await f.call(
    OffsetCommit,
    { groupId: GROUP, memberId: 'a', generationIdOrMemberEpoch: 2, topics },
    { version: 9 },
  );
  for (const waitMs of [40_000, 40_000]) {
    f.clock.advance(waitMs);
    await a.beat();
  }
  expect(await f.offsets()).toEqual({ 'orders-0': 1n });
  f.clock.advance(46_000);
  f.restart();
  expect([await f.offsets(), (await described(f)).errorCode]).toEqual([{}, 69]);
});

test('a member’s reported offsets are limited, and a topology’s tasks too', async () => {
  const f = await streamsFixture(DEV);
  const taskOffsets = Array.from({ length: 10_002 }, (_, partition) => ({
    subtopologyId: partition ? 'x' : 'unknown',
    partition,
  }));
  await new TestThread(f, 'a').join({ taskOffsets });
  expect((await described(f)).members[0]?.taskOffsets).toHaveLength(10_000);

  f.addTopic('wide', 1000);
  const subtopologies = Array.from({ length: 101 }, (_, i) => ({
    subtopologyId: `${i}`,
    sourceTopics: ['wide'],
  }));
  const b = new TestThread(f, 'b');
  expect(await b.join({ groupId: 'large', topology: { subtopologies } })).toBe('error 130');
  expect(b.reply.errorMessage).toMatch(/101000 tasks/);
});

test.each(['the feature', 'the protocol'])(
  'with %s turned off, every request gets UNSUPPORTED_VERSION',
  async (what) => {
    const f = await streamsFixture(
      what === 'the protocol' ? { overrides: { 'group.coordinator.rebalance.protocols': 'classic' } } : DEV,
    );
    if (what === 'the feature')
      f.image.apply({ kind: 'FeatureLevelRecord', body: { name: 'streams.version', featureLevel: 0 } });
    expect(await new TestThread(f, 'a').join()).toBe('error 35');
    expect((await f.call(StreamsGroupDescribe, { groupIds: [GROUP] })).groups[0]?.errorCode).toBe(35);
  },
);
