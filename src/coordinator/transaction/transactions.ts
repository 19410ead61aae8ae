import type { BrokerConfig } from '../../config/broker-config.ts';
import type { Timer } from '../../host/clock.ts';
import { BATCH_HEADER_BYTES } from '../../protocol/records/layout.ts';
import type { Decision, Scheduler, StateMachine } from '../runtime/state-machine.ts';
import type { TransactionRecord } from './records.ts';
import { isPrepared, isUnderWay, type Transaction } from './transaction.ts';
import { NEEDS_PRODUCER_ID, type Result } from './transitions.ts';

/** More than a tombstone takes beside its id. */
const TOMBSTONE_OVERHEAD_BYTES = 24;

/** Kafka answers a request that writes nothing at once, from what is committed. */
const READ_TIMEOUT_MS = 5000;

export interface TransactionsContext {
  readonly config: BrokerConfig;
  readonly scheduler: Scheduler<TransactionRecord>;
  /** The largest batch that the partition takes now. */
  readonly maxBatchBytes: () => number;
  /** Its outcome is committed in the log, and its markers are due. */
  readonly onPrepared: (transactionalId: string, transaction: Transaction) => void;
  readonly onTimedOut: (transactionalId: string, transaction: Transaction) => void;
}

/** The transactional ids of one partition of `__transaction_state`. Timers run only while they have work to watch. */
export class Transactions implements StateMachine<TransactionRecord> {
  readonly commitTimeoutMs = READ_TIMEOUT_MS;
  readonly #context: TransactionsContext;
  readonly #byId = new Map<string, Transaction>();
  readonly #ongoing = new Map<string, Transaction>();
  #timeoutTimer: Timer | undefined;
  #expiryTimer: Timer | undefined;

  constructor(context: TransactionsContext) {
    this.#context = context;
  }

  get byId(): ReadonlyMap<string, Transaction> {
    return this.#byId;
  }

  /** Stores what a transition has decided. */
  carryOut(transactionalId: string, result: Result): Decision<TransactionRecord, Result> {
    const value = result === NEEDS_PRODUCER_ID ? undefined : result.next;
    if (!value) return { reply: result };
    return {
      records: [{ transactionalId, value }],
      reply: result,
      timeoutMs: value.timeoutMs,
      settled: (error) => {
        this.#watch();
        if (!error && isPrepared(value)) this.#context.onPrepared(transactionalId, value);
        return undefined;
      },
    };
  }

  apply({ transactionalId, value }: TransactionRecord): void {
    if (value) this.#byId.set(transactionalId, value);
    else this.#byId.delete(transactionalId);
    if (value?.state === 'Ongoing') this.#ongoing.set(transactionalId, value);
    else this.#ongoing.delete(transactionalId);
  }

  loaded(): Decision<TransactionRecord> {
    const prepared = [...this.#byId].filter(([, transaction]) => isPrepared(transaction));
    this.#watch();
    return {
      reply: undefined,
      settled: (error) => {
        if (!error) for (const each of prepared) this.#context.onPrepared(...each);
        return undefined;
      },
    };
  }

  #watch(): void {
    const { config, scheduler } = this.#context;
    // As in Kafka, a transaction outlives its timeout until the next look, and apps with short timeouts rely on that.
    if (!this.#timeoutTimer && this.#ongoing.size > 0) {
      const intervalMs = config.get('transaction.abort.timed.out.transaction.cleanup.interval.ms');
      this.#timeoutTimer = scheduler.after(intervalMs, () => this.#reportTimeouts());
    }
    if (!this.#expiryTimer && this.#byId.size > 0 && config.policies.expiresData) {
      const intervalMs = config.get('transaction.remove.expired.transaction.cleanup.interval.ms');
      this.#expiryTimer = scheduler.after(intervalMs, () => {
        this.#expiryTimer = undefined;
        this.#watch();
        return this.expire();
      });
    }
  }

  #reportTimeouts(): undefined {
    this.#timeoutTimer = undefined;
    for (const each of this.timedOut()) this.#context.onTimedOut(...each);
    this.#watch();
  }

  timedOut(): [transactionalId: string, Transaction][] {
    const nowMs = this.#context.scheduler.nowMs();
    return [...this.#ongoing].filter(([, { startedMs, timeoutMs }]) => startedMs + timeoutMs < nowMs);
  }

  /** One batch of tombstones for idle ids. The next follows after other requests have had a turn. */
  expire(): Decision<TransactionRecord> | undefined {
    const { config, scheduler, maxBatchBytes } = this.#context;
    const idleSinceMs = scheduler.nowMs() - config.get('transactional.id.expiration.ms');
    const records: TransactionRecord[] = [];
    let roomBytes = maxBatchBytes() - BATCH_HEADER_BYTES;
    for (const [transactionalId, transaction] of this.#byId) {
      if (isUnderWay(transaction) || transaction.updatedMs > idleSinceMs) continue;
      roomBytes -= Buffer.byteLength(transactionalId) + TOMBSTONE_OVERHEAD_BYTES;
      if (roomBytes < 0 && records.length > 0) break;
      records.push({ transactionalId, value: null });
    }
    if (records.length === 0) return undefined;
    return {
      records,
      reply: undefined,
      settled: (error) => {
        if (!error && roomBytes < 0) scheduler.after(0, () => this.expire());
        return undefined;
      },
    };
  }
}
