import type { Clock } from './clock.ts';

/**
 * Background work pauses each time it has done this much work, which takes about 5 ms. A record costs RECORD_COST plus
 * one per byte. Work is counted and not timed, so that a simulation can be replayed exactly.
 */
const SLICE_COST = 1024 * 1024;
const RECORD_COST = 512;

/** Thrown to end background work, because the broker is stopping or the log has been closed. */
export class Interrupted extends Error {}

/** Makes long background work pause every few milliseconds, so that requests are served in the pauses. */
export class Pacer {
  readonly #clock: Clock;
  readonly #sleepers = new Set<() => void>();
  #spent = 0;
  #isStopped = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get isStopped(): boolean {
    return this.#isStopped;
  }

  /**
   * Counts the work for one record or batch. Returns true once a pause is due, and the caller should then `sleep(0)`.
   */
  spend(byteCount: number): boolean {
    this.#spent += RECORD_COST + byteCount;
    return this.#spent >= SLICE_COST;
  }

  /** Waits for the delay, and resets the count of work done. After `stop`, it throws Interrupted without waiting. */
  async sleep(delayMs: number): Promise<void> {
    if (!this.#isStopped) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          timer.cancel();
          this.#sleepers.delete(wake);
          resolve();
        };
        const timer = this.#clock.after(delayMs, wake);
        this.#sleepers.add(wake);
      });
    }
    if (this.#isStopped) throw new Interrupted();
    this.#spent = 0;
  }

  stop(): void {
    this.#isStopped = true;
    for (const wake of this.#sleepers) wake();
  }
}
