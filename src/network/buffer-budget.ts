import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';

const DEFAULT_BUDGET_BYTES = 512 * 1024 * 1024;
/** Up to this, a connection is not counted and so never closed for room. The cap on connections bounds the sum. */
export const FREE_BYTES = 32 * 1024;
/** A client that takes longer over one request or reply is the first to go when room runs out. */
const PATIENCE_MS = 5000;

export interface Holder {
  /** Its request is parked, so the time that passes is ours, not the client's. */
  readonly isWaitingForUs?: boolean;
  /** Must give up its bytes. */
  evict(problem: string): void;
}

export function budgetBytesOf(config: BrokerConfig): number {
  const configured = config.get('queued.max.request.bytes');
  if (configured > 0) return configured;
  return Math.max(DEFAULT_BUDGET_BYTES, 2 * config.get('socket.request.max.bytes'));
}

/**
 * Bounds the bytes that all connections hold: requests that are unread or waiting, and replies that are unsent.
 *
 * Nobody ever waits for room, so parts of frames cannot deadlock and a stalled client cannot hold up another. Room is
 * made by closing connections: the slow ones, and then the largest. The one that began first is spared unless it is
 * slow, so that some request always gets through, even if the others come back at once.
 */
export class BufferBudget {
  readonly #budgetBytes: number;
  readonly #clock: Clock;
  /** Oldest first. */
  readonly #shares = new Map<Holder, { bytes: number; sinceMs: number }>();
  #totalBytes = 0;

  constructor(budgetBytes: number, clock: Clock) {
    this.#budgetBytes = budgetBytes;
    this.#clock = clock;
  }

  /** Notes what a holder has now. It may evict anyone, that holder too. */
  hold(holder: Holder, bytes: number): void {
    if (bytes <= FREE_BYTES) return this.release(holder);
    const share = this.#shares.get(holder) ?? { bytes: 0, sinceMs: this.#clock.monotonicMs() };
    this.#shares.set(holder, share);
    this.#totalBytes += bytes - share.bytes;
    share.bytes = bytes;
    // One connection alone is bounded by the sizes of a frame and of a reply.
    while (this.#totalBytes > this.#budgetBytes && this.#shares.size > 1) this.#evictOne();
  }

  release(holder: Holder): void {
    const share = this.#shares.get(holder);
    if (!share) return;
    this.#shares.delete(holder);
    this.#totalBytes -= share.bytes;
  }

  #evictOne(): void {
    const shares = [...this.#shares];
    const oldest = shares.find(([holder]) => !holder.isWaitingForUs);
    const others = shares.filter((share) => share !== (oldest ?? shares[0]));
    const isSlow = oldest && this.#clock.monotonicMs() - oldest[1].sinceMs > PATIENCE_MS;
    const [holder, { bytes }] = isSlow ? oldest : others.reduce((a, b) => (a[1].bytes > b[1].bytes ? a : b));
    this.release(holder);
    holder.evict(
      `it held ${bytes} bytes of requests and replies, and all connections may hold ${this.#budgetBytes}; ` +
        'mend the client if it has stalled, or raise queued.max.request.bytes',
    );
  }
}
