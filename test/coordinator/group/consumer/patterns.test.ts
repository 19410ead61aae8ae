import { expect, test, vi } from 'vitest';
import { Fixture } from '../fixture.ts';
import { described, DEV, TestConsumer } from './consumers.ts';

const by = (subscribedTopicRegex: string) => ({ subscribedTopicNames: null, subscribedTopicRegex });

async function afterScan(f: Fixture, member: TestConsumer) {
  await member.beat();
  f.clock.advance(0);
  return member.beat();
}

test.each([
  ['under --strict 10 s after the last scan', { strict: true }, 10_001],
  ['in the dev profile at once', DEV, 0],
])('a new topic is matched %s', async (_, input, waitMs) => {
  const f = new Fixture(input);
  const a = new TestConsumer(f, 'a', by('new.*'));
  f.addTopic('new-1', 1);
  await a.join();
  expect(await afterScan(f, a)).toBe('2: new-1-0');
  f.addTopic('new-2', 1);
  if (waitMs > 0) {
    f.clock.advance(waitMs - 1);
    expect(await afterScan(f, a)).toBe('2: new-1-0');
    f.clock.advance(1);
  }
  expect(await afterScan(f, a)).toBe('3: new-1-0 new-2-0');
  const written = f.partition.stored.length;
  await afterScan(f, a);
  expect(f.partition.stored).toHaveLength(written);
});

test('a large pattern is matched a few names at a time, and a usual one in a single turn', async () => {
  const turnsFor = async (pattern: string) => {
    const f = new Fixture(DEV);
    for (let i = 0; i < 200; i++) f.addTopic(`${i}`.padEnd(200, 'x'), 1);
    const a = new TestConsumer(f, 'a', by(pattern));
    await a.join();
    const after = vi.spyOn(f.clock, 'after');
    f.clock.advance(0);
    expect(await a.beat()).toMatch(/^2: 199x+-0$/);
    return after.mock.calls.filter(([delayMs]) => delayMs === 0).length;
  };
  expect(await turnsFor('199x+')).toBe(1);
  expect(await turnsFor('199x+|a{1000}|b{1000}')).toBeGreaterThanOrEqual(100);
});

test('a pattern that would cost too much is refused, and makes no group', async () => {
  const f = new Fixture();
  expect(await new TestConsumer(f, 'a', by('.{1000}'.repeat(100))).join()).toBe('error 128');
  expect([(await described(f)).errorCode, f.partition.stored]).toEqual([69, []]);
});

test('a scan whose pattern has been given up stores nothing', async () => {
  const f = new Fixture(DEV);
  const a = new TestConsumer(f, 'a', by('orders'));
  await a.join();
  await a.beat({ memberEpoch: -1 });
  const written = f.partition.stored.length;
  f.clock.advance(0);
  expect(f.partition.stored).toHaveLength(written);
});

test('matches that do not fit the log cost a warning, and are looked for again only after 10 s', async () => {
  const f = new Fixture(DEV);
  const a = new TestConsumer(f, 'a', by('orders'));
  await a.join();
  f.partition.log.config.maxMessageBytes = 10;
  await afterScan(f, a);
  expect([await afterScan(f, a), f.warnings.length]).toEqual(['1:', 1]);
  f.partition.log.config.maxMessageBytes = 10_000;
  f.clock.advance(10_001);
  expect(await afterScan(f, a)).toBe('2: orders-0 orders-1');
});
