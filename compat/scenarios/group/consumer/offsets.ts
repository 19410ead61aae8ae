import { OffsetFetch } from '../../../../src/protocol/messages/offset-fetch.ts';
import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { Producer, transactional } from '../../transaction/producer.ts';
import { commit, offsets } from '../offsets.ts';
import { Group } from './consumers.ts';

const AT_ONE = [{ partitionIndex: 0, committedOffset: 1 }];

export default [
  scenario('a commit at an earlier epoch works for partitions held since then', async (t) => {
    const group = await Group.create(t, 2);
    const [a, b] = [group.consumer('a'), group.consumer('b')];
    await a.join();
    await b.join();
    assert.equal(await a.beat(), '2: x0');
    assert.deepEqual(await a.commit([0, 1]), [0, 0]);
    await group.settle(a, b);
    assert.deepEqual(await a.commit([0], 2), [0]);
    assert.deepEqual(await a.commit([0, 1], 2), [113, 113]);
    assert.deepEqual(await a.commit([0], 1), [113]);
    assert.deepEqual(await a.commit([0], 4, 10), [113]);
    assert.deepEqual(await a.commit([0], -1), [113]);
    assert.deepEqual(await b.commit([1], 2), [113]);
    assert.deepEqual(await offsets(t, group.id, [[group.topic, [0, 1]]]), [2n, 2n]);
    // At its own epoch, a member may commit for any partition.
    assert.deepEqual(await a.commit([1], 3, 10), [0]);
    await b.leave();
    assert.equal(await a.beat(), '4: x0 x1');
    assert.deepEqual(await a.commit([1], 3), [113]);
  }),

  scenario(
    'a member commits from version 9, a stranger never, and a tool when the group is empty',
    async (t) => {
      const group = await Group.create(t, 1);
      const [a, stranger] = [group.consumer('a'), group.consumer('stranger')];
      await a.join();
      assert.deepEqual(await a.commit([0], 2, 8), [35]);
      assert.deepEqual(await stranger.commit([0], 2, 8), [25]);
      assert.deepEqual(await commit(t, group.id, [[group.topic, AT_ONE]]), [25]);
      await a.leave();
      assert.deepEqual(await a.commit([0], 2), [25]);
      assert.deepEqual(await commit(t, group.id, [[group.topic, AT_ONE]], 2), [0]);
      assert.equal(await group.status(), 'Empty 3 of 0');
    },
  ),

  transactional('a transaction commits for a member by the same rule, or for nobody', async (t) => {
    const group = await Group.create(t, 1);
    const a = group.consumer('a');
    await a.join();
    await a.beat({ subscribedTopicNames: [group.topic.name, t.name('missing')] });
    const producer = await Producer.started(t, 1);
    await producer.addOffsets(group.id);
    const callers = [
      ['a', 3],
      ['a', 2],
      ['a', 1],
      ['a', 4],
      ['b', 3],
      ['', -1],
      ['', -2],
    ] as const;
    for (const version of [3, 6]) {
      const [codes, stale] = [[] as number[], version < 6 ? 22 : 113];
      for (const [memberId, generationIdOrMemberEpoch] of callers)
        codes.push(
          await producer.commitOffset(
            group.id,
            group.topic,
            9,
            { memberId, generationIdOrMemberEpoch },
            version,
          ),
        );
      assert.deepEqual(codes, [0, 0, stale, stale, 25, 0, 25]);
    }
    await producer.end(true);
    assert.deepEqual(await offsets(t, group.id, null), [9n]);
  }),

  scenario('a fetch that names a member needs its exact epoch', async (t) => {
    const group = await Group.create(t, 1);
    const a = group.consumer('a');
    await a.join();
    await a.commit([0]);
    const callers = [
      ['a', 2],
      ['a', 1],
      ['a', -1],
      ['b', 2],
      ['', -1],
      [null, 2],
      [null, -1],
    ] as const;
    for (const version of [9, 10]) {
      const named = [{ name: group.topic.name, topicId: group.topic.id, partitionIndexes: [0] }];
      for (const topics of [named, null]) {
        const codes = [];
        for (const [memberId, memberEpoch] of callers) {
          const groups = [{ groupId: group.id, memberId, memberEpoch, topics }];
          codes.push((await t.call(OffsetFetch, version, { groups })).groups[0]?.errorCode);
        }
        assert.deepEqual(codes, [0, 113, 113, 25, 25, -1, 0]);
      }
    }
    assert.deepEqual(await offsets(t, group.id, null, 7), [2n]);
  }),
];
