import { DescribeQuorum } from '../../protocol/messages/describe-quorum.ts';
import { brokerEndpoint } from '../endpoints.ts';
import { handler } from '../handler.ts';

/** DescribeQuorum v0-2. The embedded controller has no listener, so a single broker reports its own listener. */
export const describeQuorum = handler(DescribeQuorum, async (request, context) => {
  const { node, peer, version } = context;
  const response = await node.controller.forward(DescribeQuorum, request, version, context);
  const nodes = response.nodes.map(({ nodeId, listeners }) => {
    if (listeners.length > 0) return { nodeId, listeners };
    const endpoint = brokerEndpoint(node.image.brokers.get(nodeId), context);
    return { nodeId, listeners: endpoint ? [{ name: peer.listenerName, ...endpoint }] : [] };
  });
  return { ...response, nodes };
});
