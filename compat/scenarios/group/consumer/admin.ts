import { ConsumerGroupDescribe } from '../../../../src/protocol/messages/consumer-group-describe.ts';
import { DeleteGroups } from '../../../../src/protocol/messages/delete-groups.ts';
import { DescribeGroups } from '../../../../src/protocol/messages/describe-groups.ts';
import { ListGroups } from '../../../../src/protocol/messages/list-groups.ts';
import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { commit, offsets } from '../offsets.ts';
import { Group } from './consumers.ts';

export default [
  scenario('every version describes members, with what they hold and what they will', async (t) => {
    const group = await Group.create(t, 2);
    const a = group.consumer('a', { instanceId: 'one', rackId: 'north' });
    await a.join();
    await group.consumer('b').join();
    await a.beat();
    await t.eachVersion(ConsumerGroupDescribe, async (version) => {
      const member = (await group.describe(version)).members.find(({ memberId }) => memberId === 'a')!;
      assert.equal(group.show(member.assignment.topicPartitions), 'x0 x1');
      assert.equal(group.show(member.targetAssignment.topicPartitions), 'x0');
      assert.equal(member.memberType, version === 0 ? -1 : 1);
    });
  }),

  scenario('groups that are unknown, classic, nameless or named twice are each answered', async (t) => {
    const group = await Group.create(t, 1);
    await group.consumer('a').join();
    await commit(t, t.name('classic'), [[group.topic, [{ partitionIndex: 0 }]]]);
    const groupIds = [group.id, t.name('unknown'), '', t.name('classic'), group.id];
    const { groups } = await t.call(
      ConsumerGroupDescribe,
      1,
      { groupIds, includeAuthorizedOperations: true },
      // Kafka answers in the order of a hash table of the groups' partitions.
      { view: (reply) => ({ groups: reply.groups.toSorted((x, y) => x.groupId.localeCompare(y.groupId)) }) },
    );
    assert.deepEqual(
      groups.map(({ errorCode }) => errorCode).sort((x, y) => x - y),
      [0, 0, 24, 69, 69],
    );
    assert.deepEqual((await t.call(ConsumerGroupDescribe, 1, { groupIds: [] })).groups, []);
  }),

  scenario('ListGroups knows its type and states, and DescribeGroups does not know it', async (t) => {
    const group = await Group.create(t, 2);
    const [a, b] = [group.consumer('a'), group.consumer('b')];
    const isListed = async (statesFilter: string[], typesFilter: string[] = []): Promise<boolean> =>
      (await t.call(ListGroups, 5, { statesFilter, typesFilter })).groups.some(
        ({ groupId }) => groupId === group.id,
      );
    await a.join();
    assert.equal(await isListed(['stable'], ['Consumer']), true);
    assert.equal(await isListed([], ['classic']), false);
    await b.join();
    assert.equal(await isListed(['Reconciling']), true);
    await b.leave();
    assert.equal(await isListed(['ASSIGNING']), true);
    assert.equal(await isListed(['Stable', 'PreparingRebalance']), false);
    await t.call(ListGroups, 0, {});
    for (const version of [5, 6]) {
      const [described] = (await t.call(DescribeGroups, version, { groups: [group.id] })).groups;
      assert.deepEqual([described?.groupState, described?.errorCode], ['Dead', version < 6 ? 0 : 69]);
    }
  }),

  scenario('only an empty group is deleted, with its offsets, and its epochs start again', async (t) => {
    const group = await Group.create(t, 1);
    const a = group.consumer('a');
    const remove = async (): Promise<number | undefined> =>
      (await t.call(DeleteGroups, 2, { groupsNames: [group.id] })).results[0]?.errorCode;
    await a.join();
    await a.commit([0]);
    assert.equal(await remove(), 68);
    await a.leave();
    assert.equal(await remove(), 0);
    assert.equal(await remove(), 69);
    assert.deepEqual(await offsets(t, group.id, null), []);
    assert.equal(await a.join(), '2: x0');
  }),
];
