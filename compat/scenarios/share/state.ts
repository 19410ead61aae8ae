import { shareKeyText, SHARE_KEY_TYPE } from '../../../src/coordinator/share/key.ts';
import { DescribeConfigs } from '../../../src/protocol/messages/describe-configs.ts';
import { DescribeShareGroupOffsets } from '../../../src/protocol/messages/describe-share-group-offsets.ts';
import { FindCoordinator } from '../../../src/protocol/messages/find-coordinator.ts';
import { ReadShareGroupStateSummary } from '../../../src/protocol/messages/read-share-group-state-summary.ts';
import { ReadShareGroupState } from '../../../src/protocol/messages/read-share-group-state.ts';
import { WriteShareGroupState } from '../../../src/protocol/messages/write-share-group-state.ts';
import { SHARE_STATE_TOPIC } from '../../../src/protocol/topic-name.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { batch } from '../support/batches.ts';
import { append, only, pinCases, UNKNOWN_ID } from '../support/requests.ts';
import { ShareGroup } from './members.ts';
import { type Key, SharePartition } from './state-requests.ts';

const SCENARIOS = [
  scenario(
    'a key of a group, a topic id and a partition finds the coordinator, and creates its topic',
    async (t) => {
      const { key } = await SharePartition.create(t);
      await pinCases<string, number>(
        {
          whole: [shareKeyText(key), 0],
          'colons in the group id': [`${key.groupId}:a:${UNKNOWN_ID}:7`, 0],
          'no group id': [` :${UNKNOWN_ID}:0`, 42],
          'a bad topic id': [`${key.groupId}:abc:0`, 42],
          'a bad partition': [`${key.groupId}:${UNKNOWN_ID}:first`, 42],
          'a partition beyond int32': [`${key.groupId}:${UNKNOWN_ID}:2147483648`, 42],
        },
        async (text) => {
          const request = { keyType: SHARE_KEY_TYPE, coordinatorKeys: [text] };
          const view = ({ coordinators }: { coordinators: object[] }): unknown => ({
            ...coordinators[0],
            key: '',
          });
          return only((await t.call(FindCoordinator, 6, request, { view })).coordinators).errorCode;
        },
      );
      const resources = [
        {
          resourceType: 2,
          resourceName: SHARE_STATE_TOPIC,
          configurationKeys: ['cleanup.policy', 'retention.ms'],
        },
      ];
      const { configs } = only((await t.call(DescribeConfigs, 4, { resources })).results);
      assert.deepEqual(new Set(configs.map(({ value }) => value)), new Set(['-1', 'delete']));
    },
  ),

  scenario(
    'every version writes and summarizes, and only v1 carries the count of completed deliveries',
    async (t) => {
      const state = await SharePartition.create(t);
      await t.eachVersion(WriteShareGroupState, async (version) => {
        await state.delete();
        await state.initialize(1);
        assert.equal(
          await state.write({ startOffset: 5, deliveryCompleteCount: 2 }, [[6, 7, 2, 1]], version),
          0,
        );
        for (const summaryVersion of t.versionsOf(ReadShareGroupStateSummary)) {
          const { startOffset, stateEpoch, deliveryCompleteCount } = await state.summary(summaryVersion);
          const count = version > 0 && summaryVersion > 0 ? 2 : -1;
          assert.deepEqual([startOffset, stateEpoch, deliveryCompleteCount], [5n, 1, count]);
        }
      });
    },
  ),

  scenario('where batches overlap, the higher count wins and then the higher state', async (t) => {
    const state = await SharePartition.create(t);
    await state.initialize(1, 10);
    await state.write({ startOffset: -1 }, [
      [20, 29, 0, 2],
      [5, 14, 0, 1],
      [15, 19, 0, 1],
    ]);
    assert.deepEqual(await state.batches(), [
      [10, 19, 0, 1],
      [20, 29, 0, 2],
    ]);
    await state.write({ startOffset: 12 }, [
      [18, 22, 2, 1],
      [25, 25, 4, 2],
      [40, 41, 3, 5],
    ]);
    assert.deepEqual(await state.batches(), [
      [12, 17, 0, 1],
      [18, 19, 2, 1],
      [20, 24, 0, 2],
      [25, 25, 4, 2],
      [26, 29, 0, 2],
      [40, 41, 3, 5],
    ]);
  }),

  scenario(
    'a late write lowers neither the start offset nor its count, which the lag leaves out',
    async (t) => {
      const group = await ShareGroup.initialized(t, 1);
      await append(t, group.topic, [batch(Array.from('abcdefghij'))]);
      const state = new SharePartition(t, { groupId: group.id, topicId: group.topic.id, partition: 0 });
      await pinCases<[startOffset: number, count: number], [bigint, bigint]>(
        {
          first: [
            [4, 3],
            [4n, 3n],
          ],
          'an earlier start': [
            [2, 5],
            [4n, 3n],
          ],
          'a lower count': [
            [4, 1],
            [4n, 3n],
          ],
          'a later start': [
            [8, 0],
            [8n, 2n],
          ],
        },
        async ([startOffset, deliveryCompleteCount]) => {
          await state.write({ startOffset, deliveryCompleteCount });
          const described = only(await group.offsets([0], DescribeShareGroupOffsets.request.maxVersion));
          return [described.startOffset, described.lag];
        },
      );
    },
  ),

  scenario(
    'a read fences earlier leaders with 74, and an initialization earlier state epochs with 124',
    async (t) => {
      const state = await SharePartition.create(t);
      await state.initialize(3);
      assert.equal(await state.write({ stateEpoch: 3, leaderEpoch: 9 }), 0);
      assert.equal((await state.read(2)).errorCode, 0);
      assert.deepEqual(
        [(await state.read(1)).errorCode, await state.write({ stateEpoch: 3, leaderEpoch: 1 })],
        [74, 74],
      );
      assert.deepEqual(
        [await state.write({ stateEpoch: 2, leaderEpoch: 2 }), await state.initialize(2)],
        [124, 124],
      );
      assert.equal(await state.initialize(3, 8), 0);
      assert.equal((await state.read(1)).errorCode, 74);
      assert.equal((await state.summary()).leaderEpoch, 0);
      await state.delete();
      assert.deepEqual([await state.initialize(1), (await state.read(0)).errorCode], [0, 0]);
    },
  ),

  scenario('what is not initialized or negative gives 42, and an unknown partition 3', async (t) => {
    const state = await SharePartition.create(t);
    await pinCases<Partial<Key>, number[]>(
      {
        'not initialized': [{}, [42, 42, 0, 0, 0]],
        'a negative partition': [{ partition: -1 }, [42, 42, 42, 42, 42]],
        'an unknown partition': [{ partition: 1 }, [42, 42, 3, 3, 3]],
        'an unknown topic': [{ topicId: UNKNOWN_ID }, [42, 42, 3, 3, 3]],
      },
      async (fields) => {
        const other = new SharePartition(t, { ...state.key, ...fields });
        await other.awaitCoordinator();
        return [
          (await other.read()).errorCode,
          await other.write({}),
          (await other.summary()).errorCode,
          await other.delete(),
          await other.initialize(1),
        ];
      },
    );
    assert.deepEqual(
      [
        await state.initialize(-1),
        (await state.read(-1)).errorCode,
        await state.write({ leaderEpoch: -1 }),
        await state.write({ stateEpoch: -1 }),
      ],
      [42, 42, 42, 42],
    );
    const { groupId, topicId } = state.key;
    for (const request of [
      { groupId, topics: [] },
      { groupId, topics: [{ topicId, partitions: [] }] },
      { groupId: '', topics: [{ topicId, partitions: [{}] }] },
    ])
      assert.deepEqual((await t.call(ReadShareGroupState, 0, request)).results, []);
  }),
];

// These requests need CLUSTER_ACTION, and go to a coordinator that the checker does not look up.
export default SCENARIOS.map((one) => ({ ...one, needs: 'one node' }) as const);
