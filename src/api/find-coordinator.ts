import { coordinatorPartitionFor } from '../coordinator/partition-for.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import {
  type Coordinator,
  FindCoordinator,
  type FindCoordinatorResponse,
} from '../protocol/messages/find-coordinator.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import { afterAutoCreation } from './auto-create.ts';
import { endpointOf } from './endpoints.ts';
import { type Context, handler } from './handler.ts';

/** By key type. */
const TOPICS = [OFFSETS_TOPIC, TRANSACTIONS_TOPIC];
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
  const reply = (): Init<FindCoordinatorResponse> => {
    if (context.version >= 4)
      return { coordinators: coordinatorKeys.map((each) => locate(each, keyType, context)) };
    const found = locate(key, keyType, context);
    return { errorMessage: found.errorCode ? 'The coordinator is not ready; ask again.' : 'NONE', ...found };
  };
  const asked = context.version < 4 || coordinatorKeys.length > 0 ? TOPICS[keyType] : undefined;
  return asked && !context.node.image.topic(asked)
    ? afterAutoCreation([asked], context.node, reply)
    : reply();
});
