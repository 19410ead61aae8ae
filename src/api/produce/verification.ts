/** The third step of a Produce request. See transaction/verification.ts for how transaction verification works. */
import { type ErrorName, ExplainedError, KafkaError, asKafkaError } from '../../protocol/errors.ts';
import { RecordBatch } from '../../protocol/records/batch.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Context } from '../handler.ts';
import {
  verifyTransaction,
  NO_VERIFICATION,
  type PartitionWrite,
  type Verification,
} from '../transaction/verification.ts';
import { failAll, isTransactional, type ProduceTopic } from './topics.ts';

/** A producer does not expect these errors from Produce, and might treat them as problems of the partition. */
const COORDINATOR_ERRORS: readonly ErrorName[] = [
  'NETWORK_EXCEPTION',
  'COORDINATOR_LOAD_IN_PROGRESS',
  'COORDINATOR_NOT_AVAILABLE',
  'NOT_COORDINATOR',
];

/**
 * Verifies the transactional batches of the authorized topics. If the batches have no transactional id, or come from
 * more than one producer, all topics fail. Returns a promise only if the transaction coordinator must be asked.
 */
export function verifyBatches(
  topics: readonly ProduceTopic[],
  transactionalId: string | null,
  context: Context,
): Verification | Promise<Verification> {
  const { node, version } = context;
  const writes: PartitionWrite[] = [];
  let first: RecordBatch | undefined;
  for (const { topic, partitionData, error } of topics) {
    if (error) continue;
    for (const { index, records } of partitionData) {
      if (!isTransactional(records)) continue;
      const batch = new RecordBatch(records);
      first ??= batch;
      const producerError = checkProducer(batch, first, transactionalId);
      if (producerError) {
        failAll(topics, producerError);
        return NO_VERIFICATION;
      }
      if (!topic || isInternalTopic(topic.name)) continue;
      try {
        writes.push({
          topic: topic.name,
          partition: node.replicas.leader(topic, index),
          sequence: batch.baseSequence,
        });
      } catch (thrown) {
        // This broker does not lead the partition. The append step checks that again, and reports the error.
        asKafkaError(thrown);
      }
    }
  }
  if (!first || transactionalId === null) return NO_VERIFICATION;

  const { producerId, producerEpoch } = first;
  const addsPartitions = version >= 12;
  const producer = {
    transactionalId,
    producerId,
    producerEpoch,
    addsPartitions,
    supportsAbortableError: version >= 11,
  };
  const verification = verifyTransaction(producer, writes, context);
  return verification instanceof Promise
    ? verification.then((verified) => withRetriableErrors(verified, addsPartitions))
    : verification;
}

function checkProducer(
  batch: RecordBatch,
  first: RecordBatch,
  transactionalId: string | null,
): KafkaError | undefined {
  if (transactionalId === null)
    return new KafkaError(
      'TRANSACTIONAL_ID_AUTHORIZATION_FAILED',
      'A transactional batch needs a transactional id.',
    );
  if (batch.producerId !== first.producerId || batch.producerEpoch !== first.producerEpoch)
    return new ExplainedError('INVALID_PRODUCER_ID_MAPPING', 'One request has batches of two producers.');
  return undefined;
}

/** Reports the coordinator's temporary errors as NOT_ENOUGH_REPLICAS, which every producer retries, as Kafka does. */
function withRetriableErrors(verification: Verification, addsPartitions: boolean): Verification {
  return {
    check(partition) {
      try {
        verification.check(partition);
      } catch (error) {
        const { errorName } = asKafkaError(error);
        const isConcurrent = errorName === 'CONCURRENT_TRANSACTIONS' && !addsPartitions;
        if (!isConcurrent && !COORDINATOR_ERRORS.includes(errorName)) throw error;
        throw new ExplainedError(
          'NOT_ENOUGH_REPLICAS',
          `The transaction coordinator returned ${errorName}; try again.`,
        );
      }
    },
  };
}
