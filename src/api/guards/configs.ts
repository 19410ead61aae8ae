/**
 * Guards for the config requests. Broker, logger and client metrics settings are authorized on the cluster resource.
 */
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import { ResourceType } from '../../metadata/image.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import type { AlterConfigsResponse } from '../../protocol/messages/alter-configs.ts';
import type {
  DescribeConfigsRequest,
  DescribeConfigsResponse,
} from '../../protocol/messages/describe-configs.ts';
import type { Access } from '../../security/authorizer.ts';
import type { OperationName } from '../../security/operations.ts';
import { type Denial, denied, type GuardContext, type Guard, serveInOrder } from './guard.ts';

interface ConfigResource {
  readonly resourceType: number;
  readonly resourceName: string;
}

const isKnown = ({ resourceType }: ConfigResource): boolean =>
  Object.values<number>(ResourceType).includes(resourceType);

function authorizationError(
  { resourceType, resourceName }: ConfigResource,
  operation: OperationName,
  access: Access,
): (ConfigResource & Denial) | undefined {
  const kind =
    resourceType === ResourceType.TOPIC ? 'TOPIC' : resourceType === ResourceType.GROUP ? 'GROUP' : 'CLUSTER';
  if (access.authorize(operation, kind, kind === 'CLUSTER' ? CLUSTER_NAME : resourceName)) return undefined;
  return { resourceType, resourceName, ...denied(`${kind}_AUTHORIZATION_FAILED`, operation) };
}

export const describeConfigs: Guard<DescribeConfigsRequest, DescribeConfigsResponse> = async (
  request,
  { access, serve },
) => {
  // If any resource has an unknown type, the handler fails every resource, so there is nothing to authorize.
  if (!request.resources.every(isKnown)) return serve(request);
  const refusals = request.resources.map((resource) =>
    authorizationError(resource, 'DESCRIBE_CONFIGS', access),
  );
  const resources = request.resources.filter((_, index) => !refusals[index]);
  const { results = [] } = await serve({ ...request, resources });
  return { results: [...results, ...refusals.filter((refusal) => refusal !== undefined)] };
};

/** Guards both AlterConfigs and IncrementalAlterConfigs. */
export async function alterConfigs<Request extends { resources: ConfigResource[] }>(
  request: Request,
  { access, serve }: GuardContext<Request, AlterConfigsResponse>,
): Promise<Init<AlterConfigsResponse>> {
  return {
    responses: await serveInOrder(
      request.resources,
      (resource) => {
        const refusal = isKnown(resource) ? authorizationError(resource, 'ALTER_CONFIGS', access) : undefined;
        const omitsMessage =
          resource.resourceType === ResourceType.BROKER ||
          resource.resourceType === ResourceType.BROKER_LOGGER;
        return refusal && omitsMessage ? { ...refusal, errorMessage: null } : refusal;
      },
      async (resources) => (await serve({ ...request, resources })).responses,
    ),
  };
}
