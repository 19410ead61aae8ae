import { AlterShareGroupOffsets } from '../../../src/protocol/messages/alter-share-group-offsets.ts';
import { DeleteShareGroupOffsets } from '../../../src/protocol/messages/delete-share-group-offsets.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { DescribeShareGroupOffsets } from '../../../src/protocol/messages/describe-share-group-offsets.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { batch } from '../support/batches.ts';
import { append, only } from '../support/requests.ts';
import { ShareGroup } from './members.ts';

async function deleteOffsets({ t, id }: ShareGroup, ...names: string[]): Promise<number[]> {
  const topics = names.map((topicName) => ({ topicName }));
  const { errorCode, responses } = await t.call(DeleteShareGroupOffsets, 0, { groupId: id, topics });
  return [errorCode, ...responses.map((topic) => topic.errorCode)];
}

export default [
  scenario('every version describes altered offsets, and v1 their lag', async (t) => {
    const group = await ShareGroup.create(t, 3);
    await append(t, group.topic, [batch(['a', 'b', 'c'])]);
    await group.alter([1, 5]);
    await group.awaitInitialized(group.topic, 2);
    await t.eachVersion(DescribeShareGroupOffsets, async (version) => {
      // A partition that does not exist is left out, because Kafka retries for half a minute before it answers.
      const described = await group.offsets([0, 1, 2], version);
      assert.deepEqual(
        described.map(({ errorCode, startOffset, lag }) => [errorCode, startOffset, lag]),
        [
          [0, 1n, version > 0 ? 2n : -1n],
          [0, 5n, version > 0 ? -5n : -1n],
          [0, -1n, -1n],
        ],
      );
      const all = await t.call(DescribeShareGroupOffsets, version, {
        groups: [{ groupId: group.id, topics: null }],
      });
      assert.equal(only(only(all.groups).topics).partitions.length, 2);
    });
  }),

  scenario('an unknown group or topic has no offsets, and no error', async (t) => {
    const group = await ShareGroup.create(t, 1);
    const topics = [t.name('missing'), group.topic.name].map((topicName) => ({ topicName, partitions: [0] }));
    const { groups } = await t.call(DescribeShareGroupOffsets, 1, {
      groups: [topics, [], null].map((each) => ({ groupId: group.id, topics: each })),
    });
    assert.deepEqual(
      groups.map((each) => [
        each.errorCode,
        ...each.topics.map(({ partitions }) => only(partitions).startOffset),
      ]),
      [[0, -1n, -1n], [0], [0]],
    );
  }),

  scenario('altering creates an empty group, and gives 3 for what does not exist', async (t) => {
    const group = await ShareGroup.create(t, 1);
    const partitions = [0, 1].map((partitionIndex) => ({ partitionIndex, startOffset: 7 }));
    const topics = [group.topic.name, t.name('missing')].map((topicName) => ({ topicName, partitions }));
    const { responses } = await t.call(AlterShareGroupOffsets, 0, { groupId: group.id, topics });
    assert.deepEqual(
      responses.map((topic) => topic.partitions.map(({ errorCode }) => errorCode)),
      [
        [3, 3],
        [0, 3],
      ],
    );
    const { groupState, groupEpoch } = await group.describe();
    assert.deepEqual([groupState, groupEpoch], ['Empty', 1]);
    assert.equal((await t.call(AlterShareGroupOffsets, 0, { groupId: '', topics })).errorCode, 24);
  }),

  scenario('offsets change only while the group is empty', async (t) => {
    const group = await ShareGroup.initialized(t, 1);
    const a = group.member('a');
    await a.join();
    assert.equal((await group.alter([4])).errorCode, 68);
    assert.deepEqual(await deleteOffsets(group, group.topic.name), [68]);
    await a.leave();
    assert.equal((await group.alter([4])).errorCode, 0);
    assert.equal(only(await group.offsets([0])).startOffset, 4n);
  }),

  scenario('deleted offsets are gone, and the next member starts the topic afresh', async (t) => {
    const group = await ShareGroup.create(t, 2);
    const [name, missing] = [group.topic.name, t.name('missing')];
    assert.deepEqual(await deleteOffsets(group, name), [69]);
    assert.equal((await t.call(DeleteShareGroupOffsets, 0, { groupId: '', topics: [] })).errorCode, 24);
    await group.initialize(group.topic, 2);
    assert.deepEqual(await deleteOffsets(group, missing, name), [0, 0, 3]);
    assert.deepEqual(await deleteOffsets(group, name), [0, 3]);
    assert.equal(only(await group.offsets([0])).startOffset, -1n);
    await group.member('a').awaitAssignment('x0 x1');
    assert.equal(only(await group.offsets([1])).startOffset, -1n);
  }),

  scenario('a topic that is deleted and created again has no offsets', async (t) => {
    const group = await ShareGroup.initialized(t, 1);
    await t.call(DeleteTopics, 4, { topicNames: [group.topic.name], timeoutMs: 30_000 });
    await group.awaitMetadata('deletion');
    const again = await group.addTopic('x', 1);
    assert.equal(only(await group.offsets([0], 1, again)).startOffset, -1n);
    const { groups } = await t.call(DescribeShareGroupOffsets, 1, {
      groups: [{ groupId: group.id, topics: null }],
    });
    assert.deepEqual(only(groups).topics, []);
  }),
];
