import { JoinGroup } from '../../../src/protocol/messages/join-group.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { awaitGroup, describe, gather, Member, offer, pair, settle } from './members.ts';
import { FOUNDER, GROUP_SETTINGS } from './settings.ts';

export default [
  scenario('every version makes a lone member the leader, from v4 after giving it an id', async (t) => {
    const joinAt = async (version: number): Promise<void> => {
      const member = new Member(t, t.name(`v${version}`), `v${version}`);
      if (version >= 4) {
        const { errorCode, generationId, protocolName } = await member.tryJoin({}, version);
        assert.deepEqual([errorCode, generationId, protocolName], [79, -1, version >= 7 ? null : '']);
      }
      const reply = await member.tryJoin({}, version);
      assert.deepEqual([reply.errorCode, reply.generationId, reply.protocolName], [0, 1, 'range']);
      assert.equal(reply.protocolType, version >= 7 ? 'test' : null);
      t.pinForm(reply.memberId, /^compat-[\da-f-]{36}$/);
      assert.equal(reply.leader, reply.memberId);
      const metadata = Buffer.from(`v${version} for range`);
      assert.deepEqual(reply.members, [{ memberId: reply.memberId, groupInstanceId: null, metadata }]);
    };
    await t.allVersions(JoinGroup, joinAt);
  }),

  scenario('a join is held until all have joined again, and only the leader gets the members', async (t) => {
    const [a, b] = pair(t);
    await settle(t, a);
    let isHeld = true;
    const joining = b.join().finally(() => (isHeld = false));
    assert.equal(await a.heartbeatWhile(0), 27);
    assert.equal((await describe(t, a.groupId)).members.length, 2);
    assert.ok(isHeld);
    const [leader, follower] = await Promise.all([a.join(), joining]);
    assert.deepEqual([leader.generationId, leader.leader, leader.members.length], [2, a.memberId, 2]);
    assert.deepEqual([follower.generationId, follower.leader, follower.members], [2, a.memberId, []]);
  }),

  scenario('a refused join gives 23, 26, 25 or 24, and starts no rebalance', async (t) => {
    const [a, b] = pair(t);
    await settle(t, a);
    const refusals = [
      [{ protocols: offer('b', 'sticky') }, 23],
      [{ protocols: [] }, 23],
      [{ protocolType: 'connect' }, 23],
      [{ protocolType: '' }, 23],
      [{ memberId: a.memberId, protocols: offer('a', 'sticky') }, 23],
      [{ memberId: 'stranger', protocolType: 'connect' }, 23],
      [{ sessionTimeoutMs: 5999 }, 26],
      [{ sessionTimeoutMs: 1_800_001, memberId: 'stranger' }, 26],
      [{ memberId: 'stranger' }, 25],
      [{ groupId: '', memberId: 'stranger', sessionTimeoutMs: 0 }, 24],
    ] as const;
    for (const version of [0, 6, 9]) {
      for (const [fields, errorCode] of refusals)
        assert.equal((await b.tryJoin(fields, version)).errorCode, errorCode);
    }
    assert.equal(await a.heartbeat(), 0);
  }),

  scenario(
    'a first join without protocols leaves an empty group, and one with an id leaves none',
    async (t) => {
      const [a, b] = pair(t);
      assert.equal((await b.tryJoin({ memberId: 'stranger' })).errorCode, 25);
      assert.equal((await describe(t, a.groupId)).groupState, 'Dead');
      assert.equal((await a.tryJoin({ protocols: [] })).errorCode, 23);
      assert.equal((await a.tryJoin({ protocolType: '' })).errorCode, 23);
      await awaitGroup(t, a.groupId, 'Empty', 0);
      assert.equal((await describe(t, a.groupId)).protocolType, '');
    },
  ),

  scenario('a member id starts with the client id, even an empty or null one', async (t) => {
    for (const clientId of ['', null, 'für alle']) {
      const request = {
        groupId: t.name('group'),
        sessionTimeoutMs: 6000,
        protocolType: 'test',
        protocols: offer('a', 'range'),
      };
      const { memberId } = await t.call(JoinGroup, 9, request, { clientId });
      assert.equal(memberId.slice(0, -36), `${clientId ?? ''}-`);
    }
  }),

  scenario('a pending id is no member, but a rebalance waits for it', async (t) => {
    const [a, b] = pair(t);
    await settle(t, a);
    assert.equal((await b.tryJoin()).errorCode, 79);
    assert.deepEqual([await a.heartbeat(), await b.heartbeat({ generationId: 1 })], [0, 25]);
    assert.equal((await b.tryJoin({ groupInstanceId: 'late' })).errorCode, -1);
    const joining = a.join();
    await awaitGroup(t, a.groupId, 'PreparingRebalance', 1);
    assert.equal((await b.tryJoin()).generationId, 2);
    assert.equal((await joining).members.length, 2);
  }),

  scenario('a repeated join rebalances only for new metadata, or for a stable group’s leader', async (t) => {
    const [a, b] = pair(t);
    await gather(t, a, b);
    const repeated = await a.join();
    assert.deepEqual([repeated.generationId, repeated.members.length], [2, 2]);
    assert.equal((await b.join()).generationId, 2);
    await a.sync([a, b]);
    assert.equal((await b.join()).generationId, 2);
    assert.equal(await a.heartbeat(), 0);

    const changed = { protocols: offer('another b', 'range') };
    const followerJoin = b.join(changed);
    assert.equal(await a.heartbeatWhile(0), 27);
    await Promise.all([a.join(), followerJoin]);
    await a.sync([a, b]);
    const leaderJoin = a.join();
    assert.equal(await b.heartbeatWhile(0), 27);
    assert.equal((await b.join(changed)).generationId, 4);
    await leaderJoin;
  }),

  scenario('the shared protocol with the most first choices wins, whatever the leader prefers', async (t) => {
    const [a, b] = pair(
      t,
      { protocols: offer('a', 'range', 'sticky', 'roundrobin') },
      { protocols: offer('b', 'own', 'roundrobin', 'range') },
    );
    const c = new Member(t, a.groupId, 'c', { protocols: offer('c', 'sticky', 'roundrobin', 'range') });
    const { protocolName, members } = await gather(t, a, b, c);
    assert.equal(protocolName, 'roundrobin');
    assert.ok(members.every(({ metadata }) => metadata.toString().endsWith('for roundrobin')));
  }),

  scenario('a tie between protocols goes the same way whoever leads', async (t) => {
    const ties = [
      ['range', 'roundrobin'],
      ['roundrobin', 'range'],
      ['range', 'cooperative-sticky'],
      ['cooperative-sticky', 'range'],
      ['sticky', 'roundrobin'],
    ];
    const winners = ties.map(async (names, index) => {
      const protocols = offer('any', ...names);
      const [a, b] = pair(t, { protocols }, { protocols: protocols.toReversed() }, `${index}`);
      return (await gather(t, a, b)).protocolName;
    });
    assert.deepEqual(await Promise.all(winners), ['range', 'range', 'range', 'range', 'sticky']);
  }),

  scenario('a consumer group takes metadata that is no subscription', async (t) => {
    const [a] = pair(t, { protocolType: 'consumer', protocols: [{ name: 'range', metadata: Buffer.of(9) }] });
    await settle(t, a);
    assert.deepEqual((await describe(t, a.groupId)).members[0]?.memberMetadata, Buffer.of(9));
  }),

  scenario('an emptied group takes another protocol type, and its generations go on', async (t) => {
    const [a, b] = pair(t, {}, { protocolType: 'connect' });
    await settle(t, a);
    assert.equal(await a.leave(), 0);
    const { generationId, protocolType } = await b.join();
    assert.deepEqual([generationId, protocolType], [3, 'connect']);
  }),

  scenario(
    'a group at group.max.size gives 81, in a rebalance to whoever comes last',
    async (t) => {
      const [a, b] = pair(t, { ...FOUNDER, rebalanceTimeoutMs: 5000 }, { rebalanceTimeoutMs: 5000 });
      const c = new Member(t, a.groupId, 'c');
      await settle(t, a, b);
      assert.equal((await c.tryJoin()).errorCode, 81);
      assert.equal(await b.heartbeat(), 0);

      const leaderJoin = a.join();
      assert.equal(await b.heartbeatWhile(0), 27);
      const newJoin = c.join();
      await awaitGroup(t, a.groupId, 'PreparingRebalance', 3);
      const refused = await b.tryJoin();
      assert.deepEqual([refused.errorCode, refused.memberId], [81, '']);
      assert.equal(await b.heartbeat(), 25);
      assert.deepEqual([(await leaderJoin).members.length, (await newJoin).generationId], [2, 3]);
    },
    { settings: GROUP_SETTINGS, slow: 'Kafka waits out the rebalance timeout.' },
  ),
];
