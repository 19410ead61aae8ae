import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { ZERO_UUID } from '../../../src/protocol/uuid.ts';
import { assert } from '../../harness/assert.ts';
import type { Topic } from '../../harness/context.ts';
import { scenario } from '../../harness/scenario.ts';
import { awaitGroup, describe, gather, pair } from './members.ts';
import { commit, type Commits, fetch, offsets, UNKNOWN_ID } from './offsets.ts';

export default [
  scenario(
    'generation -1 works on a new or empty group, and a member’s commit follows the rebalance',
    async (t) => {
      const topic = await t.createTopic();
      const [a, b] = pair(t);
      const outsider = { memberId: '', generationIdOrMemberEpoch: -1 };
      const codes = async (): Promise<unknown[]> => [
        await a.commit(topic),
        await a.commit(topic, outsider),
        await a.commit(topic, { generationIdOrMemberEpoch: -1 }),
        await a.commit(topic, { generationIdOrMemberEpoch: 5 }),
        await a.commit(topic, { memberId: 'stranger' }),
      ];
      assert.equal(await a.commit(topic, outsider), 0);
      await gather(t, a);
      assert.deepEqual(await codes(), [27, 25, 22, 22, 25]);
      await a.sync([a]);
      assert.deepEqual(await codes(), [0, 25, 22, 22, 25]);
      const joining = b.join();
      await awaitGroup(t, a.groupId, 'PreparingRebalance', 2);
      assert.deepEqual(await codes(), [0, 25, 22, 22, 25]);
      await a.leave();
      await joining;
      await b.leave();
      assert.deepEqual(await codes(), [25, 0, 0, 25, 25]);
    },
  ),

  scenario('a member of an unknown group gets 22, and from v9 69', async (t) => {
    const topic = await t.createTopic();
    const [a] = pair(t);
    await t.eachVersion(OffsetCommit, async (version) => {
      assert.equal(await a.commit(topic, { generationIdOrMemberEpoch: 0 }, version), version >= 9 ? 69 : 22);
    });
    assert.equal((await describe(t, a.groupId)).groupState, 'Dead');
  }),

  scenario('an unknown partition gives 3, an unknown id 100 and long metadata 12, each alone', async (t) => {
    const topic = await t.createTopic('orders', { partitions: 3 });
    const unknown = { name: t.name('unknown'), id: UNKNOWN_ID };
    const partitions = [
      { partitionIndex: 0, committedOffset: 5, committedMetadata: 'é'.repeat(4096) },
      { partitionIndex: 1, committedOffset: 6, committedMetadata: 'x'.repeat(4097) },
      { partitionIndex: 3 },
      { partitionIndex: -1 },
    ];
    for (const version of [2, 9, 10]) {
      const groupId = t.name(`v${version}`);
      const topics: [Topic, Commits][] = [
        [topic, partitions],
        [unknown, [{}]],
        [{ name: '', id: ZERO_UUID }, [{}]],
      ];
      const missing = version >= 10 ? 100 : 3;
      assert.deepEqual(await commit(t, groupId, topics, version), [3, 3, 0, 12, missing, missing]);
      assert.deepEqual(await offsets(t, groupId, null), [5n]);
    }
  }),

  scenario('a group’s error covers long metadata, but not unknown partitions', async (t) => {
    const { name } = await t.createTopic();
    const partitions = [{ partitionIndex: 0, committedMetadata: 'x'.repeat(5000) }, { partitionIndex: 1 }];
    const request = {
      groupId: t.name('group'),
      generationIdOrMemberEpoch: 1,
      topics: [{ name, partitions }],
    };
    assert.deepEqual((await t.call(OffsetCommit, 8, request)).topics[0]?.partitions, [
      { partitionIndex: 1, errorCode: 3 },
      { partitionIndex: 0, errorCode: 22 },
    ]);
  }),

  scenario('a commit with nothing to store makes no group', async (t) => {
    const topic = await t.createTopic();
    const groupId = t.name('group');
    assert.deepEqual(await commit(t, groupId, []), []);
    assert.deepEqual(
      await commit(t, groupId, [
        [topic, []],
        [{ name: t.name('unknown'), id: UNKNOWN_ID }, []],
      ]),
      [],
    );
    assert.deepEqual(await commit(t, groupId, [[topic, [{ partitionIndex: 1 }]]]), [3]);
    assert.equal((await describe(t, groupId)).groupState, 'Dead');
  }),

  scenario('any int64 is an offset, null metadata is empty, and the last of a repeat wins', async (t) => {
    const topic = await t.createTopic('orders', { partitions: 3 });
    const groupId = t.name('group');
    const first = [
      { partitionIndex: 0, committedOffset: 2n ** 63n - 1n, committedMetadata: null },
      { partitionIndex: 1, committedOffset: -(2n ** 63n), committedLeaderEpoch: -7 },
      { partitionIndex: 2, committedOffset: 9 },
      { partitionIndex: 2, committedOffset: 8 },
    ];
    const topics: [Topic, Commits][] = [
      [topic, first],
      [topic, [{ partitionIndex: 2, committedOffset: 7 }]],
    ];
    assert.deepEqual(await commit(t, groupId, topics), [0, 0, 0, 0, 0]);
    const fetched = await fetch(t, groupId, [
      [topic, [0, 1, 2, 2]],
      [topic, [2]],
    ]);
    assert.deepEqual(
      fetched.map(({ committedOffset }) => committedOffset),
      [2n ** 63n - 1n, -(2n ** 63n), 7n, 7n, 7n],
    );
    assert.equal(fetched[0]?.metadata, '');
  }),

  scenario('a commit may set its own retention before v5', async (t) => {
    const topic = await t.createTopic();
    const [a] = pair(t);
    for (const retentionTimeMs of [86_400_000n, 2n ** 63n - 1n]) {
      assert.equal(await a.commit(topic, { retentionTimeMs }, 4), 0);
      assert.deepEqual(await offsets(t, a.groupId, [[topic, [0]]], 10), [1n]);
    }
  }),

  scenario('a commit too large for one batch gives -1 and stores nothing', async (t) => {
    const topic = await t.createTopic();
    const groupId = t.name('group');
    const partitions = Array.from({ length: 300 }, () => ({ committedMetadata: 'x'.repeat(4000) }));
    assert.deepEqual(await commit(t, groupId, [[topic, partitions]]), Array(300).fill(-1));
    assert.deepEqual(await offsets(t, groupId, null), []);
  }),

  scenario(
    'the empty group id can hold offsets',
    async (t) => {
      const topic = await t.createTopic();
      assert.deepEqual(await commit(t, '', [[topic, [{ committedOffset: 3 }]]]), [0]);
      assert.deepEqual(await offsets(t, '', [[topic, [0]]]), [3n]);
      assert.equal((await describe(t, '')).groupState, 'Empty');
      assert.deepEqual((await t.call(DeleteGroups, 2, { groupsNames: [''] })).results[0]?.errorCode, 0);
    },
    { ownBroker: 'The empty group id has no prefix.' },
  ),
];
