import { coordinatorPartitionFor } from '../coordinator/runtime/partition-for.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import {
  type Coordinator,
  FindCoordinator,
  type FindCoordinatorResponse,
} from '../protocol/messages/find-coordinator.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import { accessOf } from './access.ts';
import { afterAutoCreation } from './auto-create.ts';
import { endpointOf } from './endpoints.ts';
import { denied } from './guards/guard.ts';
import { type Context, handler } from './handler.ts';

/** By key type. */
const TOPICS = [OFFSETS_TOPIC, TRANSACTIONS_TOPIC];
const KINDS = ['GROUP', 'TRANSACTIONAL_ID'] as const;
const SHARE_KEY_TYPE = 2;
const NOBODY = { nodeId: -1, host: '', port: -1 };

function locate(key: string, keyType: number, context: Context): Init<Coordinator> {
  const topicName = TOPICS[keyType];
  if (topicName === undefined) {
    const errorMessage = keyType === SHARE_KEY_TYPE ? '' : `There is no coordinator of type ${keyType}.`;
    return { key, ...NOBODY, errorCode: ErrorCode.INVALID_REQUEST, errorMessage };
  }
  const { image } = context.node;
  const partitions = image.topic(topicName)?.partitions;
  const leader = partitions?.[coordinatorPartitionFor(key, partitions.length)]?.leader;
  const endpoint = leader === undefined ? undefined : endpointOf(image.brokers.get(leader), context);
  return { key, ...(endpoint ?? { ...NOBODY, errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE }) };
}

/** FindCoordinator v0-6. From v4 it takes many keys. The first call of each kind creates its internal topic. */
export const findCoordinator = handler(FindCoordinator, ({ key, keyType, coordinatorKeys }, context) => {
  const keys = context.version >= 4 ? coordinatorKeys : [key];
  const [access, kind] = [accessOf(context), KINDS[keyType]];
  const forbidden = new Set(
    access && kind ? keys.filter((each) => !access.permits('DESCRIBE', kind, each)) : [],
  );
  const denial = kind && denied(`${kind}_AUTHORIZATION_FAILED`, 'DESCRIBE');
  const reply = (): Init<FindCoordinatorResponse> => {
    if (context.version >= 4)
      return {
        coordinators: keys.map((each) =>
          forbidden.has(each)
            ? { key: each, ...NOBODY, errorCode: denial?.errorCode }
            : locate(each, keyType, context),
        ),
      };
    if (forbidden.has(key)) return { ...NOBODY, ...denial };
    const found = locate(key, keyType, context);
    return { errorMessage: found.errorCode ? 'The coordinator is not ready; ask again.' : 'NONE', ...found };
  };
  const asked = keys.some((each) => !forbidden.has(each)) ? TOPICS[keyType] : undefined;
  return asked && !context.node.image.topic(asked)
    ? afterAutoCreation([asked], context.node, reply)
    : reply();
});
