import assert from 'node:assert/strict';
import type { Init } from '../../../src/protocol/codec/schema.ts';
import { DeleteGroups } from '../../../src/protocol/messages/delete-groups.ts';
import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import {
  OffsetCommit,
  type OffsetCommitRequestPartition,
} from '../../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch, type OffsetFetchResponseTopic } from '../../../src/protocol/messages/offset-fetch.ts';
import { ZERO_UUID } from '../../../src/protocol/uuid.ts';
import type { Context, Topic } from '../../harness/context.ts';
import { scenario, versionsOf } from '../../harness/scenario.ts';
import { awaitGroup, describe, gather, pair } from './members.ts';

type Commits = Init<OffsetCommitRequestPartition>[];

const UNKNOWN_ID = 'b3R0bGEtdW5rbm93bi1pZA';

/** Commits as a tool does, without being a member. Gives each partition's code, in the order of the reply. */
async function commit(
  t: Context,
  groupId: string,
  topics: [Topic, Commits][],
  version = 9,
): Promise<number[]> {
  const request = {
    groupId,
    topics: topics.map(([{ name, id }, partitions]) => ({ name, topicId: id, partitions })),
  };
  const reply = await t.call(OffsetCommit, version, request);
  return reply.topics.flatMap(({ partitions }) => partitions.map(({ errorCode }) => errorCode));
}

async function fetch(
  t: Context,
  groupId: string,
  wanted: [Topic, number[]][] | null,
  version = 9,
): Promise<OffsetFetchResponseTopic['partitions']> {
  const topics =
    wanted?.map(([{ name, id }, partitionIndexes]) => ({ name, topicId: id, partitionIndexes })) ?? null;
  const request = { groupId, topics, groups: [{ groupId, topics }], requireStable: true };
  const reply = await t.call(OffsetFetch, version, request);
  const group = version >= 8 ? reply.groups[0]! : reply;
  assert.equal(group.errorCode, 0);
  return group.topics.flatMap(({ partitions }) => partitions);
}

async function offsets(...args: Parameters<typeof fetch>): Promise<bigint[]> {
  return (await fetch(...args)).map(({ committedOffset }) => committedOffset);
}

export default [
  scenario('what every version commits, every version fetches', async (t) => {
    const topic = await t.createTopic('orders', { partitions: 2 });
    for (const version of versionsOf(OffsetCommit)) {
      const groupId = t.name(`v${version}`);
      const sent = {
        partitionIndex: 1,
        committedOffset: 42n,
        committedLeaderEpoch: 0,
        committedMetadata: 'ü',
      };
      assert.deepEqual(await commit(t, groupId, [[topic, [sent]]], version), [0]);
      for (const fetchVersion of versionsOf(OffsetFetch)) {
        const none = {
          partitionIndex: 0,
          committedOffset: -1n,
          committedLeaderEpoch: -1,
          metadata: '',
          errorCode: 0,
        };
        const committedLeaderEpoch = version >= 6 && fetchVersion >= 5 ? 0 : -1;
        const stored = {
          ...none,
          partitionIndex: 1,
          committedOffset: 42n,
          committedLeaderEpoch,
          metadata: 'ü',
        };
        assert.deepEqual(await fetch(t, groupId, [[topic, [1, 0]]], fetchVersion), [stored, none]);
        if (fetchVersion >= 2) assert.deepEqual(await fetch(t, groupId, null, fetchVersion), [stored]);
      }
    }
  }),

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
    for (const version of versionsOf(OffsetCommit))
      assert.equal(await a.commit(topic, { generationIdOrMemberEpoch: 0 }, version), version >= 9 ? 69 : 22);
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
    'an unknown group, topic or partition has offset -1, and only an unknown id is an error',
    async (t) => {
      const topic = await t.createTopic();
      const unknown = { name: t.name('unknown'), id: UNKNOWN_ID };
      for (const version of versionsOf(OffsetFetch)) {
        const fetched = await fetch(
          t,
          t.name('group'),
          [
            [unknown, [0]],
            [topic, [-1, 5]],
            [topic, []],
          ],
          version,
        );
        assert.deepEqual(
          fetched.map(({ partitionIndex, committedOffset, errorCode }) => [
            partitionIndex,
            committedOffset,
            errorCode,
          ]),
          version >= 10
            ? [
                [-1, -1n, 0],
                [5, -1n, 0],
                [0, -1n, 100],
              ]
            : [
                [0, -1n, 0],
                [-1, -1n, 0],
                [5, -1n, 0],
              ],
        );
        assert.deepEqual(await fetch(t, t.name('group'), [], version), []);
      }
    },
  ),

  scenario('from v8 one fetch serves several groups in order, whatever member it names', async (t) => {
    const topic = await t.createTopic();
    const [x, y] = [t.name('x'), t.name('y')];
    await commit(t, x, [[topic, [{ committedOffset: 1 }]]]);
    await commit(t, y, [[topic, [{ committedOffset: 2 }]]]);
    for (const version of versionsOf(OffsetFetch, 8)) {
      const asked = [y, t.name('unknown'), x, y].map((groupId) => ({
        groupId,
        memberId: 'm',
        memberEpoch: 3,
        topics: null,
      }));
      const { groups } = await t.call(OffsetFetch, version, { groups: asked });
      assert.deepEqual(
        groups.map(({ errorCode, topics }) => [errorCode, topics[0]?.partitions[0]?.committedOffset]),
        [
          [0, 2n],
          [0, undefined],
          [0, 1n],
          [0, 2n],
        ],
      );
      assert.deepEqual((await t.call(OffsetFetch, version, { groups: [] })).groups, []);
    }
  }),

  scenario('a deleted topic’s offsets go, and a new topic of its name starts without any', async (t) => {
    const [gone, kept] = [await t.createTopic('gone'), await t.createTopic('kept')];
    const groupId = t.name('group');
    await commit(t, groupId, [
      [gone, [{ committedOffset: 1 }]],
      [kept, [{ committedOffset: 2 }]],
    ]);
    await t.call(DeleteTopics, 5, { topicNames: [gone.name], timeoutMs: 30_000 }, { unrecorded: true });
    await t.main.callUntil(OffsetFetch, 7, { groupId, topics: null }, ({ topics }) => topics.length === 1);
    const again = await t.createTopic('gone');
    assert.deepEqual(
      await offsets(t, groupId, [
        [again, [0]],
        [kept, [0]],
      ]),
      [-1n, 2n],
    );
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
