/**
 * A power cut may take the end of `__transaction_state` and leave that of other logs, or the other way round. Then a
 * partition can hold a transaction that nobody will end, or an epoch that fences its own producer. Kafka leaves both to
 * its operator. This needs every log at hand, so it holds only for a cluster of one.
 */
import type { Node } from '../api/handler.ts';
import { writeMarkers } from '../coordinator/transaction/markers.ts';
import {
  includes,
  isPrepared,
  partitionsOf,
  type Transaction,
} from '../coordinator/transaction/transaction.ts';
import { catchUp } from '../coordinator/transaction/transitions.ts';
import type { TransactionEnd } from '../protocol/records/control.ts';
import { partitionName } from '../storage/names.ts';
import type { ProducerEntry } from '../storage/producer-snapshot.ts';

/** Whether the coordinator's marker, now or later, will end what the producer has open in that partition. */
function willEnd(transaction: Transaction, { epoch }: ProducerEntry, topic: string, index: number): boolean {
  const lowestEpoch = isPrepared(transaction) && transaction.version >= 2 ? epoch + 1 : epoch;
  return includes(transaction.partitions, topic, index) && transaction.producerEpoch >= lowestEpoch;
}

/** Without `mayMend` it only warns. */
export async function reviewTransactions(node: Node, mayMend: boolean): Promise<void> {
  const { image, replicas, transactions, channelTo, logger } = node;
  const known = new Map<bigint, [transactionalId: string, Transaction]>();
  for (const entry of transactions.entries()) known.set(entry[1].producerId, entry);
  const highestEpochs = new Map<string, number>();
  const stranded: { end: TransactionEnd; topic: string; index: number }[] = [];
  for (const { name: topic, id } of image.topics()) {
    for (const { index, log } of replicas.partitionsOf(id)) {
      for (const entry of log.producers.toEntries()) {
        const { producerId, epoch, coordinatorEpoch, transactionStart } = entry;
        const [transactionalId, transaction] = known.get(producerId) ?? [];
        if (transaction && transactionalId !== undefined && epoch > transaction.producerEpoch)
          highestEpochs.set(transactionalId, Math.max(epoch, highestEpochs.get(transactionalId) ?? 0));
        if (transactionStart < 0 || (transaction && willEnd(transaction, entry, topic, index))) continue;
        const end = {
          producerId,
          producerEpoch: epoch,
          isCommit: false,
          coordinatorEpoch,
          transactionVersion: 0,
        };
        stranded.push({ end, topic, index });
      }
    }
  }
  if (stranded.length > 0) {
    logger.warn(
      { partitions: stranded.map(partitionName) },
      mayMend
        ? 'Aborting transactions that their coordinator no longer knows, as after a power cut'
        : 'A transaction is open here that no coordinator knows, and read_committed consumers stop at it; end it with kafka-transactions.sh abort',
    );
  }
  if (!mayMend) return;
  await Promise.all(
    stranded.map(({ end, topic, index }) =>
      writeMarkers(end, partitionsOf([[topic, [index]]]), image, channelTo),
    ),
  );
  await Promise.all([...highestEpochs].map(([id, epoch]) => transactions.change(id, catchUp(epoch))));
}
