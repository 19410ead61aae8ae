/**
 * A power cut may take the end of `__transaction_state` and leave that of other logs, or the other way round. Then a
 * partition can hold a transaction that nobody will end, or that another's commit would end, or an epoch that fences
 * its own producer. Kafka leaves these to its operator. This needs every log at hand, so it holds only for a cluster of one.
 */
import type { Node } from '../api/handler.ts';
import { includes, isPrepared, type Transaction } from '../coordinator/transaction/transaction.ts';
import { fenceAbove } from '../coordinator/transaction/transitions.ts';
import { systemErrorCode } from '../host/errors.ts';
import type { Topic } from '../metadata/image.ts';
import { ErrorCode, errorNameOf, KafkaError, refusal } from '../protocol/errors.ts';
import { OFFSETS_TOPIC, TRANSACTIONS_TOPIC } from '../protocol/topic-name.ts';
import type { Partition } from '../replica/partition.ts';
import type { Log } from '../storage/log.ts';
import { partitionName } from '../storage/names.ts';
import type { ProducerEntry } from '../storage/producer-snapshot.ts';

/** Whether what the producer has open in that partition is this transaction, or will be aborted along with it. */
function willEnd(
  transaction: Transaction,
  entry: ProducerEntry,
  topic: string,
  partition: Partition,
): boolean {
  if (!includes(transaction.partitions, topic, partition.index)) return false;
  const hasRaisedEpoch = isPrepared(transaction) && transaction.version >= 2;
  const ownEpoch = transaction.producerEpoch - (hasRaisedEpoch ? 1 : 0);
  if (transaction.state === 'PrepareAbort') return entry.epoch <= ownEpoch;
  if (entry.epoch !== ownEpoch) return false;
  return transaction.state === 'Ongoing' || hasRaisedEpoch || !isMarked(partition.log, transaction);
}

/**
 * In version 1 transactions share an epoch, so only its time shows that a marker is this one's. That of the one before
 * is no later than this one's start.
 */
function isMarked(log: Log, { producerId, startedMs, updatedMs }: Transaction): boolean {
  const sinceMs = BigInt(Math.max(updatedMs, startedMs + 1));
  const first = log.findTime(sinceMs);
  for (const batch of first ? log.batches(first.offset) : []) {
    if (batch.isControl && batch.producerId === producerId && batch.maxTimestamp >= sinceMs) return true;
  }
  return false;
}

export class HangingTransactions {
  readonly #node: Node;
  readonly #fail: (error: unknown) => void;
  #isDone = false;

  constructor(node: Node, fail: (error: unknown) => void) {
    this.#node = node;
    this.#fail = fail;
  }

  /** For a directory whose coordinators may be elsewhere, as when it is one broker's of many. */
  get #mayMend(): boolean {
    const { config, image } = this.#node;
    return !config.policies.acceptsPartialDirectory && image.topic(TRANSACTIONS_TOPIC) !== undefined;
  }

  /**
   * To be called in the step in which partitions become leaders, so that it comes before any marker or request. It has
   * work until it has once seen all of them, which a failing disk can put off.
   */
  findAndAbort(): void {
    if (this.#isDone) return;
    const { image, replicas, groups, transactions, logger, nodeId } = this.#node;
    const known = new Map<bigint, [transactionalId: string, Transaction]>();
    for (const entry of transactions.entries()) known.set(entry[1].producerId, entry);
    const highestEpochs = new Map<string, number>();
    const stranded: string[] = [];
    const knowsAll = this.#mayMend ? transactions.isWhole : !transactions.runtime.isLoading;
    let hasSeenAll = knowsAll;
    for (const topic of image.topics()) {
      const led = replicas.partitionsOf(topic.id).filter(({ isLeader }) => isLeader);
      hasSeenAll &&= led.length === topic.partitions.filter((each) => each.replicas.includes(nodeId)).length;
      for (const partition of led) {
        try {
          for (const entry of partition.log.producers.toEntries()) {
            // It has had no transaction here, and may be another producer that made up the same id.
            if (entry.transactionStart < 0 && entry.coordinatorEpoch < 0) continue;
            const [id, transaction] = known.get(entry.producerId) ?? [];
            const isStranded =
              entry.transactionStart >= 0 &&
              (transaction ? !willEnd(transaction, entry, topic.name, partition) : knowsAll);
            // A producer that went on would commit what is left of its transaction.
            const isAhead = transaction && entry.epoch >= transaction.producerEpoch + (isStranded ? 0 : 1);
            if (isAhead && id !== undefined)
              highestEpochs.set(id, Math.max(entry.epoch, highestEpochs.get(id) ?? 0));
            if (!isStranded) continue;
            if (topic.name === OFFSETS_TOPIC && groups.runtime.runnerAt(partition.index)?.isLoading) {
              // A loading partition accepts no writes, and this check runs again when its load ends.
              hasSeenAll = false;
              continue;
            }
            if (this.#mayMend) this.#abort(entry, topic, partition);
            stranded.push(partitionName({ topic: topic.name, index: partition.index }));
          }
        } catch (error) {
          if (systemErrorCode(error) === undefined) refusal(error);
          // Until then it must take no marker and no batch, which would pass for part of that transaction.
          partition.resign();
          replicas.retryLater(topic.id);
          hasSeenAll = false;
        }
      }
    }
    this.#isDone = hasSeenAll;
    if (this.#mayMend) for (const each of highestEpochs) this.#fence(...each).catch(this.#fail);
    if (stranded.length === 0 || !(this.#mayMend || hasSeenAll)) return;
    logger.warn(
      { partitions: stranded },
      this.#mayMend
        ? 'Aborted transactions that their coordinator no longer knows, as after a power cut'
        : 'A transaction is open here that no coordinator knows, and read_committed consumers stop at it; end it with kafka-transactions.sh abort',
    );
  }

  /** Throws KafkaError if the marker is not written. */
  #abort(
    { producerId, epoch, coordinatorEpoch }: ProducerEntry,
    { name }: Topic,
    partition: Partition,
  ): void {
    const end = {
      producerId,
      producerEpoch: epoch,
      isCommit: false,
      coordinatorEpoch: Math.max(coordinatorEpoch, 0),
      transactionVersion: 0,
    };
    if (name !== OFFSETS_TOPIC) return void partition.appendMarker(end);
    const outcome = this.#node.groups.endTransaction(partition.index, end);
    if (outcome instanceof Promise) outcome.catch(this.#fail);
    else if (outcome !== ErrorCode.NONE) throw new KafkaError(errorNameOf(outcome));
  }

  async #fence(transactionalId: string, epoch: number): Promise<void> {
    const { image, replicas, transactions } = this.#node;
    const { errorCode } = await transactions.change(transactionalId, fenceAbove(epoch));
    const topic = image.topic(TRANSACTIONS_TOPIC);
    if (errorCode === ErrorCode.NONE || !topic) return;
    this.#isDone = false;
    replicas.retryLater(topic.id);
  }
}
