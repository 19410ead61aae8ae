import type { Init } from '../../../src/protocol/codec/schema.ts';
import { AlterPartitionReassignments } from '../../../src/protocol/messages/alter-partition-reassignments.ts';
import { ElectLeaders, type ElectLeadersRequest } from '../../../src/protocol/messages/elect-leaders.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { UNKNOWN_NODE } from '../support/requests.ts';

export default [
  scenario('at every version one node takes only the assignment that is in place', async (t) => {
    const { name } = await t.createTopic();
    const { nodeId } = t.target;
    const asked = [[nodeId], null, [], [UNKNOWN_NODE], [nodeId, nodeId]].map((replicas) => ({ replicas }));
    const topics = [
      { name, partitions: [...asked, { partitionIndex: 1, replicas: [nodeId] }] },
      { name: t.name('none'), partitions: [{ replicas: [nodeId] }] },
      { name, partitions: [] },
    ];
    await t.eachVersion(AlterPartitionReassignments, async (version) => {
      const request = { topics, allowReplicationFactorChange: version === 0 };
      const { errorCode, responses } = await t.call(AlterPartitionReassignments, version, request);
      const codes = responses.map(({ partitions }) => partitions.map((each) => each.errorCode));
      assert.deepEqual([errorCode, codes], [0, [[0, 85, 39, 39, 39, 3], [3], []]]);
      assert.deepEqual((await t.call(AlterPartitionReassignments, version, {})).responses, []);
    });
  }),

  scenario('at every version of ElectLeaders one node needs no election', async (t) => {
    const { name } = await t.createTopic();
    const topicPartitions = [
      { topic: name, partitions: [0, 1, -1, 0] },
      { topic: t.name('none'), partitions: [0] },
    ];
    await t.eachVersion(ElectLeaders, async (version) => {
      const elect = async (request: Init<ElectLeadersRequest>): Promise<unknown> => {
        const { errorCode, replicaElectionResults } = await t.call(ElectLeaders, version, request);
        return [
          errorCode,
          ...replicaElectionResults.map(({ partitionResult }) =>
            partitionResult.map((each) => each.errorCode),
          ),
        ];
      };
      for (const electionType of version === 0 ? [0] : [0, 1]) {
        assert.deepEqual(await elect({ electionType, topicPartitions }), [0, [84, 3, 3, 84], [3]]);
        assert.deepEqual(await elect({ electionType, topicPartitions: [] }), [0]);
      }
      if (version > 0)
        assert.deepEqual(await elect({ electionType: 2, topicPartitions }), [42, [42, 42, 42, 42], [42]]);
    });
  }),
];
