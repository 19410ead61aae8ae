import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';

const DEFAULT_BUDGET_BYTES = 512 * 1024 * 1024;
/**
 * A connection that holds no more than this is not counted, so it is never closed to free memory. The limit on
 * connections bounds the total of these bytes.
 */
export const UNCOUNTED_BYTES = 32 * 1024;
/** A client that takes longer than this over one request or response is closed first when the budget is exceeded. */
const SLOW_CLIENT_MS = 5000;

export interface BufferHolder {
  /** Whether the broker is still working on the holder's request, so that the delay is not the client's fault. */
  readonly isWaitingForBroker?: boolean;
  /** Tells the holder to free its bytes, which a connection does by closing. */
  evict(problem: string): void;
}

export function maxBufferedBytes(config: BrokerConfig): number {
  const configured = config.get('queued.max.request.bytes');
  if (configured > 0) return configured;
  return Math.max(DEFAULT_BUDGET_BYTES, 2 * config.get('socket.request.max.bytes'));
}

/**
 * Limits the bytes that all connections hold together: unread or waiting requests, and unsent responses. The limit is
 * `queued.max.request.bytes`.
 *
 * No connection ever waits for memory, so partly read requests cannot deadlock, and a stalled client cannot block
 * another. Instead, the budget frees memory by closing connections: first the slow ones, and then the largest. The
 * oldest holder is spared unless it is slow, so that some request always completes, even if the other clients reconnect
 * at once.
 */
export class BufferBudget {
  readonly #budgetBytes: number;
  readonly #clock: Clock;
  /** The bytes of each counted holder, oldest holder first. */
  readonly #shares = new Map<BufferHolder, { bytes: number; sinceMs: number }>();
  #totalBytes = 0;

  constructor(budgetBytes: number, clock: Clock) {
    this.#budgetBytes = budgetBytes;
    this.#clock = clock;
  }

  /** Records how many bytes the holder has now. This may evict any holder, including this one. */
  hold(holder: BufferHolder, bytes: number): void {
    if (bytes <= UNCOUNTED_BYTES) return this.release(holder);
    const share = this.#shares.get(holder) ?? { bytes: 0, sinceMs: this.#clock.monotonicMs() };
    this.#shares.set(holder, share);
    this.#totalBytes += bytes - share.bytes;
    share.bytes = bytes;
    // A single connection is never evicted, because the size limits of a request and a response already bound it.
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
