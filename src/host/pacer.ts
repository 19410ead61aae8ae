import type { Clock } from './clock.ts';

/** About 5 ms of work: a record counts as RECORD_COST, and its bytes one each. Counted, so that a run can be replayed. */
const SLICE_COST = 1024 * 1024;
const RECORD_COST = 512;

/** Ends upkeep that is under way, because the broker stops or the log is gone. */
export class Interrupted extends Error {}

/** Cuts long work into slices, between which requests are served. */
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

  /** Counts one record or batch. True if it is time to `sleep(0)`. */
  spend(byteCount: number): boolean {
    this.#spent += RECORD_COST + byteCount;
    return this.#spent >= SLICE_COST;
  }

  /** Throws Interrupted, and at once, after `stop`. */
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
