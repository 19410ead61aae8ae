/**
 * Finds and aborts the hanging transactions that a power cut leaves on a lone broker.
 *
 * A power cut may lose the end of `__transaction_state` and keep the end of other logs, or the other way round. A
 * partition can then hold an open transaction that no coordinator will end, which blocks its last stable offset
 * forever. The commit marker of a later transaction could also commit those open records by mistake. And a partition
 * can hold a producer epoch above the coordinator's, which fences the rightful producer.
 *
 * Kafka leaves these cases to its operator, with `kafka-transactions.sh` (KIP-664). Repairing them needs every log in
 * one place, so only a lone broker does it.
 */
import type { Node } from '../api/handler.ts';
import { isAnyCoordinatorLoading } from '../coordinator/table.ts';
import { hasPartition, isPrepared, type TransactionMetadata } from '../coordinator/transaction/metadata.ts';
import { bumpedEpoch, fenceProducerAbove } from '../coordinator/transaction/transitions.ts';
import { systemErrorCode } from '../host/errors.ts';
import type { Topic } from '../metadata/image.ts';
import { ErrorCode, errorNameOf, KafkaError, asKafkaError } from '../protocol/errors.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import type { Partition } from '../replica/partition.ts';
import type { UnifiedLog } from '../storage/unified-log.ts';
import { partitionName } from '../storage/names.ts';
import type { ProducerSnapshotEntry } from '../storage/producer-snapshot.ts';

/**
 * Whether the coordinator's `transaction` will correctly end what the producer has open in this partition. That is so
 * if the open records belong to this transaction, or if they will be aborted along with it.
 */
function willBeEnded(
  transaction: TransactionMetadata,
  entry: ProducerSnapshotEntry,
  topic: string,
  partition: Partition,
): boolean {
  if (!hasPartition(transaction.partitions, topic, partition.index)) return false;
  const hasBumpedEpoch = isPrepared(transaction) && transaction.version >= 2;
  const transactionEpoch = transaction.producerEpoch - (hasBumpedEpoch ? 1 : 0);
  if (transaction.state === 'PrepareAbort') return entry.epoch <= transactionEpoch;
  if (entry.epoch !== transactionEpoch) return false;
  return transaction.state === 'Ongoing' || hasBumpedEpoch || !hasMarker(partition.log, transaction);
}

/**
 * Whether the log already holds this transaction's marker. In transaction version 1, consecutive transactions share a
 * producer epoch, so only the timestamp tells their markers apart. The previous transaction's marker is no later than
 * the start of this one.
 */
function hasMarker(log: UnifiedLog, { producerId, startedMs, updatedMs }: TransactionMetadata): boolean {
  const sinceMs = BigInt(Math.max(updatedMs, startedMs + 1));
  const first = log.findOffsetByTimestamp(sinceMs);
  for (const batch of first ? log.batches(first.offset) : []) {
    if (batch.isControl && batch.producerId === producerId && batch.maxTimestamp >= sinceMs) return true;
  }
  return false;
}

export class HangingTransactions {
  readonly #node: Node;
  readonly #fail: (error: unknown) => void;
  /** For each transactional id whose producer must be fenced, the highest epoch that a partition has seen. */
  readonly #epochsToFence = new Map<string, number>();
  #isDone = false;

  constructor(node: Node, fail: (error: unknown) => void) {
    this.#node = node;
    this.#fail = fail;
  }

