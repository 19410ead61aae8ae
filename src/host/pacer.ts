import type { Clock } from './clock.ts';

/**
 * The cost of one slice, which is about 5 ms of work. A record costs RECORD_COST plus one per byte. Work is counted and
 * not timed, so that a simulation can be replayed exactly.
 */
const SLICE_COST = 1024 * 1024;
const RECORD_COST = 512;

/** Thrown to end background work, because the broker is stopping or the log has been closed. */
export class Interrupted extends Error {}

/** Splits long background work into slices, so that requests are served between them. */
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

  /** Counts one record or batch. Returns true once the slice is used up, and the caller should then `sleep(0)`. */
  spend(byteCount: number): boolean {
    this.#spent += RECORD_COST + byteCount;
    return this.#spent >= SLICE_COST;
  }

  /** Waits for the delay, and starts a new slice. After `stop`, it throws Interrupted without waiting. */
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
