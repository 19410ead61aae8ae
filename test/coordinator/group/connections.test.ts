import { describe, expect, test } from 'vitest';
import { JoinGroup } from '../../../src/protocol/messages/join-group.ts';
import { Fixture, GROUP, isHeld, SESSION_MS, TestPeer } from './fixture.ts';

function kill(f: Fixture, peer: TestPeer) {
  peer.close();
  f.clock.advance(0);
}

describe('in the dev profile', () => {
  const dev = () => new Fixture({ strict: false });

  test('a killed member stays while nobody waits for it, and its successor joins at once', async () => {
    const f = dev();
    const a = f.member();
    await f.settle(a);
    kill(f, a.peer);
    expect(await f.status()).toBe('Stable 1');
    const { generationId, members } = await f.member().join();
    expect([generationId, members.length]).toEqual([2, 1]);
  });

  test('a rebalance ends when the member that it waits for is killed', async () => {
    const f = dev();
    const a = f.member();
    await f.settle(a);
    const joining = f.member().join();
    expect(await isHeld(joining)).toBe(true);
    kill(f, a.peer);
    expect((await joining).members).toHaveLength(1);
  });

  test.each([
    ['heartbeat', (member) => member.heartbeat()],
    ['sync', async (member) => (await member.sync()).errorCode],
  ])(
    'a member whose %s calls it back may close its connection, and has 2 s to join on another',
    async (_, call) => {
      for (const isBack of [true, false]) {
        const f = dev();
        const a = f.member();
        await f.settle(a);
        const joining = f.member().join();
        expect(await call(a)).toBe(27);
        kill(f, a.peer);
        f.clock.advance(1999);
        expect(await isHeld(joining)).toBe(true);
        a.peer = new TestPeer();
        if (isBack) expect((await a.join()).members).toHaveLength(2);
        f.clock.advance(1);
        expect((await joining).leader === a.memberId).toBe(isBack);
      }
    },
  );

  test('a member killed while its join is held is left out of the next generation', async () => {
    const f = dev();
    const [a, b] = [f.member(), f.member()];
    await f.settle(a);
    void b.join();
    kill(f, b.peer);
    expect((await a.join()).members).toHaveLength(1);
  });

  test('a leader killed before its sync sends the others back to join', async () => {
    const f = dev();
    const [a, b] = [f.member(), f.member()];
    await f.gather(a, b);
    const syncing = b.sync();
    kill(f, a.peer);
    expect((await syncing).errorCode).toBe(27);
    expect((await b.join()).leader).toBe(b.memberId);
  });

  test('a follower killed before its sync does not keep its share', async () => {
    const f = dev();
    const [a, b] = [f.member(), f.member()];
    await f.gather(a, b);
    await a.sync([a, b]);
    kill(f, b.peer);
    expect(await f.status()).toBe('PreparingRebalance 1');
  });

  test.each(['before', 'during'])('a pending id killed %s a rebalance does not hold it up', async (when) => {
    const f = dev();
    const [a, b] = [f.member(), f.member()];
    await f.settle(a);
    await b.join(9);
    if (when === 'before') kill(f, b.peer);
    const joining = a.join();
    if (when === 'during') kill(f, b.peer);
    expect((await joining).generationId).toBe(2);
  });

  test.each(['heartbeat', 'commit', 'sync'] as const)(
    'a %s on another connection keeps a member',
    async (call) => {
      const f = dev();
      const a = f.member();
      await f.settle(a);
      const first = a.peer;
      a.peer = new TestPeer();
      await (call === 'commit' ? a.commit(1) : a[call]());
      kill(f, first);
      const joining = f.member().join();
      expect(await isHeld(joining)).toBe(true);
      kill(f, a.peer);
      expect(await isHeld(joining)).toBe(false);
    },
  );

  test('a member that has reconnected is waited for again', async () => {
    const f = dev();
    const a = f.member();
    await f.settle(a);
    kill(f, a.peer);
    a.peer = new TestPeer();
    await a.heartbeat();
    void f.member().join();
    expect(await a.heartbeat()).toBe(27);
  });

  test('a killed static member keeps its place', async () => {
    const f = dev();
    const a = f.member({ groupInstanceId: 'a' });
    await f.settle(a);
    kill(f, a.peer);
    void f.member().join();
    f.clock.advance(SESSION_MS - 1);
    expect(await f.status()).toBe('PreparingRebalance 2');
  });

  test('after a restart of the broker, a member has its whole session to call again', async () => {
    const f = dev();
    const [alive, dead] = [f.member(), f.member()];
    await f.settle(alive, dead);
    f.restart();
    const joining = f.member().join();
    f.clock.advance(SESSION_MS - 1);
    expect(await f.status()).toBe('PreparingRebalance 3');
    expect(f.warnings).toEqual([expect.stringContaining('evict'), expect.stringContaining('evict')]);
    expect(await alive.heartbeat()).toBe(27);
    f.clock.advance(1);
    expect((await alive.join()).members).toHaveLength(2);
    expect((await joining).errorCode).toBe(0);
  });

  test('a member that is silent after a restart keeps a group that nobody disturbs', async () => {
    const f = dev();
    const a = f.member();
    await f.settle(a);
    f.restart();
    f.clock.advance(SESSION_MS - 1);
    expect(await a.heartbeat()).toBe(0);
  });

  test('a connection is watched once per member, and let go when the member leaves', async () => {
    const f = dev();
    const a = f.member();
    await f.settle(a);
    await a.heartbeat();
    expect(a.peer.listeners.size).toBe(1);
    await a.leave();
    expect(a.peer.listeners.size).toBe(0);
  });
});

