import { LeaveGroup } from '../../../../src/protocol/messages/leave-group.ts';
import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { Group } from './consumers.ts';

export default [
  scenario('epoch -2 keeps a place, which the next process takes with no rebalance', async (t) => {
    const group = await Group.create(t, 2);
    const [a, b] = [group.consumer('a', { instanceId: 'one' }), group.consumer('b')];
    const again = group.consumer('again', { instanceId: 'one' });
    await a.join();
    await b.join();
    await group.settle(a, b);
    assert.equal(await again.join(), 'error 111');
    assert.equal(await a.join(), 'error 111');
    assert.equal(await a.leave(-2), '-2');
    assert.equal(await group.status(), 'Reconciling 3 of 2');
    assert.equal(await b.beat(), '3');
    assert.equal(await a.beat({ memberEpoch: 3 }), 'error 110');
    assert.equal(await again.join(), '3: x0');
    assert.equal(await group.status(), 'Stable 3 of 2');
    assert.deepEqual(await again.commit([0], 1), [0]);
    for (const memberEpoch of [3, -1, -2]) assert.equal(await a.beat({ memberEpoch }), 'error 82');
    for (const memberEpoch of [3, -1, -2])
      assert.equal(await a.beat({ memberEpoch, instanceId: 'other' }), 'error 25');
    assert.equal(await again.leave(), '-1');
    assert.equal(await b.beat(), '4: x0 x1');
  }),

  scenario('a member may return under its old id, or with other topics', async (t) => {
    const group = await Group.create(t, 1);
    const y = await group.addTopic('y', 1);
    const a = group.consumer('a', { instanceId: 'one' });
    await a.join();
    await a.leave(-2);
    assert.equal(await a.join(), '2: x0');
    await a.leave(-2);
    assert.equal(await a.join({ subscribedTopicNames: [y.name] }), '3: y0');
    assert.equal(await a.beat({ instanceId: null }), '3');
    assert.equal(await group.status(), 'Stable 3 of 1');
  }),

  scenario('a member that goes away frees what it was giving up, and keeps the rest', async (t) => {
    const group = await Group.create(t, 2);
    const [a, b] = [group.consumer('a', { instanceId: 'one' }), group.consumer('b')];
    await a.join();
    await b.join();
    assert.equal(await a.beat(), '2: x0');
    await a.leave(-2);
    assert.equal(await b.beat(), '3: x1');
    assert.equal(await group.consumer('again', { instanceId: 'one' }).join(), '3: x0');
  }),

  scenario('an operator removes members with LeaveGroup, by either id', async (t) => {
    const group = await Group.create(t, 2);
    await group.consumer('a', { instanceId: 'one' }).join();
    await group.consumer('b').join();
    const members = [
      { memberId: 'b', groupInstanceId: 'one' },
      { memberId: '', groupInstanceId: 'other' },
      { memberId: '' },
      { memberId: '', groupInstanceId: 'one' },
      { memberId: 'a' },
      { memberId: 'b' },
    ];
    const reply = await t.call(LeaveGroup, 5, { groupId: group.id, members });
    assert.deepEqual(
      reply.members.map(({ errorCode }) => errorCode),
      [82, 25, 25, 0, 0, 0],
    );
    assert.equal(await group.status(), 'Empty 4 of 0');
    assert.equal((await t.call(LeaveGroup, 2, { groupId: group.id, memberId: 'b' })).errorCode, 25);
  }),
];
