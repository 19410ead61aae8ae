import { expect, test } from 'vitest';
import { Fixture, isHeld, REBALANCE_MS, SESSION_MS } from './fixture.ts';

test('a first rebalance waits another delay while members keep coming, up to the rebalance timeout', async () => {
  const f = new Fixture();
  const first = f.member({ rebalanceTimeoutMs: 7000 }).join();
  for (const stepMs of [3000, 3000, 999]) {
    void f.member().join();
    f.clock.advance(stepMs);
  }
  expect(await isHeld(first)).toBe(true);
  f.clock.advance(1);
  expect((await first).members).toHaveLength(4);
});

test('a session ends exactly its timeout after the last heartbeat or commit', async () => {
  const f = new Fixture();
  const a = f.member();
  await f.settle(a);
  f.clock.advance(SESSION_MS - 1);
  expect(await a.heartbeat()).toBe(0);
  f.clock.advance(SESSION_MS - 1);
  expect(await a.commit(1)).toBe(0);
  f.clock.advance(SESSION_MS - 1);
  expect(await f.status()).toBe('Stable 1');
  f.clock.advance(1);
  expect(await f.status()).toBe('Empty 0');
});

test('a heartbeat sets no timer and writes nothing', async () => {
  const f = new Fixture();
  const a = f.member();
  await f.settle(a);
  const batchCount = f.partition.stored.length;
  f.clock.advance(1000);
  f.clock.after = () => expect.unreachable('a timer was set');
  expect(await a.heartbeat()).toBe(0);
  expect(f.partition.stored).toHaveLength(batchCount);
});

test('a member whose join is held outlives its session, and one that only heartbeats is dropped', async () => {
  const f = new Fixture();
  const [a, b] = [f.member(), f.member()];
  await f.settle(a, b);
  const joining = a.join();
  for (let waitedMs = 0; waitedMs < REBALANCE_MS; waitedMs += 10_000) {
    expect(await b.heartbeat()).toBe(27);
    f.clock.advance(10_000);
  }
  expect(await joining).toMatchObject({ generationId: 2, members: [{ memberId: a.memberId }] });
  expect(await b.heartbeat()).toBe(25);
});

test('a follower’s held sync outlives its session, which starts again with the answer', async () => {
  const f = new Fixture();
  const [a, b] = [f.member({ sessionTimeoutMs: 600_000 }), f.member()];
  await f.gather(a, b);
  const syncing = b.sync();
  f.clock.advance(SESSION_MS + 1);
  await a.sync([a, b]);
  expect((await syncing).assignment.toString()).toBe('share 1');
  f.clock.advance(SESSION_MS);
  expect(await f.status()).toBe('PreparingRebalance 1');
});

test('a first join is held for five minutes at most', async () => {
  const f = new Fixture();
  await f.settle(f.member({ sessionTimeoutMs: 900_000, rebalanceTimeoutMs: 900_000 }));
  const joining = f.member().join();
  f.clock.advance(299_999);
  expect(await isHeld(joining)).toBe(true);
  f.clock.advance(1);
  expect((await joining).errorCode).toBe(25);
});

test('a group of absent static members waits for their sessions, even with a rebalance timeout of 0', async () => {
  const f = new Fixture();
  const [a, b] = [f.member({ groupInstanceId: 'a', rebalanceTimeoutMs: 0 }), f.member()];
  await f.settle(b, a);
  await b.leave();
  f.clock.advance(SESSION_MS - 1);
  expect(await f.status()).toBe('PreparingRebalance 1');
  f.clock.advance(1);
  expect(await f.status()).toBe('Empty 0');
});

test('a pending id that is never used lapses without disturbing the group', async () => {
  const f = new Fixture();
  const [a, b] = [f.member(), f.member({ sessionTimeoutMs: 6000 })];
  await f.settle(a);
  expect((await b.join(9)).errorCode).toBe(79);
  f.clock.advance(6000);
  expect((await b.join(9)).errorCode).toBe(25);
  expect(await a.heartbeat()).toBe(0);
});
