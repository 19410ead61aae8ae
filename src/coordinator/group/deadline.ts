import type { Timer } from '../../host/clock.ts';
import type { Effect, GroupContext } from './context.ts';

/** A time that can be moved. Putting it off, as each heartbeat does, touches no timer. */
export class Deadline {
  readonly #scheduler: GroupContext['scheduler'];
  readonly #onPassed: () => Effect;
  #dueMs = 0;
  /** Fires at `#timerDueMs`, which is never after `#dueMs`. */
  #timer: Timer | undefined;
  #timerDueMs = 0;

  constructor(scheduler: GroupContext['scheduler'], onPassed: () => Effect) {
    this.#scheduler = scheduler;
    this.#onPassed = onPassed;
  }

  set(delayMs: number): void {
    this.#dueMs = this.#scheduler.monotonicMs() + delayMs;
    if (!this.#timer || this.#dueMs < this.#timerDueMs) this.#arm(delayMs);
  }

  cancel(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #arm(delayMs: number): void {
    this.cancel();
    this.#timerDueMs = this.#dueMs;
    this.#timer = this.#scheduler.after(delayMs, () => {
      this.#timer = undefined;
      const leftMs = this.#dueMs - this.#scheduler.monotonicMs();
      if (leftMs <= 0) return this.#onPassed();
      this.#arm(leftMs);
      return undefined;
    });
  }
}