  /**
   * Whether hanging transactions may be aborted. They are only reported if their coordinator may be on another broker.
   * That is the case when the data directory may belong to one broker of a larger cluster, or has no
   * `__transaction_state`.
   */
  get #mayAbort(): boolean {
    const { config, image } = this.#node;
    return !config.policies.acceptsPartialDirectory && image.topic(TRANSACTIONS_TOPIC) !== undefined;
  }

  /**
   * Checks the open transactions of every partition against the transaction coordinator.
   *
   * Call this in the same synchronous step in which partitions become leaders or a coordinator finishes loading, so
   * that it runs before any marker or request. While a coordinator is loading or the disk is failing, a call may not be
   * able to check every partition. Once a call has checked them all, later calls do nothing.
   */
  findAndAbort(): void {
    if (this.#isDone) return;
    const { image, replicas, groups, transactions, logger, nodeId } = this.#node;
    const coordinatorState = new Map<bigint, [transactionalId: string, TransactionMetadata]>();
    for (const entry of transactions.entries()) coordinatorState.set(entry[1].producerId, entry);
    const hanging: string[] = [];
    const knowsAllTransactions = this.#mayAbort
      ? transactions.isFullyLoaded
      : !transactions.runtime.isLoading;
    let hasCheckedAll = knowsAllTransactions && !groups.runtime.isLoading;
    for (const topic of image.topics()) {
      const led = replicas.partitionsOf(topic.id).filter(({ isLeader }) => isLeader);
      hasCheckedAll &&=
        led.length === topic.partitions.filter((each) => each.replicas.includes(nodeId)).length;
      for (const partition of led) {
        try {
          for (const entry of partition.log.producers.toEntries()) {
            // This producer has had no transaction in this partition. It may be an unrelated producer that made up the
            // same id.
            if (entry.transactionStart < 0 && entry.coordinatorEpoch < 0) continue;
            const [id, transaction] = coordinatorState.get(entry.producerId) ?? [];
            const isHanging =
              entry.transactionStart >= 0 &&
              (transaction ? !willBeEnded(transaction, entry, topic.name, partition) : knowsAllTransactions);
            // The producer of a hanging transaction must be fenced, or it would continue after the abort and commit the
            // rest of that transaction. A producer must also be fenced if its epoch in this partition is above the
            // coordinator's.
            const needsFencing =
              transaction && entry.epoch >= transaction.producerEpoch + (isHanging ? 0 : 1);
            if (needsFencing && id !== undefined)
              this.#epochsToFence.set(id, Math.max(entry.epoch, this.#epochsToFence.get(id) ?? 0));
            if (!isHanging) continue;
            // A loading partition accepts no writes, and this check runs again when its load ends.
            if (topic.name === OFFSETS_TOPIC && groups.runtime.runnerAt(partition.index)?.isLoading) continue;
            if (this.#mayAbort) this.#abort(entry, topic, partition, needsFencing === true);
            hanging.push(partitionName({ topic: topic.name, index: partition.index }));
          }
        } catch (error) {
          if (systemErrorCode(error) === undefined) asKafkaError(error);
          // Until the retry, the partition must accept no marker or batch, which would become part of the hanging
          // transaction.
          partition.resign();
          replicas.retryLater(topic.id);
          hasCheckedAll = false;
        }
      }
    }
    this.#isDone = hasCheckedAll;
    this.#fenceProducers();
    if (hanging.length === 0 || !(this.#mayAbort || hasCheckedAll)) return;
    logger.warn(
      { partitions: hanging },
      this.#mayAbort
        ? 'Aborted transactions that their coordinator no longer knows, as after a power cut'
        : 'A transaction is open here that no coordinator knows, and read_committed consumers stop at it; end it with kafka-transactions.sh abort',
    );
  }

  /**
   * Fences the producers in `#epochsToFence`, but only once no coordinator is loading. Fencing bumps the epoch of a
   * prepared transaction. `findAndAbort` runs again after each load, and would then mistake that transaction's own
   * records for a hanging transaction.
   */
  #fenceProducers(): void {
    if (!this.#mayAbort || isAnyCoordinatorLoading(this.#node)) return;
    for (const each of this.#epochsToFence) this.#fenceProducer(...each).catch(this.#fail);
    this.#epochsToFence.clear();
  }

  /**
   * Writes an abort marker. Throws KafkaError if the write fails.
   *
   * If the producer cannot be fenced yet because a coordinator is loading, the marker bumps the producer epoch. If the
   * broker is killed before the fencing, the next start finds no open transaction in this partition. But it finds an
   * epoch above the coordinator's, and so it still fences the producer.
   */
  #abort(
    { producerId, epoch, coordinatorEpoch }: ProducerSnapshotEntry,
    { name }: Topic,
    partition: Partition,
    needsFencing: boolean,
  ): void {
    const isFencingDelayed = needsFencing && isAnyCoordinatorLoading(this.#node);
    const end = {
      producerId,
      producerEpoch: isFencingDelayed ? bumpedEpoch({ producerEpoch: epoch }) : epoch,
      isCommit: false,
      coordinatorEpoch: Math.max(coordinatorEpoch, 0),
      transactionVersion: 0,
    };
    if (name !== OFFSETS_TOPIC) return void partition.appendMarker(end);
    const outcome = this.#node.groups.endTransaction(partition.index, end);
    if (outcome instanceof Promise) outcome.catch(this.#fail);
    else if (outcome !== ErrorCode.NONE) throw new KafkaError(errorNameOf(outcome));
  }

  /**
   * Raises the coordinator's producer epoch above `epoch`. If that cannot be written, the whole check is repeated
   * later.
   */
  async #fenceProducer(transactionalId: string, epoch: number): Promise<void> {
    const { image, replicas, transactions } = this.#node;
    const { errorCode } = await transactions.runTransition(transactionalId, fenceProducerAbove(epoch));
    const topic = image.topic(TRANSACTIONS_TOPIC);
    if (errorCode === ErrorCode.NONE || !topic) return;
    this.#isDone = false;
    replicas.retryLater(topic.id);
  }
}
