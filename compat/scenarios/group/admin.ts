import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { DescribeGroups } from '../../../src/protocol/messages/describe-groups.ts';
import { ListGroups } from '../../../src/protocol/messages/list-groups.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { assert } from '../../harness/assert.ts';
import type { Context } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { awaitGroup, describe, gather, Member, pair, settle } from './members.ts';

const NOT_ASKED = -(2 ** 31);
const ALL_GROUP_OPERATIONS = 3400;

/** Creates the groups "stable", "completing" and "simple". The last has only committed offsets. */
async function makeGroups(t: Context): Promise<void> {
  const member = (label: string): Member => new Member(t, t.name(label), label);
  const topic = await t.createTopic();
  await Promise.all([
    settle(t, member('stable')),
    gather(t, member('completing')),
    member('simple').commit(topic),
  ]);
}

export default [
  scenario('every version describes a stable group’s members, and from v4 their instance ids', async (t) => {
    const [a] = pair(t, { groupInstanceId: 'a' });
    await settle(t, a);
    await t.eachVersion(DescribeGroups, async (version) => {
      const [group] = (await t.call(DescribeGroups, version, { groups: [a.groupId] })).groups;
      const { groupState, protocolType, protocolData, authorizedOperations, members } = group!;
      assert.deepEqual(
        [groupState, protocolType, protocolData, authorizedOperations],
        ['Stable', 'test', 'range', NOT_ASKED],
      );
      const { clientHost, ...member } = members[0]!;
      assert.match(clientHost, /^\/[\da-f.:]+$/);
      assert.deepEqual(member, {
        memberId: a.memberId,
        groupInstanceId: version >= 4 ? 'a' : null,
        clientId: 'compat',
        memberMetadata: Buffer.from('a for range'),
        memberAssignment: Buffer.from('share of a'),
      });
    });
  }),

  scenario('a rebalancing group shows no protocol or metadata, but its last assignment', async (t) => {
    const [a, b] = pair(t);
    async function expectShown(state: string, assignment: string): Promise<void> {
      const { groupState, protocolData, members } = await describe(t, a.groupId);
      const shown = members.find(({ memberId }) => memberId === a.memberId);
      assert.deepEqual(
        [groupState, protocolData, shown?.memberMetadata.toString(), shown?.memberAssignment.toString()],
        [state, '', '', assignment],
      );
    }
    await settle(t, a);
    const joining = b.join();
    await awaitGroup(t, a.groupId, 'PreparingRebalance', 2);
    await expectShown('PreparingRebalance', 'share of a');
    await Promise.all([a.join(), joining]);
    await expectShown('CompletingRebalance', 'share of a');
    await b.leave();
    await expectShown('PreparingRebalance', '');
  }),

  scenario('an unknown group is Dead, from v6 with 69 and then without authorized operations', async (t) => {
    const groups = [t.name('unknown'), t.name('unknown')];
    await t.eachVersion(DescribeGroups, async (version) => {
      const reply = await t.call(DescribeGroups, version, { groups, includeAuthorizedOperations: true });
      const operations = version >= 3 && version < 6 ? ALL_GROUP_OPERATIONS : NOT_ASKED;
      assert.deepEqual(
        reply.groups.map((group) => [group.errorCode, group.groupState, group.authorizedOperations]),
        groups.map(() => [version >= 6 ? 69 : 0, 'Dead', operations]),
      );
      assert.deepEqual((await t.call(DescribeGroups, version, { groups: [] })).groups, []);
    });
  }),

  scenario('every version lists groups, from v4 with their states and from v5 with their type', async (t) => {
    await makeGroups(t);
    await t.eachVersion(ListGroups, async (version) => {
      const { groups } = await t.call(ListGroups, version, {});
      const listed = (label: string): unknown[] => {
        const group = groups.find(({ groupId }) => groupId === t.name(label));
        return [group?.protocolType, group?.groupState, group?.groupType];
      };
      const type = version >= 5 ? 'classic' : '';
      assert.deepEqual(listed('stable'), ['test', version >= 4 ? 'Stable' : '', type]);
      assert.deepEqual(listed('simple'), ['', version >= 4 ? 'Empty' : '', type]);
    });
  }),

  scenario('list filters ignore case, and an unknown name matches nothing', async (t) => {
    await makeGroups(t);
    async function list(statesFilter: string[], typesFilter: string[] = []): Promise<string[]> {
      const { groups } = await t.call(ListGroups, 5, { statesFilter, typesFilter });
      const has = (label: string): boolean => groups.some(({ groupId }) => groupId === t.name(label));
      return ['stable', 'completing', 'simple'].filter(has);
    }
    assert.deepEqual(await list([' sTable ', 'EMPTY', 'nonsense']), ['stable', 'simple']);
    assert.deepEqual(await list(['CompletingRebalance'], ['Classic', 'share']), ['completing']);
    for (const states of [['nonsense'], [''], ['Dead']]) assert.deepEqual(await list(states), []);
    for (const types of [['consumer'], ['nonsense'], [' classic']])
      assert.deepEqual(await list([], types), []);
  }),

  scenario(
    'every version deletes an empty group with its offsets, and gives 68 or 69 for others',
    async (t) => {
      const topic = await t.createTopic();
      const [active] = pair(t);
      await gather(t, active);
      await t.eachVersion(DeleteGroups, async (version) => {
        const groupId = t.name(`v${version}`);
        await new Member(t, groupId, `v${version}`).commit(topic);
        const groupsNames = [groupId, active.groupId, t.name('unknown'), groupId];
        const { results } = await t.call(DeleteGroups, version, { groupsNames });
        assert.equal(results.length, 3);
        const codes = groupsNames.map((name) => results.find((result) => result.groupId === name)?.errorCode);
        assert.deepEqual(codes, [0, 68, 69, 0]);
        assert.equal((await describe(t, groupId)).groupState, 'Dead');
        assert.deepEqual((await t.call(OffsetFetch, 7, { groupId, topics: null })).topics, []);
        assert.deepEqual((await t.call(DeleteGroups, version, { groupsNames: [] })).results, []);
      });
    },
  ),

  scenario('a deleted group forgets its generation and its pending ids', async (t) => {
    const [a, b] = pair(t);
    await settle(t, a);
    await a.leave();
    await b.tryJoin();
    assert.equal((await t.call(DeleteGroups, 3, { groupsNames: [a.groupId] })).results[0]?.errorCode, 0);
    assert.equal((await b.tryJoin()).errorCode, 25);
    assert.equal((await new Member(t, a.groupId, 'c').join()).generationId, 1);
  }),
];
