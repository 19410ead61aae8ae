import { DeleteGroups } from '../../../../src/protocol/messages/delete-groups.ts';
import { DescribeGroups } from '../../../../src/protocol/messages/describe-groups.ts';
import { Heartbeat } from '../../../../src/protocol/messages/heartbeat.ts';
import { JoinGroup } from '../../../../src/protocol/messages/join-group.ts';
import { LeaveGroup } from '../../../../src/protocol/messages/leave-group.ts';
import { ListGroups } from '../../../../src/protocol/messages/list-groups.ts';
import { OffsetDelete } from '../../../../src/protocol/messages/offset-delete.ts';
import { OffsetFetch } from '../../../../src/protocol/messages/offset-fetch.ts';
import { ConsumerGroupHeartbeat } from '../../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { StreamsGroupDescribe } from '../../../../src/protocol/messages/streams-group-describe.ts';
import { StreamsGroupTopologyDescriptionUpdate } from '../../../../src/protocol/messages/streams-group-topology-description-update.ts';
import { assert } from '../../../harness/assert.ts';
import type { Topic } from '../../../harness/context.ts';
import { scenario } from '../../../harness/scenario.ts';
import { Producer, transactional } from '../../transaction/producer.ts';
import { UNRECORDED } from '../consumer/consumers.ts';
import { commit, offsets } from '../offsets.ts';
import { Application } from './threads.ts';

const AT_ONE = [{ partitionIndex: 0, committedOffset: 1 }];
const CLASSIC_JOIN = {
  sessionTimeoutMs: 30_000,
  rebalanceTimeoutMs: 30_000,
  protocolType: 'consumer',
  protocols: [{ name: 'stream' }],
};

