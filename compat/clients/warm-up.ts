import { ErrorCode } from '../../src/protocol/errors.ts';
import { DescribeTransactions } from '../../src/protocol/messages/describe-transactions.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { until } from '../harness/wait.ts';
import { type Address, withWire } from '../harness/wire.ts';

const TRANSACTION_KEY = 1;

/** On a busy machine Kafka can take longer to load its transaction coordinator than a client goes on retrying. */
export function awaitTransactionCoordinator(address: Address): Promise<void> {
  // Names that differ by one in their last character hash to consecutive partitions, so these reach all 50.
  const transactionalIds = Array.from({ length: 50 }, (_, index) => String.fromCharCode(0x41 + index));
  return withWire(address, async (wire) => {
    await wire.call(FindCoordinator, 1, { key: 'A', keyType: TRANSACTION_KEY });
    await until(
      'the transaction coordinator to load',
      () => wire.call(DescribeTransactions, 0, { transactionalIds }),
      (reply) =>
        reply.transactionStates.every(({ errorCode }) => errorCode === ErrorCode.TRANSACTIONAL_ID_NOT_FOUND),
    );
  });
}
