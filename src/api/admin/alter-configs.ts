/** AlterConfigs v0-2 and IncrementalAlterConfigs v0-1. */
import {
  type AlterRules,
  amendConfigs,
  refuseAlterations,
  replaceConfigs,
} from '../../controller/alter-configs.ts';
import type { ControllerDecision } from '../../controller/state.ts';
import { type MetadataImage, ResourceType } from '../../metadata/image.ts';
import type { Api, Init } from '../../protocol/codec/schema.ts';
import { refusal } from '../../protocol/errors.ts';
import { AlterConfigs, type AlterConfigsResponse } from '../../protocol/messages/alter-configs.ts';
import { IncrementalAlterConfigs } from '../../protocol/messages/incremental-alter-configs.ts';
import { type Handler, handler } from '../handler.ts';

interface Alterations {
  resources: { resourceType: number; resourceName: string }[];
  validateOnly: boolean;
}

type Reply = Init<AlterConfigsResponse>;

const keyOf = ({ resourceType, resourceName }: Partial<Alterations['resources'][number]>): string =>
  `${resourceType} ${resourceName}`;

const isOfBroker = ({ resourceType }: Alterations['resources'][number]): boolean =>
  resourceType === ResourceType.BROKER || resourceType === ResourceType.BROKER_LOGGER;

/**
 * A controller of several brokers stores whatever it is sent for one of them. So the broker first tries the changes to
 * brokers' settings on its own image, and passes on only those that it could follow. Loggers never leave it.
 */
function triedFirst<Request extends Alterations>(
  api: Api<Request, AlterConfigsResponse>,
  decide: (image: MetadataImage, request: Request, rules: AlterRules) => ControllerDecision<Reply>,
): Handler<Request, AlterConfigsResponse> {
  return handler(api, async (request, context): Promise<Reply> => {
    const { node, version } = context;
    const forward = (resources: Request['resources']): Promise<AlterConfigsResponse> =>
      node.controller.forward(api, { ...request, resources } as Init<Request>, version, context);
    if (node.config.form === 'lone') return forward(request.resources);
    const own = request.resources.filter(isOfBroker);
    let trial: Reply;
    try {
      trial = decide(node.image, { ...request, resources: own, validateOnly: true }, node).reply;
    } catch (error) {
      return refuseAlterations(refusal(error), request);
    }
    const answered = (trial.responses ?? []).map((result) =>
      result.errorCode || result.resourceType === ResourceType.BROKER_LOGGER ? result : undefined,
    );
    const kept = new Set(own.filter((_, index) => answered[index]));
    const { responses } = await forward(request.resources.filter((resource) => !kept.has(resource)));
    // In the order of the request, which Kafka's controllers do not keep.
    const results = new Map(
      [...responses, ...answered.flatMap((each) => each ?? [])].map((each) => [keyOf(each), each]),
    );
    return { responses: request.resources.flatMap((resource) => results.get(keyOf(resource)) ?? []) };
  });
}

export const alterConfigs = triedFirst(AlterConfigs, replaceConfigs);
export const incrementalAlterConfigs = triedFirst(IncrementalAlterConfigs, amendConfigs);
