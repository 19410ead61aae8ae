import type { Partition } from '../../replica/partition.ts';
import { brokerEndpoint } from '../endpoints.ts';
import type { Context } from '../handler.ts';

/**
 * Returns the follower from which a consumer in this rack should read, or undefined if it should stay with the leader.
 * This is Kafka's RackAwareReplicaSelector (KIP-392). The leader keeps the consumers of its own rack.
 */
export function preferredReadReplica(
  { followers }: Partition,
  rack: string,
  fetchOffset: number,
  context: Context,
): number | undefined {
  const { image, nodeId } = context.node;
  const isInRack = (brokerId: number): boolean => {
    const broker = image.brokers.get(brokerId);
    return broker?.fenced === false && brokerEndpoint(broker, context)?.rack === rack;
  };
  if (!followers?.selectsReplicas || isInRack(nodeId)) return undefined;
  return followers.followersHolding(fetchOffset).find(isInRack);
}
