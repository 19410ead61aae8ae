import { ignoreUnreachable } from '../../../src/network/channel.ts';
import type { Connection, Link } from '../groups/link.ts';
import { REQUEST_TIMEOUT_MS } from './client.ts';
import type { SimulatedCluster } from './cluster.ts';

/** The address of the groups' members in the simulated network. */
const CLIENT_ID = 200;

/** Connects the members of share and Streams groups to a cluster. They follow any node's metadata, however stale. */
export function groupLink(cluster: SimulatedCluster): Link {
  const { dice, clock, tally, trace } = cluster.world;
  return {
    dice,
    trace,
    nowMs: () => clock.nowMs(),
    count: (kind, times) => tally.add(kind, times),
    latestEpoch: (topic) => cluster.stateOf({ topic, index: 0 }).leaderEpoch,
    connect(topic) {
      const { id, node } = dice.pick(cluster.machines);
      const leader = node?.image.topic(topic)?.partitions[0]!.leader ?? -1;
      return connect(cluster, leader > 0 ? leader : id, topic);
    },
  };
}

function connect(cluster: SimulatedCluster, nodeId: number, topic: string): Connection {
  const { world, network } = cluster;
  const machine = cluster.machine(nodeId);
  const { node } = machine;
  const channel = network.channel(CLIENT_ID, nodeId);
  let isClosed = false;
  return {
    get isOpen() {
      return !isClosed && machine.state === 'up' && machine.node === node;
    },
    get leaderEpoch() {
      const replica = this.isOpen ? cluster.replicaOn(nodeId, { topic, index: 0 }) : undefined;
      return replica?.isLeader ? replica.leaderEpoch : -1;
    },
    async call(api, version, request) {
      if (!this.isOpen) return world.sleep(10).then(() => undefined);
      const timer = world.clock.after(REQUEST_TIMEOUT_MS, () => this.close());
      const response = await channel.call(api, request, version).catch(ignoreUnreachable);
      timer.cancel();
      if (!response) this.close();
      return response;
    },
    close() {
      isClosed = true;
      channel.close();
    },
  };
}
