import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { FOREVER_MS } from '../support/requests.ts';
import { awaitGroup, describe, gather, Member, pair, settle } from './members.ts';

const WAITS = { slow: 'It waits for a timeout.' };
/**
 * These timeouts are longer than a scenario may take. So if a scenario ends at all, its short timeout ended it, however
 * slow the machine is.
 */
const LONG = { sessionTimeoutMs: FOREVER_MS, rebalanceTimeoutMs: FOREVER_MS };
const SHORT_SESSION = { ...LONG, sessionTimeoutMs: 6000 };
const SHORT_REBALANCE = { ...LONG, rebalanceTimeoutMs: 4000 };

/** `sinceMs` is from before the call that set the timer, so a slow machine only makes the wait longer. */
function assertWaited(sinceMs: number, timeoutMs: number): void {
  const waitedMs = performance.now() - sinceMs;
  assert.ok(waitedMs > timeoutMs - 50, `It took only ${waitedMs} ms`);
}

export default [
  scenario(
    'a member that only heartbeats is dropped at the rebalance timeout',
    async (t) => {
      const [a, b] = pair(t, SHORT_REBALANCE, SHORT_REBALANCE);
      await settle(t, a);
      const startMs = performance.now();
      const joining = b.join();
      assert.equal(await a.heartbeatWhile(0), 27);
      assert.equal(await a.heartbeatWhile(27), 25);
      const { leader, members } = await joining;
      assert.deepEqual([leader, members.length], [b.memberId, 1]);
      assertWaited(startMs, 4000);
    },
    WAITS,
  ),

  scenario(
    'at v0 the session timeout is the rebalance timeout too',
    async (t) => {
      const [a, b] = pair(t, SHORT_SESSION, SHORT_SESSION);
      await a.join({}, 0);
      await a.sync([a]);
      const startMs = performance.now();
      const joining = b.join({}, 0);
      assert.equal(await a.heartbeatWhile(0), 27);
      assert.equal(await a.heartbeatWhile(27), 25);
      assert.equal((await joining).generationId, 2);
      assertWaited(startMs, 6000);
    },
    WAITS,
  ),

  scenario(
    'a silent member is dropped when its session ends, and one that heartbeats stays',
    async (t) => {
      const [a, b] = pair(t, SHORT_SESSION, SHORT_SESSION);
      await settle(t, a, b);
      const startMs = performance.now();
      await b.heartbeat();
      assert.equal(await a.heartbeatWhile(0), 27);
      assertWaited(startMs, 6000);
      assert.equal(await b.heartbeat(), 25);
      assert.equal((await a.join()).members.length, 1);
    },
    WAITS,
  ),

  scenario(
    'a member that never syncs is dropped at the rebalance timeout, leader or not',
    async (t) => {
      const [a, b] = pair(t, SHORT_REBALANCE, SHORT_REBALANCE, '1');
      const [c, d] = pair(t, SHORT_REBALANCE, SHORT_REBALANCE, '2');
      await Promise.all([gather(t, a, b), gather(t, c, d)]);
      assert.equal((await c.sync([c, d])).errorCode, 0);
      assert.equal((await b.sync()).errorCode, 27);
      assert.equal(await a.heartbeat(), 25);
      assert.equal(await d.heartbeatWhile(0), 25);
      assert.equal(await c.heartbeat(), 27);
    },
    WAITS,
  ),

  scenario(
    'a pending id holds up a rebalance until its session ends',
    async (t) => {
      const [a, b] = pair(t, LONG, SHORT_SESSION);
      await settle(t, a);
      const startMs = performance.now();
      await b.tryJoin();
      assert.equal((await a.join()).members.length, 1);
      assertWaited(startMs, 6000);
      assert.equal((await b.tryJoin()).errorCode, 25);
    },
    WAITS,
  ),

  scenario(
    'a static member that misses a rebalance keeps its place, but not the lead',
    async (t) => {
      const [a, b] = pair(t, { ...SHORT_REBALANCE, groupInstanceId: 'a' }, SHORT_REBALANCE);
      await settle(t, a);
      a.connection.close();
      const { generationId, leader, members } = await b.join();
      assert.deepEqual([generationId, leader, members.length], [2, b.memberId, 2]);
    },
    WAITS,
  ),

  scenario(
    'a static member that returns has its new session timeout from its first heartbeat',
    async (t) => {
      const [a] = pair(t, { ...LONG, groupInstanceId: 'a' });
      await settle(t, a);
      const again = new Member(t, a.groupId, 'a again', { ...SHORT_SESSION, groupInstanceId: 'a' });
      await again.join();
      const startMs = performance.now();
      assert.equal(await again.heartbeat(), 0);
      await awaitGroup(t, a.groupId, 'Empty', 0);
      assertWaited(startMs, 6000);
    },
    WAITS,
  ),

  scenario(
    'a static member that returns has its old session timeout until it heartbeats',
    async (t) => {
      const [a] = pair(t, { ...SHORT_SESSION, groupInstanceId: 'a' });
      await settle(t, a);
      const startMs = performance.now();
      await new Member(t, a.groupId, 'a again', { ...LONG, groupInstanceId: 'a' }).join();
      await awaitGroup(t, a.groupId, 'Empty', 0);
      assertWaited(startMs, 6000);
    },
    WAITS,
  ),

  scenario(
    'a first rebalance waits 3 s, and 3 s more after another member has come',
    async (t) => {
      const [a, b] = pair(t);
      const startMs = performance.now();
      const joining = a.join();
      await awaitGroup(t, a.groupId, 'PreparingRebalance', 1);
      assert.equal((await b.join()).generationId, 1);
      assert.equal((await joining).members.length, 2);
      assertWaited(startMs, 6000);
    },
    { ...WAITS, strictOnly: 'The dev profile has no initial delay.' },
  ),

  scenario(
    'a member whose connection has closed holds up a rebalance until its session ends',
    async (t) => {
      const [a, b] = pair(t, SHORT_SESSION, LONG);
      await settle(t, a);
      const startMs = performance.now();
      await a.heartbeat();
      a.connection.close();
      assert.equal((await b.join()).members.length, 1);
      assertWaited(startMs, 6000);
      assert.equal((await describe(t, a.groupId)).groupState, 'CompletingRebalance');
    },
    WAITS,
  ),
];
