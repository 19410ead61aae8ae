import { NO_PRODUCER } from '../../coordinator/transaction/transaction.ts';
import { end } from '../../coordinator/transaction/transitions.ts';
import { EndTxn } from '../../protocol/messages/end-txn.ts';
import { handler } from '../handler.ts';
import { fencedAs } from './fenced.ts';

/**
 * EndTxn v0-5. The reply comes once the outcome is in the coordinator's log, and the markers follow. v5 is transaction
 * version 2: its reply has the epoch for the next transaction.
 */
export const endTxn = handler(EndTxn, async (request, { node, version }) => {
  const transition = end(request, request.committed, version >= 5 ? 2 : 0);
  const { errorCode, producer = NO_PRODUCER } = await node.transactions.change(
    request.transactionalId,
    transition,
  );
  const { producerId, producerEpoch } = producer;
  return { errorCode: fencedAs(errorCode, version >= 2), producerId, producerEpoch };
});
