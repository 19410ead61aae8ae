import { ErrorCode } from '../../protocol/errors.ts';
import { DescribeCluster } from '../../protocol/messages/describe-cluster.ts';
import { clusterOperations } from '../access.ts';
import { advertisedControllerId, brokerEndpoint } from '../endpoints.ts';
import { handler } from '../handler.ts';

const EndpointType = { BROKER: 1, CONTROLLER: 2 } as const;

/**
 * DescribeCluster v0-2. From v1 the client names the endpoint type that it wants. From v2 it can list fenced brokers.
 */
export const describeCluster = handler(DescribeCluster, (request, context) => {
  const { image, clusterId } = context.node;
  if (request.endpointType !== EndpointType.BROKER) {
    const isKnown = request.endpointType === EndpointType.CONTROLLER;
    return {
      errorCode: isKnown ? ErrorCode.MISMATCHED_ENDPOINT_TYPE : ErrorCode.UNSUPPORTED_ENDPOINT_TYPE,
      errorMessage: `This is a broker, not an endpoint of type ${request.endpointType}; give it as a bootstrap server.`,
    };
  }
  const listed = request.includeFencedBrokers ? [...image.brokers.values()] : image.liveBrokers();
  return {
    clusterId,
    controllerId: advertisedControllerId(context),
    brokers: listed.flatMap((broker) => {
      const endpoint = brokerEndpoint(broker, context);
      return endpoint ? { ...endpoint, brokerId: broker.brokerId, isFenced: broker.fenced } : [];
    }),
    clusterAuthorizedOperations: request.includeClusterAuthorizedOperations
      ? clusterOperations(context)
      : undefined,
  };
});
