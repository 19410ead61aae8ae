import { DeleteTopics } from '../../../src/protocol/messages/delete-topics.ts';
import { OffsetCommit } from '../../../src/protocol/messages/offset-commit.ts';
import { OffsetFetch } from '../../../src/protocol/messages/offset-fetch.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { commit, fetch, offsets, UNKNOWN_ID } from './offsets.ts';

export default [
  scenario('what every version commits, every version fetches', async (t) => {
    const topic = await t.createTopic('orders', { partitions: 2 });
    await t.eachVersion(OffsetCommit, async (version) => {
      const groupId = t.name(`v${version}`);
      const sent = {
        partitionIndex: 1,
        committedOffset: 42n,
        committedLeaderEpoch: 0,
        committedMetadata: 'ü',
      };
      assert.deepEqual(await commit(t, groupId, [[topic, [sent]]], version), [0]);
      await t.eachVersion(OffsetFetch, async (fetchVersion) => {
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
      });
    });
  }),

  scenario(
    'an unknown group, topic or partition has offset -1, and only an unknown id is an error',
    async (t) => {
      const topic = await t.createTopic();
      const unknown = { name: t.name('unknown'), id: UNKNOWN_ID };
      await t.eachVersion(OffsetFetch, async (version) => {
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
      });
    },
  ),

  scenario('from v8 one fetch serves several groups in order, whatever member it names', async (t) => {
    const topic = await t.createTopic();
    const [x, y] = [t.name('x'), t.name('y')];
    await commit(t, x, [[topic, [{ committedOffset: 1 }]]]);
    await commit(t, y, [[topic, [{ committedOffset: 2 }]]]);
    await t.eachVersion([OffsetFetch, 8], async (version) => {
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
    });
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
];
