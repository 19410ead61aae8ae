/** Requests for settings. Those of brokers, loggers and client metrics count as the cluster's. */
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
import { type Denial, denied, type Gate, type Guard, inPlace } from './guard.ts';

interface Named {
  readonly resourceType: number;
  readonly resourceName: string;
}

const isKnown = ({ resourceType }: Named): boolean =>
  Object.values<number>(ResourceType).includes(resourceType);

function refusalOf(
  { resourceType, resourceName }: Named,
  operation: OperationName,
  access: Access,
): (Named & Denial) | undefined {
  const kind =
    resourceType === ResourceType.TOPIC ? 'TOPIC' : resourceType === ResourceType.GROUP ? 'GROUP' : 'CLUSTER';
  if (access.permits(operation, kind, kind === 'CLUSTER' ? CLUSTER_NAME : resourceName)) return undefined;
  return { resourceType, resourceName, ...denied(`${kind}_AUTHORIZATION_FAILED`, operation) };
}

export const describeConfigs: Guard<DescribeConfigsRequest, DescribeConfigsResponse> = async (
  request,
  { access, serve },
) => {
  // One unknown type fails them all.
  if (!request.resources.every(isKnown)) return serve(request);
  const refusals = request.resources.map((resource) => refusalOf(resource, 'DESCRIBE_CONFIGS', access));
  const resources = request.resources.filter((_, index) => !refusals[index]);
  const { results = [] } = await serve({ ...request, resources });
  return { results: [...results, ...refusals.filter((refusal) => refusal !== undefined)] };
};

/** Also for IncrementalAlterConfigs. */
export async function alterConfigs<Request extends { resources: Named[] }>(
  request: Request,
  { access, serve }: Gate<Request, AlterConfigsResponse>,
): Promise<Init<AlterConfigsResponse>> {
  return {
    responses: await inPlace(
      request.resources,
      (resource) => {
        const refusal = isKnown(resource) ? refusalOf(resource, 'ALTER_CONFIGS', access) : undefined;
        const isBare =
          resource.resourceType === ResourceType.BROKER ||
          resource.resourceType === ResourceType.BROKER_LOGGER;
        return refusal && isBare ? { ...refusal, errorMessage: null } : refusal;
      },
      async (resources) => (await serve({ ...request, resources })).responses,
    ),
  };
}
