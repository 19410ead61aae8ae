/**
 * InitProducerId v0-5. Without a transactional id, each request gets a new producer id. With one, it gets the next
 * producer epoch, which fences the previous producer. An open transaction is aborted first, and the client is told to
 * retry. From v3 a producer may send its current id and epoch, to continue after an error (KIP-360).
 */
import { NO_PRODUCER } from '../../coordinator/transaction/metadata.ts';
import {
  initProducerIdTransition,
  type TransitionOutcome,
} from '../../coordinator/transaction/transitions.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { InitProducerId, type InitProducerIdRequest } from '../../protocol/messages/init-producer-id.ts';
import { handler, type Node } from '../handler.ts';
import { downgradeFencedError } from './fenced.ts';

function decide(
  request: InitProducerIdRequest,
  { config, transactions }: Node,
): TransitionOutcome | Promise<TransitionOutcome> {
  const { transactionalId, transactionTimeoutMs: timeoutMs, producerId, producerEpoch } = request;
  if ((producerId === -1n) !== (producerEpoch === -1) || transactionalId === '')
    return { errorCode: ErrorCode.INVALID_REQUEST };
  if (transactionalId === null) return transactions.allocateProducerId();
  if (timeoutMs <= 0 || timeoutMs > config.get('transaction.max.timeout.ms'))
    return { errorCode: ErrorCode.INVALID_TRANSACTION_TIMEOUT };
  return transactions.runTransition(
    transactionalId,
    initProducerIdTransition(timeoutMs, producerId === -1n ? undefined : request),
  );
}

export const initProducerId = handler(InitProducerId, async (request, { node, version }) => {
  const { errorCode, producer = NO_PRODUCER } = await decide(request, node);
  const { producerId, producerEpoch } = producer;
  return { errorCode: downgradeFencedError(errorCode, version >= 4), producerId, producerEpoch };
});
