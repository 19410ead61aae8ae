import { NO_PRODUCER } from '../../coordinator/transaction/metadata.ts';
import { endTxnTransition } from '../../coordinator/transaction/transitions.ts';
import { EndTxn } from '../../protocol/messages/end-txn.ts';
import { handler } from '../handler.ts';
import { downgradeFencedError } from './fenced.ts';

/**
 * EndTxn v0-5. The response is sent once the outcome is in the transaction log, and the markers are written afterwards.
 * v5 is transaction version 2, and its response has the producer epoch for the next transaction.
 */
export const endTxn = handler(EndTxn, async (request, { node, version }) => {
  const transition = endTxnTransition(request, request.committed, version >= 5 ? 2 : 0);
  const { errorCode, producer = NO_PRODUCER } = await node.transactions.runTransition(
    request.transactionalId,
    transition,
  );
  const { producerId, producerEpoch } = producer;
  return { errorCode: downgradeFencedError(errorCode, version >= 2), producerId, producerEpoch };
});
