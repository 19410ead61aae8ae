import type { BrokerState } from '../metadata/image.ts';
import { isInProcess } from '../network/peer.ts';
import type { Context } from './handler.ts';

export interface Endpoint {
  readonly nodeId: number;
  readonly host: string;
  readonly port: number;
  readonly rack: string | null;
}

/** Where this client can reach a broker: at that broker's listener of the name on which the client came. */
export function endpointOf(broker: BrokerState | undefined, { node, peer }: Context): Endpoint | undefined {
  const registered = broker?.endPoints.find(({ name }) => name === peer.listenerName);
  if (!broker || !registered) return undefined;
  const listener = node.config.listeners.find(({ name }) => name === peer.listenerName);
  // The nodes of a local cluster all listen on the same addresses.
  const isHere = broker.brokerId === node.nodeId || node.config.form === 'local';
  const followsClient = isHere && listener?.advertisedHost === undefined;
  const host = followsClient ? peer.localAddress : registered.host;
  return { nodeId: broker.brokerId, host, port: registered.port, rack: broker.rack };
}

/** The brokers that are up, and that have the listener on which this client came. */
export function reachableIds({ node, peer }: Context): number[] {
  return node.image
    .liveBrokers()
    .filter(({ endPoints }) => isInProcess(peer) || endPoints.some(({ name }) => name === peer.listenerName))
    .map(({ brokerId }) => brokerId);
}

/** Clients send admin requests there, and any broker forwards them. It must be one of those that the reply lists. */
export function controllerIdOf(context: Context): number {
  const { nodeId, image } = context.node;
  return image.brokers.get(nodeId)?.fenced === false ? nodeId : (reachableIds(context)[0] ?? -1);
}
