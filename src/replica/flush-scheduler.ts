import type { Clock, Timer } from '../host/clock.ts';
import type { UnifiedLog } from '../storage/unified-log.ts';

/** The delay before another attempt at a flush that could not start, for example for lack of a file descriptor. */
const RETRY_MS = 100;

interface FlushListener {
  /**
   * Whether this replica is the leader. The FlushScheduler retries an incomplete flush only on a leader, because the
   * ReplicaFetcher retries it on a follower.
   */
  isLeader(): boolean;
  /** Called after every flush, whether or not it succeeded. */
  onFlushed(): void;
}

/**
 * Flushes one log as `flush.messages` and `flush.ms` require.
 *
 * Kafka's append blocks during the fsync that `flush.messages` asks for. Here the fsync is asynchronous, so the high
 * watermark waits for it instead: while such a flush is pending, only flushed records can be committed.
 */
export class FlushScheduler {
  readonly #log: UnifiedLog;
  readonly #clock: Clock;
  readonly #listener: FlushListener;
  /** The log must be flushed up to this offset. */
  #requiredOffset: number;
  #timer: Timer | undefined;
  #timerDueMs = 0;

  constructor(log: UnifiedLog, clock: Clock, listener: FlushListener) {
    this.#log = log;
    this.#clock = clock;
    this.#listener = listener;
    // A killed broker may have left records that were never flushed. If a producer sends them again, the batch is a
    // duplicate and is acknowledged without an append. So, under a flush policy, the existing records must be flushed
    // first.
    const hasFlushPolicy = Math.min(log.config.flushMessages, log.config.flushMs) < Number.MAX_SAFE_INTEGER;
    this.#requiredOffset = hasFlushPolicy ? log.endOffset : log.recoveryPoint;
  }

  /** Whether some records must be flushed before they can be committed. */
  get isPending(): boolean {
    return this.#log.recoveryPoint < this.#requiredOffset;
  }

  /** Whether records or a truncation are waiting for a flush. */
  get needsFlush(): boolean {
    return this.isPending || this.#log.hasUnsyncedTruncation;
  }

  /** The log end offset, or the recovery point while a required flush is pending. */
  get committableOffset(): number {
    return this.isPending ? this.#log.recoveryPoint : this.#log.endOffset;
  }

  afterAppend(): void {
    const { config, endOffset, recoveryPoint } = this.#log;
    if (endOffset - Math.max(this.#requiredOffset, recoveryPoint) >= config.flushMessages) {
      this.#requiredOffset = endOffset;
      void this.flush();
    } else if (config.flushMs < Number.MAX_SAFE_INTEGER) {
      this.#flushWithin(config.flushMs);
    }
  }

  afterTruncation(): void {
    this.#requiredOffset = Math.min(this.#requiredOffset, this.#log.endOffset);
  }

  /** Flushes the log now. `onFlushed`, if given, is called just before the listener. */
  flush(onFlushed?: () => void): Promise<void> {
    const log = this.#log;
    const { endOffset } = log;
    return log.flush().then(() => {
      onFlushed?.();
      this.#listener.onFlushed();
      const isIncomplete = log.recoveryPoint < endOffset || log.hasUnsyncedTruncation;
      if (isIncomplete && !log.failure && this.#listener.isLeader()) this.retrySoon();
    });
  }

  retrySoon(): void {
    this.#flushWithin(RETRY_MS);
  }

  cancelTimer(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #flushWithin(delayMs: number): void {
    const dueMs = this.#clock.monotonicMs() + delayMs;
    if (this.#timer && this.#timerDueMs <= dueMs) return;
    this.#timer?.cancel();
    this.#timerDueMs = dueMs;
    this.#timer = this.#clock.after(delayMs, () => {
      this.#timer = undefined;
      void this.flush();
    });
  }
}
