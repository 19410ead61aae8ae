import { coordinatorPartitionFor } from '../coordinator/runtime/partition-for.ts';
import { COORDINATOR_DEFINITIONS, type CoordinatorDefinition } from '../coordinator/table.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { HTTP_LOOKUP, REGISTRY_LOOKUP } from '../protocol/http-lookup.ts';
import {
  type Coordinator,
  FindCoordinator,
  type FindCoordinatorResponse,
} from '../protocol/messages/find-coordinator.ts';
import { accessFor } from './access.ts';
import { autoCreateAndRespond } from './auto-create.ts';
import { brokerEndpoint } from './endpoints.ts';
import { denied } from './guards/guard.ts';
import { type Context, handler } from './handler.ts';

const NO_NODE = { nodeId: -1, host: '', port: -1 };

const coordinatorOfType = (keyType: number, version: number): CoordinatorDefinition | undefined =>
  COORDINATOR_DEFINITIONS.find((each) => each.keyType === keyType && version >= (each.minVersion ?? 0));

const canonicalKey = (key: string, coordinator: CoordinatorDefinition | undefined): string | undefined =>
  coordinator?.canonicalKey ? coordinator.canonicalKey(key) : key;

function locate(key: string, keyType: number, context: Context): Init<Coordinator> {
  const coordinator = coordinatorOfType(keyType, context.version);
  const hashed = canonicalKey(key, coordinator);
  if (!coordinator || hashed === undefined) {
    const isKnownType = COORDINATOR_DEFINITIONS.some((each) => each.keyType === keyType);
    const errorMessage = isKnownType ? '' : `There is no coordinator of type ${keyType}.`;
    return { key, ...NO_NODE, errorCode: ErrorCode.INVALID_REQUEST, errorMessage };
  }
  const { image } = context.node;
  const partitions = image.topic(coordinator.topic)?.partitions;
  const leader = partitions?.[coordinatorPartitionFor(hashed, partitions.length)]?.leader;
  const endpoint = leader === undefined ? undefined : brokerEndpoint(image.brokers.get(leader), context);
  return { key, ...(endpoint ?? { ...NO_NODE, errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE }) };
}

/**
 * FindCoordinator v0-6. From v4 it takes many keys, and v6 adds those of share-partitions.
 * The first request for a key type creates its internal topic.
 *
 * `ottla activity` sends the reserved key of `HTTP_LOOKUP`, and gets the address of the HTTP API. `ottla schemas` does
 * the same with `REGISTRY_LOOKUP`.
 */
export const findCoordinator = handler(FindCoordinator, ({ key, keyType, coordinatorKeys }, context) => {
  if (keyType === HTTP_LOOKUP.keyType && key === HTTP_LOOKUP.key)
    return { ...NO_NODE, ...context.node.events?.httpAddress()?.api };
  if (keyType === REGISTRY_LOOKUP.keyType && key === REGISTRY_LOOKUP.key) {
    const { instance, path, ...address } = context.node.events?.httpAddress()?.registry ?? {};
    return { ...NO_NODE, ...address, errorMessage: instance ? `${instance}${path}` : null };
  }
  const keys = context.version >= 4 ? coordinatorKeys : [key];
  const [access, coordinator] = [accessFor(context), coordinatorOfType(keyType, context.version)];
  const forbidden = new Set(
    access && coordinator
      ? keys.filter((each) => !access.authorize(...coordinator.requiredAccess(each)))
      : [],
  );
  const [operation, kind] = coordinator?.requiredAccess(key) ?? [];
  const denial = operation && kind && denied(`${kind}_AUTHORIZATION_FAILED`, operation);
  const buildResponse = (): Init<FindCoordinatorResponse> => {
    if (context.version >= 4)
      return {
        coordinators: keys.map((each) =>
          forbidden.has(each)
            ? { key: each, ...NO_NODE, ...(kind === 'CLUSTER' ? denial : { errorCode: denial?.errorCode }) }
            : locate(each, keyType, context),
        ),
      };
    if (forbidden.has(key)) return { ...NO_NODE, ...denial };
    const found = locate(key, keyType, context);
    return { errorMessage: found.errorCode ? 'The coordinator is not ready; ask again.' : 'NONE', ...found };
  };
  const topicName = keys.some((each) => !forbidden.has(each) && canonicalKey(each, coordinator) !== undefined)
    ? coordinator?.topic
    : undefined;
  return topicName && !context.node.image.topic(topicName)
    ? autoCreateAndRespond([topicName], context.node, buildResponse)
    : buildResponse();
});
