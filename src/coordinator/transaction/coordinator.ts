import type { BrokerConfig } from '../../config/broker-config.ts';
import type { Clock, Timer } from '../../host/clock.ts';
import type { Logger } from '../../host/logger.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import type { ChannelLookup } from '../../network/channel.ts';
import { ErrorCode, asKafkaError } from '../../protocol/errors.ts';
import { TRANSACTIONS_TOPIC } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { Runner } from '../runtime/runner.ts';
import { type Coordinator, CoordinatorRuntime, type ErrorReply, runOn } from '../runtime/runtime.ts';
import { writeMarkers } from './markers.ts';
import { type TransactionRecord, transactionRecordFormat } from './records.ts';
import type { Partitions, TransactionMetadata } from './metadata.ts';
import { Transactions } from './transactions.ts';
import {
  completeTransaction,
  fenceProducer,
  ifUnchanged,
  NEEDS_PRODUCER_ID,
  type TransitionOutcome,
  type Transition,
} from './transitions.ts';

/**
 * After a failed write of transaction markers, or of the record that completes a transaction, the coordinator waits
 * this long before it retries.
 */
const RETRY_MS = 100;

export interface TransactionCoordinatorOptions {
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly image: MetadataImage;
  readonly channelTo: ChannelLookup;
  /** Returns an unused producer id. Throws KafkaError if the controller cannot allocate one. */
  readonly nextProducerId: () => Promise<bigint>;
  /**
   * Reports an unexpected error from background work. Such an error is a bug, and there is no request that could return
   * it.
   */
  readonly fail: (error: unknown) => void;
}

type TransactionsById = ReadonlyMap<string, TransactionMetadata>;

/**
 * The transaction coordinator (KIP-98), like Kafka's class of the same name. It routes each request to the partition of
 * `__transaction_state` that holds its transactional id.
 *
 * A transaction ends in two phases. First a PrepareCommit or PrepareAbort record is committed, which fixes the outcome
 * and answers the client. Then the coordinator sends a marker to each of the transaction's partitions, retries until
 * all are written, and writes the CompleteCommit or CompleteAbort record. A new coordinator repeats the second phase
 * for every prepared transaction that it loads. `transitions.ts` has the rules, including the fencing of producers.
 */
export class TransactionCoordinator implements Coordinator {
  readonly runtime: CoordinatorRuntime<TransactionRecord, Transactions>;
  readonly #options: TransactionCoordinatorOptions;
  readonly #retries = new Set<Timer>();
  /**
   * Holds one promise for each prepared transaction whose first attempt at completion is still running. None of these
   * promises rejects.
   */
  readonly #completing = new Set<Promise<void>>();

  constructor(options: TransactionCoordinatorOptions) {
    this.#options = options;
    this.runtime = new CoordinatorRuntime({
      topic: TRANSACTIONS_TOPIC,
      image: options.image,
      clock: options.clock,
      createRunner: (partition) => this.#createRunner(partition),
    });
  }

  /** Whether every partition of `__transaction_state` is loaded here. */
  get isFullyLoaded(): boolean {
    return (
      this.runtime.loadedRunners().length === this.#options.image.topic(TRANSACTIONS_TOPIC)?.partitions.length
    );
  }

