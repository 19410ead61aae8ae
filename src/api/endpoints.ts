import { type BrokerState, type PartitionState, UNASSIGNED_DIRECTORY } from '../metadata/image.ts';
import { isInProcess } from '../network/peer.ts';
import { ZERO_UUID } from '../protocol/uuid.ts';
import type { Context } from './handler.ts';

export interface Endpoint {
  readonly nodeId: number;
  readonly host: string;
  readonly port: number;
  readonly rack: string | null;
}

/** Returns a broker's address on the listener that this client used, or undefined if it has no such listener. */
export function brokerEndpoint(
  broker: BrokerState | undefined,
  { node, peer }: Context,
): Endpoint | undefined {
  const registered = broker?.endPoints.find(({ name }) => name === peer.listenerName);
  if (!broker || !registered) return undefined;
  const listener = node.config.listeners.find(({ name }) => name === peer.listenerName);
  // Without an advertised host, the client gets the address that it connected to. That works for this broker, and for
  // every broker of a local cluster, because they all listen on the same addresses.
  const sharesAddress = broker.brokerId === node.nodeId || node.config.form === 'local';
  const usesConnectedAddress = sharesAddress && listener?.advertisedHost === undefined;
  const connectedHost = peer.remoteAddress === listener?.gateway ? 'localhost' : peer.localAddress;
  const host = usesConnectedAddress ? connectedHost : registered.host;
  return { nodeId: broker.brokerId, host, port: registered.port, rack: broker.rack };
}

/** Returns the ids of the live brokers that have the listener that this client used. */
export function reachableBrokerIds({ node, peer }: Context): number[] {
  return node.image
    .liveBrokers()
    .filter(({ endPoints }) => isInProcess(peer) || endPoints.some(({ name }) => name === peer.listenerName))
    .map(({ brokerId }) => brokerId);
}

/** Returns the replicas whose broker is not reachable, or whose log directory has been reported as failed (KIP-858). */
export function offlineReplicas(
  { replicas, directories }: PartitionState,
  reachable: readonly number[],
  { node: { config, image } }: Context,
): number[] {
  return replicas.filter((brokerId, at) => {
    if (!reachable.includes(brokerId)) return true;
    const [online = [], directory = ZERO_UUID] = [image.brokers.get(brokerId)?.logDirs, directories[at]];
    if (!config.quorum || online.length === 0 || online.includes(directory)) return false;
    return directory !== ZERO_UUID && directory !== UNASSIGNED_DIRECTORY;
  });
}

/**
 * Returns the controller id to report to clients, which send their admin requests to that node. Any broker can forward
 * admin requests, but the id must belong to a broker that the response lists.
 */
export function advertisedControllerId(context: Context): number {
  const { nodeId, image } = context.node;
  return image.brokers.get(nodeId)?.fenced === false ? nodeId : (reachableBrokerIds(context)[0] ?? -1);
}
