import { startCluster } from '../../src/index.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { rawClient } from '../support/broker.ts';
import { kitOn } from '../testing/support.ts';

const FEW_PARTITIONS = { 'offsets.topic.num.partitions': 2, 'transaction.state.log.num.partitions': 2 };

export async function clusterOn({ config, ...options } = {}) {
  const kit = await kitOn({ ...options, config: { ...FEW_PARTITIONS, ...config } }, startCluster);
  return { ...kit, cluster: kit.broker };
}

export const portOf = (address) => Number(address.split(':').at(-1));

export const dialNode = (address) => rawClient({ host: '127.0.0.1', port: portOf(address) });

/** Returns what one node's Metadata response says about the brokers and about a topic's first partition. */
export async function metadataFrom(address, name = 'orders') {
  const { brokers, topics } = await (await dialNode(address)).call(Metadata, 12, { topics: [{ name }] });
  const [{ leaderId, isrNodes }] = topics[0].partitions;
  const sorted = brokers.toSorted((one, other) => one.nodeId - other.nodeId);
  return {
    ids: sorted.map(({ nodeId }) => nodeId),
    addresses: sorted.map(({ host, port }) => `${host}:${port}`),
    leader: leaderId,
    isr: isrNodes.toSorted((one, other) => one - other),
  };
}