export default [
  scenario('every version of Describe shows the topology, the members and their tasks', async (t) => {
    const app = await Application.create(t, 2, 1);
    const a = app.thread('a', {
      instanceId: 'one',
      rackId: 'north',
      userEndpoint: { host: 'app.example', port: 8080 },
      clientTags: [{ key: 'zone', value: 'a' }],
    });
    await a.join();
    await app.thread('b').join();
    await t.eachVersion(StreamsGroupDescribe, async (version) => {
      const groupIds = [app.id];
      const asked = { groupIds, includeAuthorizedOperations: true, includeTopologyDescription: version >= 1 };
      const [group] = (await t.call(StreamsGroupDescribe, version, asked)).groups;
      assert.deepEqual(
        [
          group?.groupState,
          group?.members.length,
          group?.topology?.subtopologies?.[0]?.stateChangelogTopics[0]?.partitions,
          group?.assignorName,
        ],
        ['Reconciling', 2, 2, version >= 1 ? 'sticky' : null],
      );
      for (const [groupId, errorCode] of [
        ['', 24],
        [t.name('missing'), 69],
      ] as const)
        assert.equal(
          (await t.call(StreamsGroupDescribe, version, { groupIds: [groupId] })).groups[0]?.errorCode,
          errorCode,
        );
    });
  }),

  scenario('a topology description gives 35, because no plugin stores it', async (t) => {
    await t.eachVersion(StreamsGroupTopologyDescriptionUpdate, async (version) => {
      const request = { groupId: t.name('app'), memberId: 'a' };
      assert.equal((await t.call(StreamsGroupTopologyDescriptionUpdate, version, request)).errorCode, 35);
    });
  }),

  scenario('ListGroups has the type streams, and knows the state NotReady as not_ready', async (t) => {
    const app = await Application.create(t, 1);
    await app.thread('a').join({ topology: { subtopologies: [{ sourceTopics: [t.name('missing')] }] } });
    const listed = async (state: string): Promise<string[]> =>
      (await t.call(ListGroups, 5, { statesFilter: [state], typesFilter: ['Streams'] })).groups
        .filter(({ groupId }) => groupId === app.id)
        .map(({ protocolType, groupType, groupState }) => `${protocolType} ${groupType} ${groupState}`);
    assert.deepEqual(await listed('NOT_READY'), ['streams streams NotReady']);
    assert.deepEqual(await listed('NotReady'), []);
  }),

  scenario('a group with members refuses the other protocols, and its deletion', async (t) => {
    const app = await Application.create(t, 1);
    const groupId = app.id;
    const a = app.thread('a');
    await a.join();
    const consumerJoin = {
      groupId,
      memberId: 'c',
      rebalanceTimeoutMs: 1000,
      subscribedTopicNames: [],
      topicPartitions: [],
    };
    const codes = [
      (await t.call(JoinGroup, 9, { groupId, ...CLASSIC_JOIN })).errorCode,
      (await t.call(Heartbeat, 4, { groupId, memberId: 'a', generationId: 2 })).errorCode,
      (await t.call(LeaveGroup, 5, { groupId, members: [{ memberId: 'a' }] })).members[0]?.errorCode,
      (await t.call(DescribeGroups, 6, { groups: [groupId] })).groups[0]?.errorCode,
      (await t.call(ConsumerGroupHeartbeat, 1, consumerJoin)).errorCode,
      (await t.call(DeleteGroups, 2, { groupsNames: [groupId] })).results[0]?.errorCode,
    ];
    assert.deepEqual(codes, [23, 25, 25, 69, 69, 68]);
    await a.commit([0]);
    await a.leave();
    assert.equal((await t.call(ConsumerGroupHeartbeat, 1, consumerJoin)).errorCode, 69);
    assert.equal((await t.call(DeleteGroups, 2, { groupsNames: [groupId] })).results[0]?.errorCode, 0);
    assert.deepEqual(await offsets(t, groupId, null), []);
    assert.equal(await a.join(), '2: x0');
  }),

  scenario(
    'an empty group moves between the classic and the streams protocol, with its offsets',
    async (t) => {
      const app = await Application.create(t, 1);
      const groupId = app.id;
      const a = app.thread('a');
      await commit(t, groupId, [[app.topic, AT_ONE]]);
      assert.equal(await a.join(), '2: x0');
      await a.leave();
      const { memberId, errorCode } = await t.call(JoinGroup, 9, { groupId, ...CLASSIC_JOIN });
      // Kafka answers that join before the Streams group's tombstones are committed, and describes only what is.
      await t.main.callUntil(
        StreamsGroupDescribe,
        1,
        { groupIds: [groupId] },
        ({ groups }) => groups[0]?.errorCode !== 0,
        UNRECORDED,
      );
      assert.deepEqual([errorCode, (await app.describe()).errorCode], [79, 69]);
      // The response to this join waits for the initial rebalance delay, and is not needed.
      t.connect('classic')
        .call(JoinGroup, 9, { groupId, memberId, ...CLASSIC_JOIN }, UNRECORDED)
        .catch(() => {});
      await t.main.callUntil(
        DescribeGroups,
        5,
        { groups: [groupId] },
        ({ groups }) => groups[0]?.members.length === 1,
        UNRECORDED,
      );
      assert.equal(await a.join(), 'error 69');
      await t.call(LeaveGroup, 5, { groupId, members: [{ memberId }] });
      await t.main.callUntil(
        DescribeGroups,
        5,
        { groups: [groupId] },
        ({ groups }) => groups[0]?.groupState === 'Empty',
        UNRECORDED,
      );
      assert.equal(await a.join(), '2: x0');
      assert.deepEqual(await offsets(t, groupId, null), [1n]);
    },
  ),

  scenario('a commit at an earlier epoch works only for tasks that were active since then', async (t) => {
    const app = await Application.create(t, 2, 1);
    const other = await app.addTopic('other', 1);
    const [a, b] = [app.thread('a'), app.thread('b')];
    await a.join();
    await b.join();
    assert.deepEqual(await app.settle(a, b), ['x0 (x1)', 'x1 (x0)']);
    assert.deepEqual(await a.commit([0], 2), [0]);
    assert.deepEqual(await a.commit([0, 1], 2), [113, 113]);
    assert.deepEqual(await a.commit([0], 1), [113]);
    assert.deepEqual(await a.commit([0], 4, 10), [113]);
    assert.deepEqual(await a.commit([0], 2, 9, other), [113]);
    assert.deepEqual(await a.commit([0], 3, 9, other), [0]);
    assert.deepEqual(await a.commit([0], 3, 8), [35]);
    assert.deepEqual(await app.thread('stranger').commit([0], 3), [25]);
    assert.deepEqual(await commit(t, app.id, [[app.topic, AT_ONE]]), [25]);

    const codes = [];
    for (const [memberId, memberEpoch] of [
      ['a', 3],
      ['a', 2],
      ['c', 3],
      [null, 3],
      [null, -1],
    ] as const)
      codes.push(
        (await t.call(OffsetFetch, 9, { groups: [{ groupId: app.id, memberId, memberEpoch, topics: null }] }))
          .groups[0]?.errorCode,
      );
    assert.deepEqual(codes, [0, 113, 25, -1, 0]);

    const remove = async ({ name }: Topic): Promise<number | undefined> =>
      (
        await t.call(OffsetDelete, 0, {
          groupId: app.id,
          topics: [{ name, partitions: [{ partitionIndex: 0 }] }],
        })
      ).topics[0]?.partitions[0]?.errorCode;
    assert.deepEqual([await remove(app.topic), await remove(other)], [86, 0]);
    await a.leave();
    await b.leave();
    assert.deepEqual(await commit(t, app.id, [[app.topic, AT_ONE]]), [0]);
    assert.equal(await remove(app.topic), 0);
  }),

  transactional('a transaction commits for a member by the same rule, or for nobody', async (t) => {
    const app = await Application.create(t, 1);
    const a = app.thread('a');
    await a.join();
    assert.equal(await a.beat({ rackId: 'north' }), '3');
    const producer = await Producer.started(t, 1);
    await producer.addOffsets(app.id);
    for (const version of [3, 6]) {
      const [codes, stale] = [[] as number[], version < 6 ? 22 : 113];
      for (const [memberId, generationIdOrMemberEpoch] of [
        ['a', 3],
        ['a', 2],
        ['a', 1],
        ['a', 4],
        ['b', 3],
        ['', -1],
      ] as const)
        codes.push(
          await producer.commitOffset(app.id, app.topic, 9, { memberId, generationIdOrMemberEpoch }, version),
        );
      assert.deepEqual(codes, [0, 0, stale, stale, 25, 0]);
    }
    await producer.end(true);
    assert.deepEqual(await offsets(t, app.id, null), [9n]);
  }),
];
