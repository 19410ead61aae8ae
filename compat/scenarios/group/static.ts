import { JoinGroup } from '../../../src/protocol/messages/join-group.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { awaitGroup, describe, gather, Member, offer, pair, settle } from './members.ts';

const A = { groupInstanceId: 'a' };
const B = { groupInstanceId: 'b' };

export default [
  scenario(
    'one that returns gets a new id and its old assignment, and the old id 82 everywhere',
    async (t) => {
      const topic = await t.createTopic();
      const [a, b] = pair(t, A, B);
      await settle(t, a, b);
      const again = new Member(t, a.groupId, 'b again', B);
      const reply = await again.tryJoin();
      assert.deepEqual([reply.errorCode, reply.generationId, reply.skipAssignment], [0, 2, false]);
      t.pinForm(again.memberId, /^b-/);
      assert.notEqual(again.memberId, b.memberId);
      assert.equal((await again.sync()).assignment.toString(), 'share of b');

      const codes = [(await b.join()).errorCode, (await b.sync()).errorCode];
      assert.deepEqual(
        [...codes, await b.heartbeat(), await b.commit(topic), await b.leave()],
        Array(5).fill(82),
      );
      assert.equal(await b.heartbeat({ groupInstanceId: null }), 25);
      assert.deepEqual([await a.heartbeat(), await again.heartbeat({ groupInstanceId: null })], [0, 0]);
      assert.equal((await describe(t, a.groupId)).groupState, 'Stable');
    },
  ),

  scenario(
    'a leader that returns sees its old id as the leader, and from v9 skips the assignment',
    async (t) => {
      const [first, follower] = pair(t, A, B);
      await settle(t, first, follower);
      let leader = first;
      await t.eachVersion([JoinGroup, 5], async (version) => {
        const again = new Member(t, leader.groupId, `a at v${version}`, A);
        const reply = await again.tryJoin({}, version);
        assert.deepEqual(
          [reply.generationId, reply.leader, reply.members.length, reply.skipAssignment],
          version >= 9 ? [2, again.memberId, 2, true] : [2, leader.memberId, 0, false],
        );
        assert.equal((await again.sync()).assignment.toString(), 'share of a');
        leader = again;
      });
      assert.equal(await follower.heartbeat(), 0);
    },
  ),

  scenario('one that returns and changes the chosen protocol causes a rebalance', async (t) => {
    const [a] = pair(t, { ...A, protocols: offer('a', 'range', 'sticky') });
    await settle(t, a);
    const again = new Member(t, a.groupId, 'a again', { ...A, protocols: offer('a', 'sticky', 'range') });
    const { generationId, protocolName, skipAssignment } = await again.tryJoin();
    assert.deepEqual([generationId, protocolName, skipAssignment], [2, 'sticky', false]);
  }),

  scenario('one that returns while the sync is outstanding causes a rebalance', async (t) => {
    const [a, b] = pair(t, A, B);
    await gather(t, a, b);
    const oldSync = b.sync();
    const joining = new Member(t, a.groupId, 'b again', B).tryJoin();
    assert.equal((await oldSync).errorCode, 82);
    assert.equal(await a.heartbeat(), 27);
    assert.equal((await a.join()).generationId, 3);
    assert.equal((await joining).generationId, 3);
  }),

  scenario('one that returns during a rebalance ends its old self’s held join with 82', async (t) => {
    const [a, b] = pair(t, A, B);
    await settle(t, a, b);
    const oldJoin = a.join();
    await awaitGroup(t, a.groupId, 'PreparingRebalance', 2);
    const again = new Member(t, a.groupId, 'a again', A);
    const joining = again.tryJoin();
    const fenced = await oldJoin;
    assert.deepEqual([fenced.errorCode, fenced.memberId], [82, a.memberId]);
    await b.join();
    assert.equal((await joining).leader, again.memberId);
  }),

  scenario('a dynamic member cannot claim an instance id, and an empty one is static too', async (t) => {
    const [a, b] = pair(t, {}, { groupInstanceId: '' });
    await settle(t, a, b);
    t.pinForm(b.memberId, /^-/);
    assert.equal((await a.tryJoin({ groupInstanceId: 'unknown' })).errorCode, 25);
    assert.equal((await a.tryJoin({ groupInstanceId: '' })).errorCode, 82);
  }),
];
