import type { BrokerConfig } from '../../config/broker-config.ts';
import type { Timer } from '../../host/clock.ts';
import { BATCH_HEADER_BYTES } from '../../protocol/records/layout.ts';
import type { Decision, Scheduler, StateMachine } from '../runtime/state-machine.ts';
import type { TransactionRecord } from './records.ts';
import { isPrepared, isInProgress, type TransactionMetadata } from './metadata.ts';
import { NEEDS_PRODUCER_ID, type TransitionResult } from './transitions.ts';

/** An upper bound for the size of a tombstone, apart from its transactional id. */
const TOMBSTONE_OVERHEAD_BYTES = 24;

/**
 * How long a request that writes nothing waits for earlier records to be committed. Kafka has no such setting, because
 * it answers such a request at once from committed state.
 */
const READ_TIMEOUT_MS = 5000;

export interface TransactionsContext {
  readonly config: BrokerConfig;
  readonly scheduler: Scheduler<TransactionRecord>;
  /** Returns the size of the largest batch that the partition currently accepts. */
  readonly maxBatchBytes: () => number;
  /**
   * The state machine calls this when a transaction's Prepare record is committed. The transaction's markers must then
   * be sent.
   */
  readonly onPrepared: (transactionalId: string, transaction: TransactionMetadata) => void;
  readonly onTimedOut: (transactionalId: string, transaction: TransactionMetadata) => void;
}

/**
 * The state machine for one partition of `__transaction_state`, like a partition's cache in Kafka's
 * TransactionStateManager. Its two periodic checks run only while there are ongoing transactions, or ids that could
 * expire.
 */
export class Transactions implements StateMachine<TransactionRecord> {
  readonly commitTimeoutMs = READ_TIMEOUT_MS;
  readonly #context: TransactionsContext;
  readonly #byId = new Map<string, TransactionMetadata>();
  readonly #ongoing = new Map<string, TransactionMetadata>();
  #timeoutTimer: Timer | undefined;
  #expiryTimer: Timer | undefined;

  constructor(context: TransactionsContext) {
    this.#context = context;
  }

  get byId(): ReadonlyMap<string, TransactionMetadata> {
    return this.#byId;
  }

  /** Turns the result of a transition into a decision that writes the new state, if there is one. */
  toDecision(
    transactionalId: string,
    result: TransitionResult,
  ): Decision<TransactionRecord, TransitionResult> {
    const value = result === NEEDS_PRODUCER_ID ? undefined : result.next;
    if (!value) return { reply: result };
    return {
      records: [{ transactionalId, value }],
      reply: result,
      timeoutMs: value.timeoutMs,
      settled: (error) => {
        this.#startTimers();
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
    this.#startTimers();
    return {
      reply: undefined,
      settled: (error) => {
        if (!error) for (const each of prepared) this.#context.onPrepared(...each);
        return undefined;
      },
    };
  }

  #startTimers(): void {
    const { config, scheduler } = this.#context;
    // As in Kafka, a transaction that has timed out stays open until the next check. Apps with short timeouts rely on
    // that.
    if (!this.#timeoutTimer && this.#ongoing.size > 0) {
      const intervalMs = config.get('transaction.abort.timed.out.transaction.cleanup.interval.ms');
      this.#timeoutTimer = scheduler.after(intervalMs, () => this.#reportTimeouts());
    }
    if (!this.#expiryTimer && this.#byId.size > 0 && config.policies.expiresData) {
      const intervalMs = config.get('transaction.remove.expired.transaction.cleanup.interval.ms');
      this.#expiryTimer = scheduler.after(intervalMs, () => {
        this.#expiryTimer = undefined;
        this.#startTimers();
        return this.expire();
      });
    }
  }

  #reportTimeouts(): undefined {
    this.#timeoutTimer = undefined;
    for (const each of this.timedOut()) this.#context.onTimedOut(...each);
    this.#startTimers();
  }

  timedOut(): [transactionalId: string, TransactionMetadata][] {
    const nowMs = this.#context.scheduler.nowMs();
    return [...this.#ongoing].filter(([, { startedMs, timeoutMs }]) => startedMs + timeoutMs < nowMs);
  }

  /**
   * Returns one batch of tombstones for the transactional ids that have been idle for `transactional.id.expiration.ms`.
   * If more ids are left, the next batch follows after other requests have been served.
   */
  expire(): Decision<TransactionRecord> | undefined {
    const { config, scheduler, maxBatchBytes } = this.#context;
    const idleSinceMs = scheduler.nowMs() - config.get('transactional.id.expiration.ms');
    const records: TransactionRecord[] = [];
    let roomBytes = maxBatchBytes() - BATCH_HEADER_BYTES;
    for (const [transactionalId, transaction] of this.#byId) {
      if (isInProgress(transaction) || transaction.updatedMs > idleSinceMs) continue;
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
