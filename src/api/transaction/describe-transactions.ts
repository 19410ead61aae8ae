import { sortedIndexes, type TransactionMetadata } from '../../coordinator/transaction/metadata.ts';
import type { Init } from '../../protocol/codec/schema.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  DescribeTransactions,
  type TransactionState,
} from '../../protocol/messages/describe-transactions.ts';
import { handler } from '../handler.ts';
import { memoizeByKey } from '../memoize.ts';

function describe(
  transactionalId: string,
  transaction: TransactionMetadata | undefined,
): Init<TransactionState> {
  if (!transaction) return { transactionalId, errorCode: ErrorCode.TRANSACTIONAL_ID_NOT_FOUND };
  return {
    transactionalId,
    transactionState: transaction.state,
    transactionTimeoutMs: transaction.timeoutMs,
    transactionStartTimeMs: transaction.startedMs,
    producerId: transaction.producerId,
    producerEpoch: transaction.producerEpoch,
    topics: [...transaction.partitions].map(([topic, indexes]) => ({
      topic,
      partitions: sortedIndexes(indexes),
    })),
  };
}

/** DescribeTransactions v0 (KIP-664). */
export const describeTransactions = handler(DescribeTransactions, async ({ transactionalIds }, { node }) => {
  const once = memoizeByKey<Promise<Init<TransactionState>>>();
  const states = transactionalIds.map((transactionalId) =>
    once(transactionalId, () =>
      node.transactions.read(
        transactionalId,
        (transaction) => describe(transactionalId, transaction),
        (errorCode) => ({ transactionalId, errorCode }),
      ),
    ),
  );
  return { transactionStates: await Promise.all(states) };
});
