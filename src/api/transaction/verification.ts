/**
 * Transaction verification (KIP-890), which Kafka does in ReplicaManager and AddPartitionsToTxnManager.
 *
 * Before a transaction's first write to a partition, the leader checks with the transaction coordinator that the
 * partition belongs to the transaction. Otherwise no marker would ever end the write. The transaction would hang, and
 * `read_committed` consumers would stop at it for ever. Older producers add the partition themselves, so the leader
 * only verifies that. With transaction version 2, the leader's request adds the partition.
 *
 * The transaction can end while the coordinator is being asked. So the leader first takes a VerificationGuard from the
 * partition's producer state. A marker invalidates the guard, and the guard is checked again just before the append.
 */
import { quote } from '../../host/wording.ts';
import { coordinatorPartitionFor } from '../../coordinator/runtime/partition-for.ts';
import { groupPartitionsByTopic } from '../../coordinator/transaction/metadata.ts';
import { ignoreUnreachable } from '../../network/channel.ts';
import {
  ErrorCode,
  type ErrorName,
  errorNameOf,
  ExplainedError,
  KafkaError,
  asKafkaError,
} from '../../protocol/errors.ts';
import { AddPartitionsToTxn } from '../../protocol/messages/add-partitions-to-txn.ts';
import type { ProducerEpoch } from '../../protocol/records/control.ts';
import { TRANSACTIONS_TOPIC } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { sleepUnlessClosed } from '../../replica/delayed-operations.ts';
import type { VerificationGuard } from '../../storage/producer-state-manager.ts';
import type { Context, Node } from '../handler.ts';

export interface TransactionalProducer extends ProducerEpoch {
  readonly transactionalId: string;
  /** True under transaction version 2, where the write itself adds the partition to the transaction. */
  readonly addsPartitions: boolean;
  /** Whether the version of the producer's request supports the error TRANSACTION_ABORTABLE. */
  readonly supportsAbortableError: boolean;
}

export interface PartitionWrite {
  readonly topic: string;
  readonly partition: Partition;
  /** The base sequence of the batch. */
  readonly sequence: number;
}

/** The outcome of verifying the writes of one request. */
export interface Verification {
  /** Throws KafkaError unless the producer may write to the partition now. Append with no await in between. */
  check(partition: Partition): void;
}

export const NO_VERIFICATION: Verification = { check: () => {} };

/**
 * Maps each partition to its VerificationGuard, or to the error that its write gets. The value is undefined if the
 * transaction is already open in that partition.
 */
type Guards = Map<Partition, VerificationGuard | KafkaError | undefined>;

/** Verifies a producer's writes. Returns a promise only if the transaction coordinator must be asked. */
export function verifyTransaction(
  producer: TransactionalProducer,
  writes: readonly PartitionWrite[],
  context: Context,
  waitedMs = 0,
): Verification | Promise<Verification> {
  const { node, peer } = context;
  const { config, clock } = node;
  // A write with a negative producer id or epoch is verified even if verification is disabled, so that it fails. In the
  // log, its batches would look non-transactional.
  const hasValidId = producer.producerId >= 0n && producer.producerEpoch >= 0;
  if (hasValidId && !producer.addsPartitions && !config.get('transaction.partition.verification.enable'))
    return NO_VERIFICATION;
  const { guards, unverified } = takeGuards(producer, writes, clock.nowMs());
  const verification = { check: (partition: Partition) => checkGuard(producer, partition, guards) };
  if (unverified.size === 0) return verification;

  const leaderEpochs = writes.map(({ partition }) => partition.leaderEpoch);
  return askCoordinator(producer, [...unverified.keys()], node).then(async (getErrorCode) => {
    let hasConcurrentTransaction = false;
    for (const [write, guard] of unverified) {
      const errorCode = getErrorCode(write) || checkForMarker(producer, write.partition, guard);
      hasConcurrentTransaction ||= errorCode === ErrorCode.CONCURRENT_TRANSACTIONS;
      if (errorCode !== ErrorCode.NONE)
        guards.set(write.partition, toProducerError(producer, errorNameOf(errorCode)));
    }
    // A write fails if its partition's leader epoch changed during the verification. The log may have been truncated in
    // that time, and a truncation discards the VerificationGuard.
    const withNewLeader = writes.filter(
      ({ partition }, position) => partition.leaderEpoch !== leaderEpochs[position],
    );
    for (const { partition } of withNewLeader)
      guards.set(partition, new KafkaError('NOT_LEADER_OR_FOLLOWER'));

    // CONCURRENT_TRANSACTIONS means that the previous transaction's markers are still being written. Under transaction
    // version 2, the broker retries for a while on behalf of the producer.
    const mayWait = waitedMs < config.get('add.partitions.to.txn.retry.backoff.max.ms');
    if (!hasConcurrentTransaction || !producer.addsPartitions || !mayWait || withNewLeader.length > 0)
      return verification;
    const backoffMs = config.get('add.partitions.to.txn.retry.backoff.ms');
    await sleepUnlessClosed(backoffMs, clock, peer);
    const remaining = writes.filter(({ partition }) => partition.isLeader);
    return verifyTransaction(producer, remaining, context, waitedMs + backoffMs);
  });
}

