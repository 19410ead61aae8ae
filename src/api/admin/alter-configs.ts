/** AlterConfigs v0-2 and IncrementalAlterConfigs v0-1. */
import {
  type AlterConfigsContext,
  decideIncrementalAlterConfigs,
  alterConfigsErrorResponse,
  decideAlterConfigs,
} from '../../controller/alter-configs.ts';
import type { ControllerDecision } from '../../controller/state.ts';
import { type MetadataImage, ResourceType } from '../../metadata/image.ts';
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { asKafkaError } from '../../protocol/errors.ts';
import { AlterConfigs, type AlterConfigsResponse } from '../../protocol/messages/alter-configs.ts';
import { IncrementalAlterConfigs } from '../../protocol/messages/incremental-alter-configs.ts';
import { type Handler, handler } from '../handler.ts';

interface Alterations {
  resources: { resourceType: number; resourceName: string }[];
  validateOnly: boolean;
}

type Reply = Init<AlterConfigsResponse>;

const resourceKey = ({ resourceType, resourceName }: Partial<Alterations['resources'][number]>): string =>
  `${resourceType} ${resourceName}`;

const isBrokerResource = ({ resourceType }: Alterations['resources'][number]): boolean =>
  resourceType === ResourceType.BROKER || resourceType === ResourceType.BROKER_LOGGER;

/**
 * Creates a handler that validates broker settings locally before it forwards the request. The controller of a cluster
 * stores a broker's settings without validating them, so the broker does a dry run on its own metadata image and
 * forwards only the changes that pass. Changes to loggers are never forwarded.
 */
function validatingHandler<Request extends Alterations>(
  api: Api<Request, AlterConfigsResponse>,
  decide: (image: MetadataImage, request: Request, context: AlterConfigsContext) => ControllerDecision<Reply>,
): Handler<Request, AlterConfigsResponse> {
  return handler(api, async (request, context): Promise<Reply> => {
    const { node, version } = context;
    const forward = (resources: Request['resources']): Promise<AlterConfigsResponse> =>
      node.controller.forward(api, { ...request, resources } as Init<Request>, version, context);
    if (node.config.form === 'lone') return forward(request.resources);
    const brokerResources = request.resources.filter(isBrokerResource);
    let dryRun: Reply;
    try {
      dryRun = decide(node.image, { ...request, resources: brokerResources, validateOnly: true }, node).reply;
    } catch (error) {
      return alterConfigsErrorResponse(asKafkaError(error), request);
    }
    const localResults = (dryRun.responses ?? []).map((result) =>
      result.errorCode || result.resourceType === ResourceType.BROKER_LOGGER ? result : undefined,
    );
    const notForwarded = new Set(brokerResources.filter((_, index) => localResults[index]));
    const { responses } = await forward(request.resources.filter((resource) => !notForwarded.has(resource)));
    // This broker returns the results in request order, although Kafka's controllers may respond in another order.
    const results = new Map(
      [...responses, ...localResults.flatMap((each) => each ?? [])].map((each) => [resourceKey(each), each]),
    );
    return { responses: request.resources.flatMap((resource) => results.get(resourceKey(resource)) ?? []) };
  });
}

export const alterConfigs = validatingHandler(AlterConfigs, decideAlterConfigs);
export const incrementalAlterConfigs = validatingHandler(
  IncrementalAlterConfigs,
  decideIncrementalAlterConfigs,
);
