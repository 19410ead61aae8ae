/**
 * A transaction's first write to a partition is cleared with its coordinator, or no marker would ever end it, and
 * `read_committed` consumers would stop there for good. Older clients have added the partition themselves, and that is
 * only verified. In transaction version 2 the write adds it.
 */
import { quote } from '../../host/wording.ts';
import { coordinatorPartitionFor } from '../../coordinator/runtime/partition-for.ts';
import { partitionsOf } from '../../coordinator/transaction/transaction.ts';
import { unanswered } from '../../network/channel.ts';
import {
  ErrorCode,
  type ErrorName,
  errorNameOf,
  ExplainedError,
  KafkaError,
  refusal,
} from '../../protocol/errors.ts';
import { AddPartitionsToTxn } from '../../protocol/messages/add-partitions-to-txn.ts';
import type { ProducerEpoch } from '../../protocol/records/control.ts';
import { TRANSACTIONS_TOPIC } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { pause } from '../../replica/waiting.ts';
import type { Applicant } from '../../storage/producers.ts';
import type { Context, Node } from '../handler.ts';

export interface Writer extends ProducerEpoch {
  readonly transactionalId: string;
  /** Transaction version 2. */
  readonly addsPartitions: boolean;
  /** Whether its request's version knows TRANSACTION_ABORTABLE. */
  readonly knowsAbortable: boolean;
}

export interface Write {
  readonly topic: string;
  readonly partition: Partition;
  readonly sequence: number;
}

export interface Admission {
  /** Throws KafkaError, unless the producer may write there now. The append must follow in the same step. */
  check(partition: Partition): void;
}

const UNCHECKED: Admission = { check: () => {} };

/** It is a promise only if the coordinator must be asked. */
export function admit(
  writer: Writer,
  writes: readonly Write[],
  context: Context,
  waitedMs = 0,
): Admission | Promise<Admission> {
  const { node, peer } = context;
  // No producer has such an id, and its batches would pass for those of no transaction.
  const isPossible = writer.producerId >= 0n && writer.producerEpoch >= 0;
  if (isPossible && !writer.addsPartitions && !node.config.get('transaction.partition.verification.enable'))
    return UNCHECKED;
  const verdicts = new Map<Partition, Applicant | KafkaError | undefined>();
  const asked = new Map<Write, Applicant>();
  for (const write of writes) {
    const { partition, sequence } = write;
    try {
      // In version 2 each transaction has an epoch of its own, and so starts at sequence 0.
      const applicant = partition.log.producers.admit(
        writer,
        writer.addsPartitions ? 0 : sequence,
        node.clock.nowMs(),
      );
      verdicts.set(partition, applicant);
      if (applicant) asked.set(write, applicant);
    } catch (error) {
      verdicts.set(partition, refusal(error));
    }
  }
  const admission = {
    check(partition: Partition): void {
      const verdict = verdicts.get(partition);
      if (verdict instanceof KafkaError) throw verdict;
      // This node came to lead it only while the coordinator was being asked about others.
      if (!verdicts.has(partition)) throw new KafkaError('NOT_LEADER_OR_FOLLOWER');
      if (!partition.log.producers.isAdmitted(writer, verdict))
        throw new KafkaError('INVALID_TXN_STATE', 'The transaction ended while this write was on its way.');
    },
  };
  if (asked.size === 0) return admission;
  const leaderEpochs = writes.map(({ partition }) => partition.leaderEpoch);
  return ask(writer, [...asked.keys()], node).then(async (errorCodeOf) => {
    let isBusy = false;
    for (const [write, applicant] of asked) {
      // In version 2 a marker that came meanwhile may be that of the last transaction, so the write applies afresh.
      const isOvertaken =
        writer.addsPartitions && !write.partition.log.producers.isAdmitted(writer, applicant);
      const errorCode =
        errorCodeOf(write) || (isOvertaken ? ErrorCode.CONCURRENT_TRANSACTIONS : ErrorCode.NONE);
      isBusy ||= errorCode === ErrorCode.CONCURRENT_TRANSACTIONS;
      if (errorCode !== ErrorCode.NONE) verdicts.set(write.partition, toldTo(writer, errorNameOf(errorCode)));
    }
    // Under another leader the log may have been cut, and with it the note of having asked.
    const moved = writes.filter(({ partition }, place) => partition.leaderEpoch !== leaderEpochs[place]);
    for (const { partition } of moved) verdicts.set(partition, new KafkaError('NOT_LEADER_OR_FOLLOWER'));
    // The last transaction's markers are on their way.
    const mayWait = waitedMs < node.config.get('add.partitions.to.txn.retry.backoff.max.ms');
    if (!isBusy || !writer.addsPartitions || !mayWait || moved.length > 0) return admission;
    const backoffMs = node.config.get('add.partitions.to.txn.retry.backoff.ms');
    await pause(backoffMs, node.clock, peer);
    const stillLed = writes.filter(({ partition }) => partition.isLeader);
    return admit(writer, stillLed, context, waitedMs + backoffMs);
  });
}

function toldTo({ transactionalId, knowsAbortable }: Writer, errorName: ErrorName): KafkaError {
  const id = quote(transactionalId);
  if (errorName === 'PRODUCER_FENCED')
    return new KafkaError(
      'INVALID_PRODUCER_EPOCH',
      `${id} has timed out, or another producer has taken it over.`,
    );
  // The coordinator has yet to learn of another partition of this write. No producer retries that code.
  if (errorName === 'OPERATION_NOT_ATTEMPTED') return new KafkaError('COORDINATOR_NOT_AVAILABLE');
  if (errorName !== 'TRANSACTION_ABORTABLE') return new KafkaError(errorName);
  const detail = `The partition is not in the transaction of ${id}; abort it, and begin again.`;
  return knowsAbortable ? new KafkaError(errorName, detail) : new ExplainedError('INVALID_TXN_STATE', detail);
}

type ErrorCodeOf = (write: Write) => number;

async function ask(
  writer: Writer,
  writes: readonly Write[],
  { image, channelTo }: Node,
): Promise<ErrorCodeOf> {
  const { transactionalId, producerId, producerEpoch, addsPartitions } = writer;
  const states = image.topic(TRANSACTIONS_TOPIC)?.partitions;
  const leader = states?.[coordinatorPartitionFor(transactionalId, states.length)]?.leader;
  const channel = leader === undefined ? undefined : channelTo(leader);
  if (!channel) return () => ErrorCode.COORDINATOR_NOT_AVAILABLE;

  const byTopic = partitionsOf(writes.map(({ topic, partition }) => [topic, [partition.index]]));
  const topics = [...byTopic].map(([name, indexes]) => ({ name, partitions: [...indexes] }));
  const transactions = [{ transactionalId, producerId, producerEpoch, verifyOnly: !addsPartitions, topics }];
  const reply = await channel.call(AddPartitionsToTxn, { transactions }).catch(unanswered);
  if (!reply) return () => ErrorCode.NETWORK_EXCEPTION;
  const { errorCode, resultsByTransaction } = reply;
  const codes = new Map<string, number>();
  for (const { name, resultsByPartition } of resultsByTransaction[0]?.topicResults ?? []) {
    for (const result of resultsByPartition)
      codes.set(`${result.partitionIndex} ${name}`, result.partitionErrorCode);
  }
  return ({ topic, partition }) =>
    codes.get(`${partition.index} ${topic}`) ?? (errorCode || ErrorCode.COORDINATOR_NOT_AVAILABLE);
}
