/**
 * AddPartitionsToTxn v0-5. Producers send v0-3. From v4 only brokers send it, for several transactions at once, and may
 * ask only to verify (KIP-890). A transaction's partitions are added all or none: if one is unknown or unauthorized,
 * the others get OPERATION_NOT_ATTEMPTED.
 */
import { type Partitions, groupPartitionsByTopic } from '../../coordinator/transaction/metadata.ts';
import {
  addPartitionsTransition,
  verifyPartitionInTransaction,
} from '../../coordinator/transaction/transitions.ts';
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  AddPartitionsToTxn,
  type AddPartitionsToTxnTopicResult,
  type AddPartitionsToTxnTransaction,
} from '../../protocol/messages/add-partitions-to-txn.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Access } from '../../security/authorizer.ts';
import { accessFor } from '../access.ts';
import { type Context, handler } from '../handler.ts';
import { downgradeFencedError } from './fenced.ts';

type ErrorCodeLookup = (topic: string, index: number) => number;

function topicResults(
  topics: Iterable<readonly [string, Iterable<number>]>,
  getErrorCode: ErrorCodeLookup,
): AddPartitionsToTxnTopicResult[] {
  return [...topics].map(([name, indexes]) => ({
    name,
    resultsByPartition: [...indexes].map((partitionIndex) => ({
      partitionIndex,
      partitionErrorCode: getErrorCode(name, partitionIndex),
    })),
  }));
}

function hasAnyError(partitions: Partitions, getErrorCode: ErrorCodeLookup): boolean {
  return [...partitions].some(([topic, indexes]) => [...indexes].some((index) => getErrorCode(topic, index)));
}

async function add(
  request: AddPartitionsToTxnTransaction,
  { node: { image, transactions }, version }: Context,
  access?: Access,
): Promise<AddPartitionsToTxnTopicResult[]> {
  const asSent = request.topics.map(({ name, partitions }) => [name, partitions] as const);
  const partitions = groupPartitionsByTopic(asSent);
  if (access && !access.authorize('WRITE', 'TRANSACTIONAL_ID', request.transactionalId))
    return topicResults(asSent, () => ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
  const forbidden = new Set(
    [...partitions.keys()].filter((topic) => access && !access.authorize('WRITE', 'TOPIC', topic)),
  );
  const checkPartition: ErrorCodeLookup = (topic, index) => {
    if (forbidden.has(topic) || (version < 4 && isInternalTopic(topic)))
      return ErrorCode.TOPIC_AUTHORIZATION_FAILED;
    return image.topic(topic)?.partitions[index] ? ErrorCode.NONE : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  };
  if (hasAnyError(partitions, checkPartition))
    return topicResults(
      partitions,
      (topic, index) => checkPartition(topic, index) || ErrorCode.OPERATION_NOT_ATTEMPTED,
    );

  if (request.verifyOnly) {
    return transactions.read(
      request.transactionalId,
      (current) =>
        topicResults(partitions, (topic, index) =>
          verifyPartitionInTransaction(current, request, topic, index),
        ),
      (errorCode) => topicResults(partitions, () => errorCode),
    );
  }
  const transition = addPartitionsTransition(request, partitions, version >= 4 ? 2 : 0);
  const { errorCode } = await transactions.runTransition(request.transactionalId, transition);
  return topicResults(asSent, () => downgradeFencedError(errorCode, version >= 2));
}

export const addPartitionsToTxn = handler(AddPartitionsToTxn, async (request, context) => {
  const access = accessFor(context);
  if (context.version >= 4) {
    if (access && !access.authorize('CLUSTER_ACTION', 'CLUSTER', CLUSTER_NAME))
      return { errorCode: ErrorCode.CLUSTER_AUTHORIZATION_FAILED };
    const results = request.transactions.map(async (transaction) => ({
      transactionalId: transaction.transactionalId,
      topicResults: await add(transaction, context),
    }));
    return { resultsByTransaction: await Promise.all(results) };
  }
  const transaction = {
    transactionalId: request.v3AndBelowTransactionalId,
    producerId: request.v3AndBelowProducerId,
    producerEpoch: request.v3AndBelowProducerEpoch,
    topics: request.v3AndBelowTopics,
    verifyOnly: false,
  };
  return { resultsByTopicV3AndBelow: await add(transaction, context, access) };
});
