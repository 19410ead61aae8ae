/** The test kit's methods that only a cluster has: `leaderOf` and `node`. */
import type { Cluster } from '../cluster/cluster.ts';
import { View } from '../cluster/view.ts';
import { badOption } from '../config/argument-checks.ts';
import { UserError } from '../host/errors.ts';
import { requireTopic, partitionRangeClause } from '../admin/local/topics.ts';
import { readNodeId, readPartition } from './arguments.ts';
import type { ServiceUnderTest } from './service-under-test.ts';
import type { ClusterNode } from './types.ts';

interface ClusterKit {
  leaderOf(topic: unknown, partition: unknown): number;
  node(id: unknown): ClusterNode;
}

/** Returns the cluster's extra methods. `underTest` must run a cluster, and not a single broker. */
export function clusterKit(underTest: ServiceUnderTest): ClusterKit {
  const { brokerCount, policies } = underTest.config;

  const runAndSettle = (work: (cluster: Cluster) => void | Promise<void>) => (): Promise<void> =>
    underTest.change(async (service) => {
      const cluster = service as Cluster;
      // Give the followers the current high watermark, which they would otherwise learn one Fetch later. If a follower
      // became the leader with an ISR below min.insync.replicas, it could not advance its high watermark. Timing would
      // then decide whether the last acknowledged records are visible.
      if (policies.fencesBrokersOnDisconnect) new View(cluster).propagateHighWatermarks();
      await work(cluster);
      await cluster.settled();
      underTest.checkOpen();
    });

  return {
    leaderOf(topicName, partition) {
      const { topic: name, partition: index } = readPartition(topicName, partition);
      underTest.checkOpen();
      const { view } = underTest;
      if (!view) throw new UserError('OTTLA_NO_LEADER', 'The cluster is restarting; await that first.');
      const topic = requireTopic(name, view);
      const state = topic.partitions[index];
      if (state) return state.leader;
      throw badOption(`There is no partition ${index}: ${partitionRangeClause(topic)}.`);
    },

    node(given) {
      const id = readNodeId(given, brokerCount);
      const takeDown = (how: 'killNode' | 'stopNode'): (() => Promise<void>) =>
        runAndSettle(async (cluster) => {
          await cluster[how](id);
          cluster.switchboard.rejoin(id);
        });
      return {
        kill: takeDown('killNode'),
        stop: takeDown('stopNode'),
        start: runAndSettle((cluster) => cluster.startNode(id)),
        isolate: runAndSettle((cluster) => {
          if (!cluster.broker(id))
            throw new UserError('OTTLA_NODE_DOWN', `Node ${id} is down; start() it before you isolate it.`);
          cluster.switchboard.isolate(id);
        }),
        rejoin: runAndSettle((cluster) => cluster.switchboard.rejoin(id)),
      };
    },
  };
}
