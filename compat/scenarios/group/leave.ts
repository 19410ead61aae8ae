import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { awaitGroup, describe, Member, pair, settle } from './members.ts';

export default [
  scenario('every version removes a member once, and those who stay rebalance', async (t) => {
    const leaveAt = async (version: number): Promise<void> => {
      const [a, b] = pair(t, {}, {}, `${version}`);
      await settle(t, a, b);
      const leave = async (groupId: string): Promise<number[]> => {
        const request = {
          groupId,
          memberId: a.memberId,
          members: [{ memberId: a.memberId, reason: 'done' }],
        };
        const { errorCode, members } = await a.connection.call(LeaveGroup, version, request);
        return [errorCode, ...members.map((member) => member.errorCode)];
      };
      assert.deepEqual(await leave(a.groupId), version >= 3 ? [0, 0] : [0]);
      assert.deepEqual(await leave(a.groupId), version >= 3 ? [0, 25] : [25]);
      assert.deepEqual(await leave(t.name('unknown')), version >= 3 ? [0, 25] : [25]);
      assert.deepEqual(await leave(''), [24]);
      assert.equal(await b.heartbeat(), 27);
      const { generationId, leader } = await b.join();
      assert.deepEqual([generationId, leader], [3, b.memberId]);
    };
    await t.allVersions(LeaveGroup, leaveAt);
  }),

  scenario('members of a batch leave or fail one by one', async (t) => {
    const [a, b] = pair(t, {}, { groupInstanceId: 'b' });
    const pending = new Member(t, a.groupId, 'pending');
    await settle(t, a, b);
    const leave = async (members: { memberId?: string; groupInstanceId?: string }[]): Promise<number[]> =>
      (await t.call(LeaveGroup, 5, { groupId: a.groupId, members })).members.map(
        ({ errorCode }) => errorCode,
      );

    assert.deepEqual(await leave([]), []);
    const wrong = [{}, { groupInstanceId: 'unknown' }, { memberId: a.memberId, groupInstanceId: 'b' }];
    assert.deepEqual(await leave(wrong), [25, 25, 82]);
    assert.equal(await a.heartbeat(), 0);

    await pending.tryJoin();
    const all = [{ groupInstanceId: 'b' }, { memberId: pending.memberId }, { memberId: a.memberId }];
    assert.deepEqual(await leave([...all, ...all]), [0, 0, 0, 25, 25, 25]);
    const { groupState, protocolType } = await describe(t, a.groupId);
    assert.deepEqual([groupState, protocolType], ['Empty', 'test']);
  }),

  scenario('a leave ends the member’s held join with 25, and a rebalance that waited for it', async (t) => {
    const [a, b] = pair(t);
    const c = new Member(t, a.groupId, 'c');
    await settle(t, a, b);
    const joins = [a.join(), c.join()] as const;
    await awaitGroup(t, a.groupId, 'PreparingRebalance', 3);
    await t.call(LeaveGroup, 0, c.identity);
    const refused = await joins[1];
    assert.deepEqual([refused.errorCode, refused.memberId], [25, '']);
    assert.equal(await b.leave(), 0);
    assert.equal((await joins[0]).members.length, 1);
  }),

  scenario('a pending id that leaves makes a stable group rebalance', async (t) => {
    const [a, b] = pair(t);
    await settle(t, a);
    await b.tryJoin();
    assert.equal(await b.leave(), 0);
    assert.equal(await a.heartbeat(), 27);
    assert.equal((await b.tryJoin()).errorCode, 25);
  }),
];
