import { coordinatorPartitionFor } from '../coordinator/partition-for.ts';
import type { Init } from '../protocol/codec/schema.ts';
import { ErrorCode } from '../protocol/errors.ts';
import {
  type Coordinator,
  FindCoordinator,
  type FindCoordinatorResponse,
} from '../protocol/messages/find-coordinator.ts';
import { OFFSETS_TOPIC } from '../protocol/topic-name.ts';
import { afterAutoCreation } from './auto-create.ts';
import { endpointOf } from './endpoints.ts';
import { type Context, handler } from './handler.ts';
import { NO_TRANSACTIONS } from './init-producer-id.ts';

const KeyType = { GROUP: 0, TRANSACTION: 1, SHARE: 2 } as const;
const REFUSALS: Record<number, string> = { [KeyType.TRANSACTION]: NO_TRANSACTIONS, [KeyType.SHARE]: '' };
const NOBODY = { nodeId: -1, host: '', port: -1 };

function locate(key: string, keyType: number, context: Context): Init<Coordinator> {
  if (keyType !== KeyType.GROUP) {
    const errorMessage = REFUSALS[keyType] ?? `There is no coordinator of type ${keyType}.`;
    return { key, ...NOBODY, errorCode: ErrorCode.INVALID_REQUEST, errorMessage };
  }
  const { image } = context.node;
  const partitions = image.topic(OFFSETS_TOPIC)?.partitions;
  const leader = partitions?.[coordinatorPartitionFor(key, partitions.length)]?.leader;
  const endpoint = leader === undefined ? undefined : endpointOf(image.brokers.get(leader), context);
  return { key, ...(endpoint ?? { ...NOBODY, errorCode: ErrorCode.COORDINATOR_NOT_AVAILABLE }) };
}

/** FindCoordinator v0-6. From v4 it takes many keys. The first call for a group creates `__consumer_offsets`. */
export const findCoordinator = handler(FindCoordinator, ({ key, keyType, coordinatorKeys }, context) => {
  const reply = (): Init<FindCoordinatorResponse> => {
    if (context.version >= 4)
      return { coordinators: coordinatorKeys.map((each) => locate(each, keyType, context)) };
    const found = locate(key, keyType, context);
    return { errorMessage: found.errorCode ? 'The coordinator is not ready; ask again.' : 'NONE', ...found };
  };
  const isAsked = keyType === KeyType.GROUP && (context.version < 4 || coordinatorKeys.length > 0);
  return isAsked && !context.node.image.topic(OFFSETS_TOPIC)
    ? afterAutoCreation([OFFSETS_TOPIC], context.node, reply)
    : reply();
});