test('when strict, a killed member holds up a rebalance until its session ends', async () => {
  const f = new Fixture();
  const a = f.member();
  await f.settle(a);
  expect(a.peer.listeners.size).toBe(0);
  kill(f, a.peer);
  const joining = f.member().join();
  f.clock.advance(SESSION_MS - 1);
  expect(await isHeld(joining)).toBe(true);
  f.clock.advance(1);
  expect((await joining).members).toHaveLength(1);
});

test('a held call ends with its connection, and the group still counts the join', async () => {
  const f = new Fixture();
  const [a, b] = [f.member(), f.member()];
  await f.settle(a);
  const joining = b.join();
  kill(f, b.peer);
  expect(await isHeld(joining)).toBe(false);
  expect((await a.join()).members).toHaveLength(2);
});

test('a held call is answered when its member repeats it on another connection, or leaves', async () => {
  const f = new Fixture();
  const [a, b] = [f.member(), f.member()];
  await f.gather(a, b);
  const first = b.sync();
  b.peer = new TestPeer();
  const second = b.sync();
  expect((await first).errorCode).toBe(27);
  await b.leave();
  expect((await second).errorCode).toBe(25);
});

test.each([
  ['::ffff:127.0.0.1', '/127.0.0.1'],
  ['::1', '/0:0:0:0:0:0:0:1'],
  ['2001:db8::', '/2001:db8:0:0:0:0:0:0'],
])('a client at %s is described as %s', async (remoteAddress, clientHost) => {
  const f = new Fixture();
  const a = f.member();
  a.peer.remoteAddress = remoteAddress;
  await f.gather(a);
  expect((await f.describe()).members).toMatchObject([{ clientHost }]);
});

test('a client id too long to make a member id from is refused, and the group goes on', async () => {
  const f = new Fixture();
  const a = f.member();
  await f.settle(a);
  const request = {
    groupId: GROUP,
    sessionTimeoutMs: SESSION_MS,
    protocolType: 'consumer',
    protocols: [{ name: 'range' }],
  };
  const reply = await f.call(JoinGroup, request, { version: 3, clientId: 'x'.repeat(32_760) });
  expect([reply.errorCode, await a.heartbeat()]).toEqual([-1, 0]);
});
