/**
 * ListTransactions v0-2. An id must pass every filter that is set: its state, its producer id, from v1 the time since
 * its last transaction began, and from v2 an RE2 pattern for the whole id.
 */
import { STATES, type Transaction } from '../../coordinator/transaction/transaction.ts';
import { refusal } from '../../protocol/errors.ts';
import { ListTransactions, type TransactionState } from '../../protocol/messages/list-transactions.ts';
import { compilePattern } from '../../protocol/pattern.ts';
import { handler } from '../handler.ts';

export const listTransactions = handler(ListTransactions, async (request, { node }) => {
  const [states, producerIds] = [new Set(request.stateFilters), new Set(request.producerIdFilters)];
  let matches;
  try {
    matches = request.transactionalIdPattern ? compilePattern(request.transactionalIdPattern) : () => true;
  } catch (error) {
    return { errorCode: refusal(error).code };
  }
  const nowMs = node.clock.nowMs();
  const passes = ([transactionalId, { state, producerId, startedMs }]: [string, Transaction]): boolean =>
    (states.size === 0 || states.has(state)) &&
    (producerIds.size === 0 || producerIds.has(producerId)) &&
    (request.durationFilter < 0n || nowMs - startedMs > request.durationFilter) &&
    matches(transactionalId);

  const lists = await node.transactions.lookAtAll<TransactionState[] | number>(
    (byId) =>
      [...byId].filter(passes).map(([transactionalId, { producerId, state }]) => ({
        transactionalId,
        producerId,
        transactionState: state,
      })),
    (errorCode) => errorCode,
  );
  const errorCode = lists.find((list) => typeof list === 'number');
  if (errorCode !== undefined) return { errorCode };
  return {
    unknownStateFilters: [...states].filter((name) => !STATES.some((state) => state === name)),
    transactionStates: lists.flatMap((list) => (typeof list === 'number' ? [] : list)),
  };
});
