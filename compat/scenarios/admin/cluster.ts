import type { Init } from '../../../src/protocol/codec/schema.ts';
import { CreateAcls } from '../../../src/protocol/messages/create-acls.ts';
import { DeleteAcls } from '../../../src/protocol/messages/delete-acls.ts';
import { DescribeAcls } from '../../../src/protocol/messages/describe-acls.ts';
import {
  DescribeQuorum,
  type DescribeQuorumResponse,
} from '../../../src/protocol/messages/describe-quorum.ts';
import { ListPartitionReassignments } from '../../../src/protocol/messages/list-partition-reassignments.ts';
import { type FeatureUpdateKey, UpdateFeatures } from '../../../src/protocol/messages/update-features.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { codesIn, creationOf } from '../../security/acls/setup.ts';
import { only, pinCases } from '../support/requests.ts';

const METADATA_LOG = { topicName: '__cluster_metadata', partitions: [{ partitionIndex: 0 }] };
const ANY = 1;
const ANY_ACL = {
  resourceTypeFilter: ANY,
  resourceNameFilter: null,
  patternTypeFilter: ANY,
  principalFilter: null,
  hostFilter: null,
  operation: ANY,
  permissionType: ANY,
};

export default [
  scenario(
    'every version of DescribeQuorum shows one voter, which leads',
    async (t) => {
      const { nodeId } = t.target;
      // The metadata log's offsets and times differ between brokers, so they are not compared.
      const view = ({ topics, nodes, ...reply }: DescribeQuorumResponse): Record<string, unknown> => {
        const { currentVoters, highWatermark, leaderEpoch, ...quorum } = only(only(topics).partitions);
        const { replicaId, replicaDirectoryId, logEndOffset, lastFetchTimestamp, lastCaughtUpTimestamp } =
          only(currentVoters);
        return {
          reply,
          quorum,
          voter: { nodeId: replicaId, replicaDirectoryId, timestamp: lastFetchTimestamp },
          isSound:
            leaderEpoch > 0 &&
            highWatermark > 0n &&
            logEndOffset >= highWatermark &&
            lastCaughtUpTimestamp === lastFetchTimestamp,
          nodes: nodes.map((node) => ({ nodeId: node.nodeId, listenerCount: node.listeners.length })),
        };
      };
      await t.eachVersion(DescribeQuorum, async (version) => {
        const reply = await t.call(DescribeQuorum, version, { topics: [METADATA_LOG] }, { view });
        const { leaderId, currentVoters } = only(only(reply.topics).partitions);
        assert.deepEqual(
          [leaderId, only(currentVoters).replicaId, view(reply).isSound],
          [nodeId, nodeId, true],
        );
      });
    },
    { needs: 'one node' },
  ),

  scenario('DescribeQuorum gives 3 unless it names the metadata log alone', async (t) => {
    const partitions = (...indexes: number[]): (typeof METADATA_LOG)[] => [
      { ...METADATA_LOG, partitions: indexes.map((partitionIndex) => ({ partitionIndex })) },
    ];
    await pinCases<(typeof METADATA_LOG)[], number[]>(
      {
        'no topic': [[], []],
        'no partition': [partitions(), []],
        'another partition': [partitions(1), [3]],
        'the partition twice': [partitions(0, 0), [3, 3]],
        'the topic twice': [
          [METADATA_LOG, METADATA_LOG],
          [3, 3],
        ],
        'another topic': [[{ ...METADATA_LOG, topicName: '__consumer_offsets' }], [3]],
      },
      async (topics) =>
        (await t.call(DescribeQuorum, 2, { topics })).topics.flatMap((topic) =>
          topic.partitions.map(({ errorCode }) => errorCode),
        ),
    );
  }),

  scenario('no partition is being reassigned, and unknown ones are no error', async (t) => {
    const { name } = await t.createTopic();
    const named = [name, name, t.name('missing'), 'a b'].map((each) => ({
      name: each,
      partitionIndexes: [0, 7, -1],
    }));
    for (const topics of [null, [], named]) {
      const reply = await t.call(ListPartitionReassignments, 0, { topics });
      assert.deepEqual([reply.errorCode, reply.topics], [0, []]);
    }
  }),

  scenario(
    'every version of DescribeAcls gives 54 without an authorizer',
    async (t) => {
      const narrow = {
        ...ANY_ACL,
        resourceTypeFilter: 2,
        resourceNameFilter: '',
        patternTypeFilter: 3,
        principalFilter: 'x',
      };
      await t.eachVersion(DescribeAcls, async (version) => {
        for (const filter of [ANY_ACL, narrow])
          assert.equal((await t.call(DescribeAcls, version, filter)).errorCode, 54);
      });
    },
    { needs: 'no authorizer' },
  ),

  scenario(
    'every version of CreateAcls and DeleteAcls gives 54 without an authorizer, and closes on a type 0',
    async (t) => {
      const rule = creationOf('User:nobody', ['READ', 'TOPIC', t.name('orders')]);
      const filter = { ...ANY_ACL, resourceNameFilter: rule.resourceName };
      await t.eachVersion(CreateAcls, async (version) => {
        assert.deepEqual(codesIn(await t.call(CreateAcls, version, { creations: [rule, rule] })), [54]);
        assert.deepEqual(codesIn(await t.call(DeleteAcls, version, { filters: [filter, filter] })), [54]);
      });
      await t.connect().expectClose(t.main.frame(CreateAcls, 3, { creations: [{ ...rule, operation: 0 }] }));
      await t.connect().expectClose(t.main.frame(DeleteAcls, 3, { filters: [{ ...filter, operation: 0 }] }));
    },
    { needs: 'no authorizer' },
  ),

  scenario('DescribeAcls with a filter for the unknown closes the connection', async (t) => {
    for (const field of ['resourceTypeFilter', 'patternTypeFilter', 'operation', 'permissionType']) {
      const connection = t.connect();
      await connection.expectClose(connection.frame(DescribeAcls, 3, { ...ANY_ACL, [field]: 0 }));
    }
  }),

  scenario(
    'every version of UpdateFeatures accepts the level that a feature has, and gives 95 for one that it cannot have',
    async (t) => {
      type Updates = Init<FeatureUpdateKey>[];
      const to = (feature: string, maxVersionLevel: number): Init<FeatureUpdateKey> => ({
        feature,
        maxVersionLevel,
      });
      await t.eachVersion(UpdateFeatures, async (version) => {
        await pinCases<Updates, number>(
          {
            nothing: [[], 0],
            'the same levels': [[to('group.version', 1), to('transaction.version', 2)], 0],
            'too high': [[to('group.version', 1), to('transaction.version', 9)], 95],
            negative: [[to('group.version', -1)], 95],
            'lower, as an upgrade': [[to('transaction.version', 1)], 95],
            'an unknown feature': [[to('no.such.version', 1)], 95],
            'an unknown feature at 0': [[to('no.such.version', 0)], 95],
            'metadata from the future': [[to('metadata.version', 999)], 95],
          },
          async (featureUpdates) => (await t.call(UpdateFeatures, version, { featureUpdates })).errorCode,
        );
      });
      await pinCases<Init<FeatureUpdateKey>, number>(
        {
          'a downgrade': [{ ...to('transaction.version', 1), upgradeType: 2 }, 0],
          'a downgrade of the metadata': [{ ...to('metadata.version', 7), upgradeType: 3 }, 95],
          'an unknown type': [{ ...to('group.version', 1), upgradeType: 0 }, 95],
        },
        async (update) =>
          (await t.call(UpdateFeatures, 1, { featureUpdates: [update], validateOnly: true })).errorCode,
      );
    },
    {
      ownBroker: "on a broker with other levels it would change the cluster's features",
      settings: { 'log.segment.bytes': '3000000' },
    },
  ),
];
