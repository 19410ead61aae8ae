/**
 * InitProducerId v0-5. Without a transactional id, each call gives a new producer id. With one, it gives the next
 * epoch, which fences the last producer. An open transaction is aborted first, and the client is told to ask again.
 * From v3 a producer may name its id and epoch, to go on after an error.
 */
import { NO_PRODUCER } from '../../coordinator/transaction/transaction.ts';
import { initProducer, type Outcome } from '../../coordinator/transaction/transitions.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import { InitProducerId, type InitProducerIdRequest } from '../../protocol/messages/init-producer-id.ts';
import { handler, type Node } from '../handler.ts';
import { fencedAs } from './fenced.ts';

function decide(request: InitProducerIdRequest, { config, transactions }: Node): Outcome | Promise<Outcome> {
  const { transactionalId, transactionTimeoutMs: timeoutMs, producerId, producerEpoch } = request;
  if ((producerId === -1n) !== (producerEpoch === -1) || transactionalId === '')
    return { errorCode: ErrorCode.INVALID_REQUEST };
  if (transactionalId === null) return transactions.newProducer();
  if (timeoutMs <= 0 || timeoutMs > config.get('transaction.max.timeout.ms'))
    return { errorCode: ErrorCode.INVALID_TRANSACTION_TIMEOUT };
  return transactions.change(
    transactionalId,
    initProducer(timeoutMs, producerId === -1n ? undefined : request),
  );
}

export const initProducerId = handler(InitProducerId, async (request, { node, version }) => {
  const { errorCode, producer = NO_PRODUCER } = await decide(request, node);
  const { producerId, producerEpoch } = producer;
  return { errorCode: fencedAs(errorCode, version >= 4), producerId, producerEpoch };
});
