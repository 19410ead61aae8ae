import assert from 'node:assert/strict';
import { AlterPartitionReassignments } from '../../../src/protocol/messages/alter-partition-reassignments.ts';
import { scenario, versionsOf } from '../../harness/scenario.ts';

export default [
  scenario('at every version one node takes only the assignment that is in place', async (t) => {
    const { name } = await t.createTopic();
    const { nodeId } = t.target;
    const asked = [[nodeId], null, [], [nodeId + 1], [nodeId, nodeId]].map((replicas) => ({ replicas }));
    const topics = [
      { name, partitions: [...asked, { partitionIndex: 1, replicas: [nodeId] }] },
      { name: t.name('none'), partitions: [{ replicas: [nodeId] }] },
      { name, partitions: [] },
    ];
    for (const version of versionsOf(AlterPartitionReassignments)) {
      const request = { topics, allowReplicationFactorChange: version === 0 };
      const { errorCode, responses } = await t.call(AlterPartitionReassignments, version, request);
      const codes = responses.map(({ partitions }) => partitions.map((each) => each.errorCode));
      assert.deepEqual([errorCode, codes], [0, [[0, 85, 39, 39, 39, 3], [3], []]]);
      assert.deepEqual((await t.call(AlterPartitionReassignments, version, {})).responses, []);
    }
  }),
];
