import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';

const DEFAULT_BUDGET_BYTES = 512 * 1024 * 1024;
/**
 * A connection that buffers no more than this many bytes does not count against the BufferBudget, so it is never closed
 * to free memory. The limit on connections bounds the total of these bytes.
 */
export const UNCOUNTED_BYTES = 32 * 1024;
/**
 * When the BufferBudget is exceeded, a client that has taken longer than this for one request or response is closed
 * first.
 */
const SLOW_CLIENT_MS = 5000;

export interface BufferHolder {
  /** Whether the broker is still working on this connection's request, so that the delay is not the client's fault. */
  readonly isWaitingForBroker?: boolean;
  /** Tells the connection to free its buffers, which it does by closing. */
  evict(problem: string): void;
}

export function maxBufferedBytes(config: BrokerConfig): number {
  const configured = config.get('queued.max.request.bytes');
  if (configured > 0) return configured;
  return Math.max(DEFAULT_BUDGET_BYTES, 2 * config.get('socket.request.max.bytes'));
}

/**
 * Limits the bytes that all connections hold together: unread or waiting requests, and unsent responses. The limit is
 * `queued.max.request.bytes`, or the default of `maxBufferedBytes` if that is not set.
 *
 * No connection ever waits for memory, so partly read requests cannot deadlock, and a stalled client cannot block
 * another. Instead, the budget frees memory by closing connections: first the slow ones, and then the largest. The
 * connection that has held its bytes the longest is spared unless it is slow, so that some request always completes,
 * even if the other clients reconnect at once.
 */
export class BufferBudget {
  readonly #budgetBytes: number;
  readonly #clock: Clock;
  /**
   * The buffered bytes of each connection that is above `UNCOUNTED_BYTES`, in the order in which they went above it.
   */
  readonly #shares = new Map<BufferHolder, { bytes: number; sinceMs: number }>();
  #totalBytes = 0;

  constructor(budgetBytes: number, clock: Clock) {
    this.#budgetBytes = budgetBytes;
    this.#clock = clock;
  }

  /**
   * Records how many bytes the connection buffers now. If the budget is exceeded, this may close any connection,
   * including the given one.
   */
  hold(holder: BufferHolder, bytes: number): void {
    if (bytes <= UNCOUNTED_BYTES) return this.release(holder);
    const share = this.#shares.get(holder) ?? { bytes: 0, sinceMs: this.#clock.monotonicMs() };
    this.#shares.set(holder, share);
    this.#totalBytes += bytes - share.bytes;
    share.bytes = bytes;
    // The last counted connection is never closed, because the size limits of a request and a response already bound
    // its memory.
    while (this.#totalBytes > this.#budgetBytes && this.#shares.size > 1) this.#evictOne();
  }

  release(holder: BufferHolder): void {
    const share = this.#shares.get(holder);
    if (!share) return;
    this.#shares.delete(holder);
    this.#totalBytes -= share.bytes;
  }

  #evictOne(): void {
    const shares = [...this.#shares];
    const oldest = shares.find(([holder]) => !holder.isWaitingForBroker);
    const others = shares.filter((share) => share !== (oldest ?? shares[0]));
    const isSlow = oldest && this.#clock.monotonicMs() - oldest[1].sinceMs > SLOW_CLIENT_MS;
    const [holder, { bytes }] = isSlow ? oldest : others.reduce((a, b) => (a[1].bytes > b[1].bytes ? a : b));
    this.release(holder);
    holder.evict(
      `it held ${bytes} bytes of requests and replies, and all connections together may hold ${this.#budgetBytes}; ` +
        'fix the client if it has stalled, or raise queued.max.request.bytes',
    );
  }
}
