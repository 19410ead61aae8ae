/**
 * ListTransactions v0-2. A transactional id must pass every filter that is set: state, producer id, from v1 the time
 * since its last transaction began, and from v2 an RE2 pattern that matches the whole id.
 */
import { TRANSACTION_STATES, type TransactionMetadata } from '../../coordinator/transaction/metadata.ts';
import { asKafkaError } from '../../protocol/errors.ts';
import { ListTransactions, type TransactionState } from '../../protocol/messages/list-transactions.ts';
import { compilePattern, STEPS_PER_SLICE } from '../../protocol/pattern.ts';
import { sleepUnlessClosed } from '../../replica/delayed-operations.ts';
import { type Context, handler } from '../handler.ts';

/** Filters transactions by a pattern, and yields regularly to other requests. Rejects with KafkaError. */
async function filterByPattern(
  text: string,
  listed: TransactionState[],
  { node, peer }: Context,
): Promise<TransactionState[]> {
  const pattern = compilePattern(text);
  const found = [];
  let steps = 0;
  for (const each of listed) {
    if (pattern(each.transactionalId)) found.push(each);
    steps += pattern.size * each.transactionalId.length;
    if (steps < STEPS_PER_SLICE) continue;
    if (peer.isClosed) break;
    steps = 0;
    await sleepUnlessClosed(0, node.clock, peer);
  }
  return found;
}

export const listTransactions = handler(ListTransactions, async (request, context) => {
  const { clock, transactions } = context.node;
  const [states, producerIds] = [new Set(request.stateFilters), new Set(request.producerIdFilters)];
  const nowMs = clock.nowMs();
  const passes = ([, { state, producerId, startedMs }]: [string, TransactionMetadata]): boolean =>
    (states.size === 0 || states.has(state)) &&
    (producerIds.size === 0 || producerIds.has(producerId)) &&
    (request.durationFilter < 0n || nowMs - startedMs > request.durationFilter);

  const lists = await transactions.readAll<TransactionState[] | number>(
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
  const listed = lists.flatMap((list) => (typeof list === 'number' ? [] : list));
  const { transactionalIdPattern: pattern } = request;
  try {
    return {
      unknownStateFilters: [...states].filter((name) => !TRANSACTION_STATES.some((state) => state === name)),
      transactionStates: pattern ? await filterByPattern(pattern, listed, context) : listed,
    };
  } catch (error) {
    return { errorCode: asKafkaError(error).code };
  }
});