  close(): void {
    this.runtime.close();
    for (const timer of this.#retries) timer.cancel();
    this.#retries.clear();
  }

  /** Applies a transition to a transactional id, and resolves once its outcome is committed. */
  async runTransition(transactionalId: string, transition: Transition): Promise<TransitionOutcome> {
    if (transactionalId === '') return { errorCode: ErrorCode.INVALID_REQUEST };
    const { clock, image } = this.#options;
    for (let newProducerId: bigint | undefined; ;) {
      const context = {
        nowMs: clock.nowMs(),
        clusterVersion: image.featureLevel('transaction.version'),
        newProducerId,
      };
      const result = await runOn(
        this.runtime.runnerFor(transactionalId),
        (machine) =>
          machine.toDecision(transactionalId, transition(machine.byId.get(transactionalId), context)),
        (errorCode) => ({ errorCode }),
      );
      if (result !== NEEDS_PRODUCER_ID) return result;
      const allocated = await this.allocateProducerId();
      if (!allocated.producer) return allocated;
      newProducerId = allocated.producer.producerId;
    }
  }

  /** Allocates a new producer id, with epoch 0. */
  async allocateProducerId(): Promise<TransitionOutcome> {
    try {
      const producerId = await this.#options.nextProducerId();
      return { errorCode: ErrorCode.NONE, producer: { producerId, producerEpoch: 0 } };
    } catch (error) {
      asKafkaError(error);
      // COORDINATOR_LOAD_IN_PROGRESS is the only error code that every client retries when it needs a producer id.
      return { errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS };
    }
  }

  /** Builds a reply from a transactional id's state, and resolves once that state is committed. */
  async read<Reply>(
    transactionalId: string,
    reply: (transaction: TransactionMetadata | undefined) => Reply,
    errorReply: ErrorReply<NoInfer<Reply>>,
  ): Promise<Reply> {
    if (transactionalId === '') return errorReply(ErrorCode.INVALID_REQUEST);
    const runner = this.runtime.runnerFor(transactionalId);
    return runOn(runner, ({ byId }) => ({ reply: reply(byId.get(transactionalId)) }), errorReply);
  }

  /** Yields the transactional ids of all loaded partitions, with state that may not be committed yet. */
  *entries(): Iterable<[transactionalId: string, TransactionMetadata]> {
    for (const { machine } of this.runtime.loadedRunners()) yield* machine.byId;
  }

  /**
   * Builds one reply for each partition of `__transaction_state` that this broker leads. For a partition that is still
   * loading, the reply comes from `errorReply`.
   */
  readAll<Reply>(
    reply: (byId: TransactionsById) => Reply,
    errorReply: ErrorReply<NoInfer<Reply>>,
  ): Promise<Reply[]> {
    return Promise.all(
      this.runtime
        .allRunners()
        .map(async (runner) => runOn(runner, ({ byId }) => ({ reply: reply(byId) }), errorReply)),
    );
  }

  /** Aborts timed-out transactions and expires idle transactional ids now, without waiting for the periodic checks. */
  async runPeriodicChecks(): Promise<void> {
    const runners = this.runtime.loadedRunners();
    await Promise.all(
      runners
        .flatMap(({ machine }) => machine.timedOut())
        .map((timedOut) => this.#abortTimedOut(...timedOut)),
    );
    await Promise.all(this.#completing);
    if (!this.#options.config.policies.expiresData) return;
    for (const runner of runners)
      await runOn(
        runner,
        (machine) => machine.expire() ?? { reply: undefined },
        () => {},
      );
  }

  #createRunner(partition: Partition): Runner<TransactionRecord, Transactions> {
    const { config, clock, logger, image, fail } = this.#options;
    const context = {
      config,
      maxBatchBytes: () => partition.log.config.maxMessageBytes,
      // Markers are sent in a later microtask, because the code that calls `onPrepared` may still be loading other
      // partitions.
      onPrepared: (id: string, prepared: TransactionMetadata) => {
        const completing: Promise<void> = Promise.resolve()
          .then(() => this.#complete(id, prepared, prepared.partitions))
          .catch(fail)
          .finally(() => this.#completing.delete(completing));
        this.#completing.add(completing);
      },
      onTimedOut: (id: string, ongoing: TransactionMetadata) =>
        void this.#abortTimedOut(id, ongoing).catch(fail),
    };
    const format = transactionRecordFormat(image, logger, partition.index);
    return new Runner(partition, format, clock, (scheduler) => new Transactions({ ...context, scheduler }));
  }

  /**
   * Aborts a timed-out transaction and fences its producer. If this fails, the next periodic check finds the
   * transaction again.
   */
  async #abortTimedOut(transactionalId: string, ongoing: TransactionMetadata): Promise<void> {
    const { next } = await this.runTransition(transactionalId, ifUnchanged(ongoing, fenceProducer));
    if (!next) return;
    this.#options.logger.warn(
      { transactionalId, timeoutMs: ongoing.timeoutMs },
      "Aborted a transaction that outlasted its producer's transaction timeout",
    );
  }

  /**
   * Returns the runner of the transactional id if `transaction` is still that id's current state. Otherwise it returns
   * undefined. If leadership has moved, the new coordinator completes the transaction.
   */
  #runnerIfUnchanged(
    transactionalId: string,
    transaction: TransactionMetadata,
  ): Runner<TransactionRecord, Transactions> | undefined {
    const runner = this.runtime.runnerFor(transactionalId);
    return runner?.machine.byId.get(transactionalId) === transaction ? runner : undefined;
  }

  /**
   * Sends the markers of a prepared transaction, and then writes its Complete record. It retries until both have
   * succeeded.
   */
  async #complete(
    transactionalId: string,
    prepared: TransactionMetadata,
    withoutMarker: Partitions,
  ): Promise<void> {
    const { clock, image, channelTo, fail } = this.#options;
    const runner = this.#runnerIfUnchanged(transactionalId, prepared);
    if (!runner) return;
    const end = {
      producerId: prepared.producerId,
      producerEpoch: prepared.producerEpoch,
      isCommit: prepared.state === 'PrepareCommit',
      coordinatorEpoch: runner.partition.leaderEpoch,
      transactionVersion: prepared.version,
    };
    const remaining = await writeMarkers(end, withoutMarker, image, channelTo);
    if (remaining.size === 0) {
      const next = completeTransaction(prepared, clock.nowMs());
      await this.runTransition(
        transactionalId,
        ifUnchanged(prepared, () => ({ errorCode: ErrorCode.NONE, next })),
      );
    }
    if (!this.#runnerIfUnchanged(transactionalId, prepared)) return;
    const timer = clock.after(RETRY_MS, () => {
      this.#retries.delete(timer);
      this.#complete(transactionalId, prepared, remaining).catch(fail);
    });
    this.#retries.add(timer);
  }
}
