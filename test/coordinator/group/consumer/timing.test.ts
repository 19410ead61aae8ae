import { expect, test } from 'vitest';
import { ResourceType } from '../../../../src/metadata/image.ts';
import { Fixture, GROUP, REBALANCE_MS, TestPeer } from '../fixture.ts';
import { described, DEV, memberIds, settledPair, TestConsumer } from './consumers.ts';

const SESSION_MS = 45_000;

function setOwn(f: Fixture, name: string, value: string) {
  f.image.apply({
    kind: 'ConfigRecord',
    body: { resourceType: ResourceType.GROUP, resourceName: GROUP, name, value },
  });
}

test('under --strict a member whose connection has closed keeps its partitions for its whole session', async () => {
  const f = new Fixture();
  const [a, b] = await settledPair(f);
  a.peer.close();
  f.clock.advance(SESSION_MS - 1);
  expect(await b.beat()).toBe('3: orders-1');
  f.clock.advance(1);
  expect(await b.beat()).toBe('4: orders-0 orders-1');
});

test('after a restart a member has a whole session, and a whole rebalance timeout for what it owes', async () => {
  const f = new Fixture();
  const [a, b] = [new TestConsumer(f, 'a'), new TestConsumer(f, 'b')];
  await a.join();
  f.clock.advance(1000);
  await b.join();
  await a.beat();
  f.clock.advance(SESSION_MS - 1);
  f.restart();
  for (const waitMs of [SESSION_MS - 1, REBALANCE_MS - SESSION_MS]) {
    f.clock.advance(waitMs);
    expect([await a.beat({ topicPartitions: null }), await b.beat()]).toEqual(['2: orders-0', '3:']);
  }
  f.clock.advance(1);
  expect(await memberIds(f)).toEqual(['b']);
});

test('an eviction that cannot be written is tried again', async () => {
  const f = new Fixture();
  await new TestConsumer(f, 'a').join();
  f.partition.failWith = 'KAFKA_STORAGE_ERROR';
  f.clock.advance(SESSION_MS);
  expect([await memberIds(f), f.warnings.length]).toEqual([['a'], 1]);
  f.partition.failWith = undefined;
  f.clock.advance(1000);
  expect(await memberIds(f)).toEqual([]);
});

test('a group’s own settings count within the broker’s bounds', async () => {
  const f = new Fixture(DEV);
  setOwn(f, 'consumer.heartbeat.interval.ms', '99000');
  setOwn(f, 'consumer.session.timeout.ms', '50000');
  const a = new TestConsumer(f, 'a');
  await a.join();
  expect(a.intervalMs).toBe(15_000);
  f.clock.advance(49_999);
  expect(await memberIds(f)).toEqual(['a']);
  f.clock.advance(1);
  expect(await memberIds(f)).toEqual([]);
});

test.each([
  ['--strict', { strict: true }, 5000, '2:'],
  ['the dev profile', DEV, 100, '3:'],
  [
    'the dev profile with the settings given',
    {
      ...DEV,
      overrides: {
        'group.consumer.heartbeat.interval.ms': 5000,
        'group.consumer.assignment.interval.ms': 1000,
      },
    },
    5000,
    '2:',
  ],
])('the intervals of %s', async (_, input, intervalMs, secondJoin) => {
  const f = new Fixture(input);
  const a = new TestConsumer(f, 'a');
  await a.join();
  expect([a.intervalMs, await new TestConsumer(f, 'b').join()]).toEqual([intervalMs, secondJoin]);
});

test('in the dev profile, the partitions of a killed member go to the others after 2 s', async () => {
  const f = new Fixture(DEV);
  const [a, b] = await settledPair(f);
  a.peer.close();
  f.clock.advance(1999);
  expect(await b.beat()).toBe('3: orders-1');
  f.clock.advance(1);
  expect(await b.beat()).toBe('4: orders-0 orders-1');
});

test('in the dev profile, a member that reconnects, is static or is alone keeps its place', async () => {
  const f = new Fixture(DEV);
  const [a, b] = await settledPair(f, { instanceId: 'one' });
  b.peer.close();
  f.clock.advance(1999);
  b.peer = new TestPeer();
  expect(await b.beat()).toBe('3: orders-1');
  a.peer.close();
  f.clock.advance(10_000);
  b.peer.close();
  f.clock.advance(10_000);
  expect(await memberIds(f)).toEqual(['a', 'b']);
});

test.each([null, 'one'])(
  'in the dev profile, a restarted process with instance id %s has its partitions at once',
  async (instanceId) => {
    const f = new Fixture(DEV);
    const killed = new TestConsumer(f, 'killed', { instanceId });
    await killed.join();
    killed.peer.close();
    f.clock.advance(0);
    expect(await new TestConsumer(f, 'again', { instanceId }).join()).toMatch(/: orders-0 orders-1$/);
    expect(await memberIds(f)).toEqual(['again']);
  },
);

test('the protocol is refused when the setting or the feature turns it off', async () => {
  const f = new Fixture({ overrides: { 'group.coordinator.rebalance.protocols': 'classic' } });
  const a = new TestConsumer(f, 'a');
  expect([await a.join(), (await described(f)).errorCode]).toEqual(['error 35', 35]);
  f.restart({});
  f.image.apply({ kind: 'FeatureLevelRecord', body: { name: 'group.version', featureLevel: 0 } });
  expect(await a.join()).toBe('error 35');
});

test('an assignor may be named by Kafka’s class, and a plugin is left out with a warning', async () => {
  const assignors = 'com.example.Mine,org.apache.kafka.coordinator.group.assignor.RangeAssignor';
  const f = new Fixture({ overrides: { 'group.consumer.assignors': assignors } });
  await new TestConsumer(f, 'a').join();
  expect([(await described(f)).assignorName, f.warnings.length]).toEqual(['range', 1]);
});

test('in the dev profile, heartbeats slow down to 1 s while a group does not change, and speed up when it does', async () => {
  const f = new Fixture(DEV);
  const a = new TestConsumer(f, 'a');
  await a.join();
  const intervals = [];
  for (let count = 0; count < 10; count++) {
    intervals.push(a.intervalMs);
    f.clock.advance(a.intervalMs);
    await a.beat();
  }
  expect(intervals).toEqual([100, 100, 100, 150, 225, 337, 506, 759, 1000, 1000]);

  const b = new TestConsumer(f, 'b');
  await b.join();
  f.clock.advance(5000);
  await b.beat();
  expect(b.intervalMs, 'while it waits for its partition').toBe(100);
  await a.beat();
  expect(a.intervalMs).toBe(100);
});

test('in the dev profile, a member that has not called since a restart keeps its whole session', async () => {
  const f = new Fixture(DEV);
  const [, b] = await settledPair(f);
  f.restart();
  await b.beat();
  f.clock.advance(SESSION_MS - 1);
  expect([await b.beat(), f.warnings.length]).toEqual(['3: orders-1', 1]);
  f.clock.advance(1);
  expect(await b.beat()).toBe('4: orders-0 orders-1');
});
