import { SyncGroup } from '../../../src/protocol/messages/sync-group.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { describe, gather, Member, pair, settle } from './members.ts';

const PROTOCOL = { protocolType: 'test', protocolName: 'range' };

export default [
  scenario('every version gives each member the assignment that the leader made', async (t) => {
    const syncAt = async (version: number): Promise<void> => {
      const [a, b] = pair(t, {}, {}, `${version}`);
      await gather(t, a, b);
      const replies = await Promise.all([b.sync([], PROTOCOL, version), a.sync([a, b], PROTOCOL, version)]);
      assert.deepEqual(
        replies.map(({ errorCode, assignment, protocolName }) => [
          errorCode,
          assignment.toString(),
          protocolName,
        ]),
        [b, a].map(({ label }) => [0, `share of ${label}`, version >= 5 ? 'range' : null]),
      );
    };
    await t.allVersions(SyncGroup, syncAt);
  }),

  scenario(
    'a member left out gets nothing, a stranger is ignored, and a repeat’s last entry wins',
    async (t) => {
      const [a, b] = pair(t);
      await gather(t, a, b);
      const assignments = [
        { memberId: a.memberId, assignment: Buffer.from('first') },
        { memberId: 'stranger', assignment: Buffer.from('nobody’s') },
        { memberId: a.memberId, assignment: Buffer.from('last') },
      ];
      assert.equal((await a.sync([], { assignments })).assignment.toString(), 'last');
      const left = await b.sync([b]);
      assert.deepEqual([left.errorCode, left.assignment.length], [0, 0]);
      assert.equal((await a.sync([a, b])).assignment.toString(), 'last');
    },
  ),

  scenario('a refused sync gives 22, 23, 24 or 25, and the group still awaits one', async (t) => {
    const [a] = pair(t);
    await gather(t, a);
    const refusals = [
      [{ generationId: 0 }, 22],
      [{ generationId: 2, protocolName: 'sticky' }, 22],
      [{ protocolName: 'sticky' }, 23],
      [{ protocolType: 'connect' }, 23],
      [{ protocolName: null }, 23],
      [{ protocolType: null, groupId: '' }, 23],
      [{ groupId: '' }, 24],
      [{ memberId: 'stranger', generationId: 7 }, 25],
      [{ groupInstanceId: 'unknown' }, 25],
      [{ groupId: t.name('unknown') }, 25],
    ] as const;
    for (const [fields, errorCode] of refusals)
      assert.equal((await a.sync([a], { ...PROTOCOL, ...fields }, 5)).errorCode, errorCode);
    assert.equal((await describe(t, a.groupId)).groupState, 'CompletingRebalance');
  }),

  scenario('a new rebalance answers syncs with 27', async (t) => {
    const [a, b] = pair(t);
    await gather(t, a, b);
    const waiting = b.sync();
    const joining = new Member(t, a.groupId, 'c').join();
    assert.equal((await waiting).errorCode, 27);
    assert.equal((await a.sync([a, b])).errorCode, 27);
    await Promise.all([a.join(), b.join(), joining]);
  }),

  scenario('an assignment too large for the log gives -1 and another rebalance', async (t) => {
    const [a] = pair(t);
    await gather(t, a);
    const assignments = [{ memberId: a.memberId, assignment: Buffer.alloc(1_100_000, 7) }];
    assert.equal((await a.sync([], { assignments })).errorCode, -1);
    assert.equal(await a.heartbeat(), 27);
    await settle(t, a);
    assert.equal(a.generationId, 2);
  }),
];
