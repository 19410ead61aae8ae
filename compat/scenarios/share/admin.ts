import { ConsumerGroupDescribe } from '../../../src/protocol/messages/consumer-group-describe.ts';
import { ConsumerGroupHeartbeat } from '../../../src/protocol/messages/consumer-group-heartbeat.ts';
import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { DeleteShareGroupOffsets } from '../../../src/protocol/messages/delete-share-group-offsets.ts';
import { DescribeGroups } from '../../../src/protocol/messages/describe-groups.ts';
import { Heartbeat } from '../../../src/protocol/messages/heartbeat.ts';
import { JoinGroup } from '../../../src/protocol/messages/join-group.ts';
import { LeaveGroup } from '../../../src/protocol/messages/leave-group.ts';
import { ListGroups } from '../../../src/protocol/messages/list-groups.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { OffsetDelete } from '../../../src/protocol/messages/offset-delete.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { ShareGroupDescribe } from '../../../src/protocol/messages/share-group-describe.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { only } from '../support/requests.ts';
import { ShareGroup } from './members.ts';

async function commit({ t, id, topic }: ShareGroup, version = 9): Promise<number> {
  const topics = [{ name: topic.name, partitions: [{ partitionIndex: 0, committedOffset: 1 }] }];
  return only(only((await t.call(OffsetCommit, version, { groupId: id, topics })).topics).partitions)
    .errorCode;
}

async function deleteGroup({ t, id }: ShareGroup): Promise<number> {
  return only((await t.call(DeleteGroups, 2, { groupsNames: [id] })).results).errorCode;
}

export default [
  scenario('a share group is listed by its type, and described with its operations', async (t) => {
    const group = await ShareGroup.initialized(t, 1);
    await group.member('a').join();
    const listed = async (typesFilter: string[]): Promise<unknown[]> =>
      (await t.call(ListGroups, 5, { typesFilter })).groups.filter(({ groupId }) => groupId === group.id);
    assert.deepEqual(await listed(['Share']), [
      { groupId: group.id, protocolType: 'share', groupState: 'Stable', groupType: 'share' },
    ]);
    assert.deepEqual(await listed(['consumer', 'classic']), []);
    const groupIds = [group.id, t.name('none'), '', group.id];
    const { groups } = await t.call(ShareGroupDescribe, 1, { groupIds, includeAuthorizedOperations: true });
    assert.deepEqual(
      groups.map(({ errorCode }) => errorCode).sort((a, b) => a - b),
      [0, 0, 24, 69],
    );
  }),

  scenario('only an empty share group is deleted, and its offsets go with it', async (t) => {
    const group = await ShareGroup.initialized(t, 2);
    const a = group.member('a');
    await a.join();
    assert.equal(await deleteGroup(group), 68);
    await a.leave();
    assert.equal(await deleteGroup(group), 0);
    assert.equal((await group.describe()).errorCode, 69);
    assert.equal(only(await group.offsets([1])).startOffset, -1n);
    assert.equal(await deleteGroup(group), 69);
    assert.equal(await commit(group), 0);
  }),

  scenario('the requests of other group types find no group, even in an empty share group', async (t) => {
    const group = await ShareGroup.initialized(t, 1);
    const [a, groupId] = [group.member('a'), group.id];
    const { name } = group.topic;
    const consumer = { groupId, memberId: 'c', rebalanceTimeoutMs: 1000, subscribedTopicNames: [name] };
    const classic = {
      groupId,
      sessionTimeoutMs: 30_000,
      protocolType: 'consumer',
      protocols: [{ name: 'range' }],
    };
    for (const hasMember of [false, true]) {
      if (hasMember) await a.join();
      const fetched = await t.call(OffsetFetch, 9, {
        groups: [{ groupId, topics: [{ name, partitionIndexes: [0] }] }],
      });
      const left = await t.call(LeaveGroup, 5, { groupId, members: [{ memberId: 'a' }] });
      assert.deepEqual(
        [
          (await t.call(ConsumerGroupHeartbeat, 1, { ...consumer, topicPartitions: [] })).errorCode,
          only((await t.call(ConsumerGroupDescribe, 1, { groupIds: [groupId] })).groups).errorCode,
          only((await t.call(DescribeGroups, 6, { groups: [groupId] })).groups).errorCode,
          (await t.call(JoinGroup, 9, classic)).errorCode,
          (await t.call(Heartbeat, 4, { groupId, memberId: 'a' })).errorCode,
          only(left.members).errorCode,
          await commit(group, 8),
          await commit(group),
          only(fetched.groups).errorCode,
          (await t.call(OffsetDelete, 0, { groupId, topics: [{ name, partitions: [{}] }] })).errorCode,
        ],
        [69, 69, 69, 23, 25, 25, 69, 69, 0, 69],
      );
    }
  }),

  scenario('a share member cannot take over the id of a group that only has offsets', async (t) => {
    const group = await ShareGroup.create(t, 1);
    assert.equal(await commit(group), 0);
    const topics = [{ topicName: group.topic.name }];
    assert.deepEqual(
      [
        (await group.member('a').join()).errorCode,
        (await group.describe()).errorCode,
        (await group.alter([0])).errorCode,
        (await t.call(DeleteShareGroupOffsets, 0, { groupId: group.id, topics })).errorCode,
      ],
      [69, 69, 69, 69],
    );
  }),
];