/**
 * Takes a VerificationGuard for each write that would open the transaction in its partition. Those writes are returned
 * as `unverified`, because the transaction coordinator must still confirm them.
 */
function takeGuards(
  producer: TransactionalProducer,
  writes: readonly PartitionWrite[],
  nowMs: number,
): { guards: Guards; unverified: Map<PartitionWrite, VerificationGuard> } {
  const guards: Guards = new Map();
  const unverified = new Map<PartitionWrite, VerificationGuard>();
  for (const write of writes) {
    const { partition, sequence } = write;
    try {
      // Under transaction version 2, each transaction has its own producer epoch, and so starts at sequence 0.
      const guard = partition.log.producers.maybeStartVerification(
        producer,
        producer.addsPartitions ? 0 : sequence,
        nowMs,
      );
      guards.set(partition, guard);
      if (guard) unverified.set(write, guard);
    } catch (error) {
      guards.set(partition, asKafkaError(error));
    }
  }
  return { guards, unverified };
}

/**
 * Checks whether a transaction marker arrived during the verification, and returns an error code. Under transaction
 * version 2, such a marker may belong to the previous transaction. The result is then CONCURRENT_TRANSACTIONS, so that
 * the write is verified again instead of failing.
 */
function checkForMarker(
  producer: TransactionalProducer,
  { log }: Partition,
  guard: VerificationGuard,
): number {
  const mustRetry = producer.addsPartitions && !log.producers.isVerified(producer, guard);
  return mustRetry ? ErrorCode.CONCURRENT_TRANSACTIONS : ErrorCode.NONE;
}

function checkGuard(producer: TransactionalProducer, partition: Partition, guards: Guards): void {
  const guardOrError = guards.get(partition);
  if (guardOrError instanceof KafkaError) throw guardOrError;
  // A partition has no entry if this broker became its leader while the other partitions were being verified.
  if (!guards.has(partition)) throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
  if (!partition.log.producers.isVerified(producer, guardOrError))
    throw new KafkaError('INVALID_TXN_STATE', 'The transaction ended before this write could be appended.');
}

/** Translates the transaction coordinator's error into one that the producer can handle. */
function toProducerError(
  { transactionalId, supportsAbortableError }: TransactionalProducer,
  errorName: ErrorName,
): KafkaError {
  const id = quote(transactionalId);
  if (errorName === 'PRODUCER_FENCED')
    return new KafkaError(
      'INVALID_PRODUCER_EPOCH',
      `${id} has timed out, or another producer has taken it over.`,
    );
  // OPERATION_NOT_ATTEMPTED means that the coordinator does not know another partition of this request yet. No producer
  // retries that error, so a retriable one replaces it.
  if (errorName === 'OPERATION_NOT_ATTEMPTED') return new KafkaError('COORDINATOR_NOT_AVAILABLE');
  if (errorName !== 'TRANSACTION_ABORTABLE') return new KafkaError(errorName);
  const detail = `The partition is not in the transaction of ${id}; abort it, and begin again.`;
  return supportsAbortableError
    ? new KafkaError(errorName, detail)
    : new ExplainedError('INVALID_TXN_STATE', detail);
}

type ErrorCodeLookup = (write: PartitionWrite) => number;

/** Sends AddPartitionsToTxn to the transaction coordinator, and resolves to a lookup of each write's error code. */
async function askCoordinator(
  producer: TransactionalProducer,
  writes: readonly PartitionWrite[],
  { image, channelTo }: Node,
): Promise<ErrorCodeLookup> {
  const { transactionalId, producerId, producerEpoch, addsPartitions } = producer;
  const states = image.topic(TRANSACTIONS_TOPIC)?.partitions;
  const leader = states?.[coordinatorPartitionFor(transactionalId, states.length)]?.leader;
  const channel = leader === undefined ? undefined : channelTo(leader);
  if (!channel) return () => ErrorCode.COORDINATOR_NOT_AVAILABLE;

  const byTopic = groupPartitionsByTopic(writes.map(({ topic, partition }) => [topic, [partition.index]]));
  const topics = [...byTopic].map(([name, indexes]) => ({ name, partitions: [...indexes] }));
  const transactions = [{ transactionalId, producerId, producerEpoch, verifyOnly: !addsPartitions, topics }];
  const response = await channel.call(AddPartitionsToTxn, { transactions }).catch(ignoreUnreachable);
  if (!response) return () => ErrorCode.NETWORK_EXCEPTION;
  const { errorCode, resultsByTransaction } = response;
  const codes = new Map<string, number>();
  for (const { name, resultsByPartition } of resultsByTransaction[0]?.topicResults ?? []) {
    for (const result of resultsByPartition)
      codes.set(`${result.partitionIndex} ${name}`, result.partitionErrorCode);
  }
  return ({ topic, partition }) =>
    codes.get(`${partition.index} ${topic}`) ?? (errorCode || ErrorCode.COORDINATOR_NOT_AVAILABLE);
}
