import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { type Consumer, Group } from './consumers.ts';

async function joinAll(group: Group, ...consumers: Consumer[]): Promise<string[]> {
  for (const consumer of consumers) await consumer.join();
  return group.settle(...consumers);
}

export default [
  scenario('uniform is the default, and moves only what balance needs', async (t) => {
    const group = await Group.create(t, 11);
    const members = ['north', 'east', 'south', 'west', 'up'].map((id) => group.consumer(id));
    const sizes = (shares: string[]): number[] =>
      shares.map((share) => share.split(' ').length).sort((a, b) => a - b);
    let shares: string[] = [];
    for (const [i, member] of members.entries()) {
      await member.join();
      const before = shares;
      shares = await group.settle(...members.slice(0, i + 1));
      for (const [j, share] of before.entries())
        assert.ok(shares[j]!.split(' ').every((each) => share.split(' ').includes(each)));
    }
    assert.deepEqual(sizes(shares), [2, 2, 2, 2, 3]);
    assert.equal((await group.describe()).assignorName, 'uniform');
    await members.shift()!.leave();
    assert.deepEqual(sizes(await group.settle(...members)), [2, 3, 3, 3]);
  }),

  scenario('uniform balances members whose topics differ', async (t) => {
    const group = await Group.create(t, 7);
    const [x, y] = [group.topic.name, (await group.addTopic('y', 2)).name];
    const members = [[x, y], [x], [y]].map((subscribedTopicNames, i) =>
      group.consumer(`member ${i}`, { subscribedTopicNames }),
    );
    assert.deepEqual(await joinAll(group, ...members), ['x0 x1 x2', 'x3 x4 x5 x6', 'y0 y1']);
  }),

  scenario('range cuts each topic into runs, for static members first', async (t) => {
    const group = await Group.create(t, 5);
    const [x, y] = [group.topic.name, (await group.addTopic('y', 2)).name];
    const both = { subscribedTopicNames: [x, y], serverAssignor: 'range' };
    const members = [
      group.consumer('a', both),
      group.consumer('b', { ...both, instanceId: 'two' }),
      group.consumer('c', { ...both, instanceId: 'one', subscribedTopicNames: [x] }),
    ];
    assert.deepEqual(await joinAll(group, ...members), ['x4 y1', 'x2 x3 y0', 'x0 x1']);
  }),

  scenario(
    'the assignor is the one that most members name, and a change of it starts an epoch',
    async (t) => {
      const group = await Group.create(t, 2);
      const [a, b, c] = [group.consumer('a'), group.consumer('b'), group.consumer('c')];
      await joinAll(group, a, b, c);
      const chosen = async (member: Consumer, serverAssignor: string): Promise<string> => {
        await member.beat({ serverAssignor });
        const { assignorName, groupEpoch } = await group.describe();
        return `${assignorName} ${groupEpoch}`;
      };
      assert.equal(await chosen(a, 'uniform'), 'uniform 4');
      assert.equal(await chosen(a, 'range'), 'range 5');
      assert.equal(await chosen(b, 'range'), 'range 5');
      assert.equal(await chosen(c, 'uniform'), 'range 5');
      assert.equal(await chosen(b, 'uniform'), 'uniform 6');
      await c.leave();
      assert.equal(await chosen(b, 'uniform'), 'uniform 7');
      assert.equal(await chosen(b, 'range'), 'range 8');
    },
  ),
];
