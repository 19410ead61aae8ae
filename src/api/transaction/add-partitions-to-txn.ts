/**
 * AddPartitionsToTxn v0-5. Clients send v0-3. From v4 it is a broker's request, for several transactions, and may only
 * verify. A transaction's partitions are added all or none: beside an unknown one, the rest are not attempted.
 */
import { type Partitions, partitionsOf } from '../../coordinator/transaction/transaction.ts';
import { addPartitions, verify } from '../../coordinator/transaction/transitions.ts';
import { CLUSTER_NAME } from '../../metadata/acls.ts';
import { ErrorCode } from '../../protocol/errors.ts';
import {
  AddPartitionsToTxn,
  type AddPartitionsToTxnTopicResult,
  type AddPartitionsToTxnTransaction,
} from '../../protocol/messages/add-partitions-to-txn.ts';
import { isInternalTopic } from '../../protocol/topic-name.ts';
import type { Access } from '../../security/authorizer.ts';
import { accessOf } from '../access.ts';
import { type Context, handler } from '../handler.ts';
import { fencedAs } from './fenced.ts';

type ErrorCodeOf = (topic: string, index: number) => number;

function resultsFor(
  topics: Iterable<readonly [string, Iterable<number>]>,
  errorCodeOf: ErrorCodeOf,
): AddPartitionsToTxnTopicResult[] {
  return [...topics].map(([name, indexes]) => ({
    name,
    resultsByPartition: [...indexes].map((partitionIndex) => ({
      partitionIndex,
      partitionErrorCode: errorCodeOf(name, partitionIndex),
    })),
  }));
}

function hasAny(partitions: Partitions, errorCodeOf: ErrorCodeOf): boolean {
  return [...partitions].some(([topic, indexes]) => [...indexes].some((index) => errorCodeOf(topic, index)));
}

async function add(
  request: AddPartitionsToTxnTransaction,
  { node: { image, transactions }, version }: Context,
  access?: Access,
): Promise<AddPartitionsToTxnTopicResult[]> {
  const asSent = request.topics.map(({ name, partitions }) => [name, partitions] as const);
  const partitions = partitionsOf(asSent);
  if (access && !access.permits('WRITE', 'TRANSACTIONAL_ID', request.transactionalId))
    return resultsFor(asSent, () => ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
  const forbidden = new Set(
    [...partitions.keys()].filter((topic) => access && !access.permits('WRITE', 'TOPIC', topic)),
  );
  const faultOf: ErrorCodeOf = (topic, index) => {
    if (forbidden.has(topic) || (version < 4 && isInternalTopic(topic)))
      return ErrorCode.TOPIC_AUTHORIZATION_FAILED;
    return image.topic(topic)?.partitions[index] ? ErrorCode.NONE : ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
  };
  if (hasAny(partitions, faultOf))
    return resultsFor(
      partitions,
      (topic, index) => faultOf(topic, index) || ErrorCode.OPERATION_NOT_ATTEMPTED,
    );

  if (request.verifyOnly) {
    return transactions.look(
      request.transactionalId,
      (current) => resultsFor(partitions, (topic, index) => verify(current, request, topic, index)),
      (errorCode) => resultsFor(partitions, () => errorCode),
    );
  }
  const transition = addPartitions(request, partitions, version >= 4 ? 2 : 0);
  const { errorCode } = await transactions.change(request.transactionalId, transition);
  return resultsFor(asSent, () => fencedAs(errorCode, version >= 2));
}

export const addPartitionsToTxn = handler(AddPartitionsToTxn, async (request, context) => {
  const access = accessOf(context);
  if (context.version >= 4) {
    if (access && !access.permits('CLUSTER_ACTION', 'CLUSTER', CLUSTER_NAME))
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
