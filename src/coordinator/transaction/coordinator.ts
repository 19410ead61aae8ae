import type { BrokerConfig } from '../../config/broker-config.ts';
import type { Clock, Timer } from '../../host/clock.ts';
import type { Logger } from '../../host/logger.ts';
import type { MetadataImage } from '../../metadata/image.ts';
import type { ChannelTo } from '../../network/channel.ts';
import { ErrorCode, refusal } from '../../protocol/errors.ts';
import { TRANSACTIONS_TOPIC } from '../../protocol/topic-name.ts';
import type { Partition } from '../../replica/partition.ts';
import { Runner } from '../runtime/runner.ts';
import { CoordinatorRuntime, type ErrorReply, runOn } from '../runtime/runtime.ts';
import { writeMarkers } from './markers.ts';
import { type TransactionRecord, transactionRecordFormat } from './records.ts';
import type { Partitions, Transaction } from './transaction.ts';
import { Transactions } from './transactions.ts';
import {
  completed,
  fence,
  ifStill,
  NEEDS_PRODUCER_ID,
  type Outcome,
  type Transition,
} from './transitions.ts';

/** For markers and a last record that could not be written. */
const RETRY_MS = 100;

export interface TransactionCoordinatorOptions {
  readonly config: BrokerConfig;
  readonly clock: Clock;
  readonly logger: Logger;
  readonly image: MetadataImage;
  readonly channelTo: ChannelTo;
  /** Throws KafkaError. */
  readonly nextProducerId: () => Promise<bigint>;
  /** For a bug in work that no request waits for. */
  readonly fail: (error: unknown) => void;
}

type ById = ReadonlyMap<string, Transaction>;

/** Routes requests to the partitions of `__transaction_state`, and sees each decided transaction through to its end. */
export class TransactionCoordinator {
  readonly runtime: CoordinatorRuntime<TransactionRecord, Transactions>;
  readonly #options: TransactionCoordinatorOptions;
  readonly #retries = new Set<Timer>();
  /** First attempts at the markers of decided transactions. None rejects. */
  readonly #finishing = new Set<Promise<void>>();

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
  get isWhole(): boolean {
    return (
      this.runtime.loadedRunners().length === this.#options.image.topic(TRANSACTIONS_TOPIC)?.partitions.length
    );
  }

  close(): void {
    this.runtime.close();
    for (const timer of this.#retries) timer.cancel();
    this.#retries.clear();
  }

  /** Ends once the outcome is committed. */
  async change(transactionalId: string, transition: Transition): Promise<Outcome> {
    if (transactionalId === '') return { errorCode: ErrorCode.INVALID_REQUEST };
    const { clock, image } = this.#options;
    for (let newProducerId: bigint | undefined; ;) {
      const circumstances = {
        nowMs: clock.nowMs(),
        clusterVersion: image.feature('transaction.version'),
        newProducerId,
      };
      const result = await runOn(
        this.runtime.runnerFor(transactionalId),
        (machine) =>
          machine.carryOut(transactionalId, transition(machine.byId.get(transactionalId), circumstances)),
        (errorCode) => ({ errorCode }),
      );
      if (result !== NEEDS_PRODUCER_ID) return result;
      const allocated = await this.newProducer();
      if (!allocated.producer) return allocated;
      newProducerId = allocated.producer.producerId;
    }
  }

  /** An id that no producer has had, at epoch 0. */
  async newProducer(): Promise<Outcome> {
    try {
      const producerId = await this.#options.nextProducerId();
      return { errorCode: ErrorCode.NONE, producer: { producerId, producerEpoch: 0 } };
    } catch (error) {
      refusal(error);
      // The one refusal that every client retries.
      return { errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS };
    }
  }

  async look<Reply>(
    transactionalId: string,
    reply: (transaction: Transaction | undefined) => Reply,
    refuse: ErrorReply<NoInfer<Reply>>,
  ): Promise<Reply> {
    if (transactionalId === '') return refuse(ErrorCode.INVALID_REQUEST);
    const runner = this.runtime.runnerFor(transactionalId);
    return runOn(runner, ({ byId }) => ({ reply: reply(byId.get(transactionalId)) }), refuse);
  }

  /** The ids of all the partitions that this node leads, committed or not. */
  *entries(): Iterable<[transactionalId: string, Transaction]> {
    for (const { machine } of this.runtime.loadedRunners()) yield* machine.byId;
  }

  /** A reply for each partition that this node leads. */
  lookAtAll<Reply>(reply: (byId: ById) => Reply, refuse: ErrorReply<NoInfer<Reply>>): Promise<Reply[]> {
    return Promise.all(
      this.runtime
        .allRunners()
        .map(async (runner) => runOn(runner, ({ byId }) => ({ reply: reply(byId) }), refuse)),
    );
  }

  /** Aborts and expires at once what the timers would find overdue. */
  async catchUp(): Promise<void> {
    const runners = this.runtime.loadedRunners();
    await Promise.all(
      runners.flatMap(({ machine }) => machine.timedOut()).map((late) => this.#timeOut(...late)),
    );
    await Promise.all(this.#finishing);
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
      // Not within the Runner's step, which may be the load of one partition among many.
      onPrepared: (id: string, prepared: Transaction) => {
        const finishing: Promise<void> = Promise.resolve()
          .then(() => this.#finish(id, prepared, prepared.partitions))
          .catch(fail)
          .finally(() => this.#finishing.delete(finishing));
        this.#finishing.add(finishing);
      },
      onTimedOut: (id: string, ongoing: Transaction) => void this.#timeOut(id, ongoing).catch(fail),
    };
    const format = transactionRecordFormat(image, logger, partition.index);
    return new Runner(partition, format, clock, (scheduler) => new Transactions({ ...context, scheduler }));
  }

  /** If this fails, the next look at the timeouts finds the transaction again. */
  async #timeOut(transactionalId: string, ongoing: Transaction): Promise<void> {
    const { next } = await this.change(transactionalId, ifStill(ongoing, fence));
    if (!next) return;
    this.#options.logger.warn(
      { transactionalId, timeoutMs: ongoing.timeoutMs },
      "Aborted a transaction that outlasted its producer's transaction timeout",
    );
  }

  /** The runner that still holds this very state. After a change of leader, the new one does the work again. */
  #holderOf(
    transactionalId: string,
    transaction: Transaction,
  ): Runner<TransactionRecord, Transactions> | undefined {
    const runner = this.runtime.runnerFor(transactionalId);
    return runner?.machine.byId.get(transactionalId) === transaction ? runner : undefined;
  }

  async #finish(transactionalId: string, prepared: Transaction, unmarked: Partitions): Promise<void> {
    const { clock, image, channelTo, fail } = this.#options;
    const runner = this.#holderOf(transactionalId, prepared);
    if (!runner) return;
    const end = {
      producerId: prepared.producerId,
      producerEpoch: prepared.producerEpoch,
      isCommit: prepared.state === 'PrepareCommit',
      coordinatorEpoch: runner.partition.leaderEpoch,
      transactionVersion: prepared.version,
    };
    const left = await writeMarkers(end, unmarked, image, channelTo);
    if (left.size === 0) {
      const next = completed(prepared, clock.nowMs());
      await this.change(
        transactionalId,
        ifStill(prepared, () => ({ errorCode: ErrorCode.NONE, next })),
      );
    }
    if (!this.#holderOf(transactionalId, prepared)) return;
    const timer = clock.after(RETRY_MS, () => {
      this.#retries.delete(timer);
      this.#finish(transactionalId, prepared, left).catch(fail);
    });
    this.#retries.add(timer);
  }
}
