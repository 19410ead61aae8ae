import { DescribeCluster } from '../../src/protocol/messages/describe-cluster.ts';
import { assert } from '../harness/assert.ts';
import { scenario } from '../harness/scenario.ts';

const NOT_ASKED = -(2 ** 31);

export default [
  scenario('every version names the cluster and its one broker', async (t) => {
    const { nodeId, clusterId, advertised } = t.target;
    await t.eachVersion(DescribeCluster, async (version) => {
      const reply = await t.call(DescribeCluster, version, { includeFencedBrokers: true });
      assert.deepEqual([reply.errorCode, reply.clusterId, reply.controllerId], [0, clusterId, nodeId]);
      assert.deepEqual(reply.brokers, [{ brokerId: nodeId, ...advertised, rack: null, isFenced: false }]);
      assert.equal(reply.clusterAuthorizedOperations, NOT_ASKED);
    });
  }),

  scenario('without an authorizer every cluster operation is allowed', async (t) => {
    const reply = await t.call(DescribeCluster, 2, { includeClusterAuthorizedOperations: true });
    assert.equal(reply.clusterAuthorizedOperations, 8096);
  }),

  scenario('asking a broker for controllers gives 114, and an unknown endpoint type 115', async (t) => {
    for (const version of [1, 2]) {
      const codes = [];
      for (const endpointType of [2, 0, 3, -1]) {
        codes.push((await t.call(DescribeCluster, version, { endpointType })).errorCode);
      }
      assert.deepEqual(codes, [114, 115, 115, 115]);
    }
  }),
];
