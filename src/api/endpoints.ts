import type { BrokerState } from '../metadata/image.ts';
import { isInProcess } from '../network/peer.ts';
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

/**
 * Returns the controller id to report to clients, which send their admin requests to that node. Any broker can forward
 * admin requests, but the id must belong to a broker that the response lists.
 */
export function advertisedControllerId(context: Context): number {
  const { nodeId, image } = context.node;
  return image.brokers.get(nodeId)?.fenced === false ? nodeId : (reachableBrokerIds(context)[0] ?? -1);
}
