import { ErrorCode, refusal } from '../protocol/errors.ts';
import { InitProducerId } from '../protocol/messages/init-producer-id.ts';
import { handler } from './handler.ts';

export const NO_TRANSACTIONS = 'This broker does not serve transactions; leave the transactional id unset.';

const NO_PRODUCER = { producerId: -1, producerEpoch: -1 };

/** InitProducerId v0-5, for idempotent producers. Each call gives a new id, whichever one the client had before. */
export const initProducerId = handler(
  InitProducerId,
  async ({ transactionalId, producerId, producerEpoch }, { node }) => {
    if (transactionalId !== null || (producerId === -1n) !== (producerEpoch === -1)) {
      return { ...NO_PRODUCER, errorCode: ErrorCode.INVALID_REQUEST };
    }
    try {
      return { producerId: await node.controller.nextProducerId(), producerEpoch: 0 };
    } catch (error) {
      refusal(error);
      // The one refusal that every client retries.
      return { ...NO_PRODUCER, errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS };
    }
  },
);
