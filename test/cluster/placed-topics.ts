import { CreateTopics } from '../../src/protocol/messages/create-topics.ts';

/** Creates topics of one partition, each with its replicas on the given brokers, and waits until the cluster settles. */
export async function createPlacedTopics(cluster, brokerIdsByTopic) {
  const topics = Object.entries(brokerIdsByTopic).map(([name, brokerIds]) => ({
    name,
    numPartitions: -1,
    replicationFactor: -1,
    assignments: [{ partitionIndex: 0, brokerIds }],
  }));
  await cluster.broker(1).node.controller.forward(CreateTopics, { topics });
  await cluster.settled();
}
