import type { Timer } from '../../host/clock.ts';
import type { OptionalDecision, GroupContext } from './context.ts';

/**
 * A timeout that is cheap to extend, as every heartbeat does. Extending it only stores the new due time. If the timer
 * then fires before the due time, it is scheduled again for the remaining time.
 */
export class Deadline {
  readonly #scheduler: GroupContext['scheduler'];
  readonly #onExpired: () => OptionalDecision;
  #dueMs = 0;
  /** The timer fires at `#timerDueMs`, which is never later than `#dueMs`. */
  #timer: Timer | undefined;
  #timerDueMs = 0;

  constructor(scheduler: GroupContext['scheduler'], onExpired: () => OptionalDecision) {
    this.#scheduler = scheduler;
    this.#onExpired = onExpired;
  }

  set(delayMs: number): void {
    this.#dueMs = this.#scheduler.monotonicMs() + delayMs;
    if (!this.#timer || this.#dueMs < this.#timerDueMs) this.#schedule(delayMs);
  }

  cancel(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #schedule(delayMs: number): void {
    this.cancel();
    this.#timerDueMs = this.#dueMs;
    this.#timer = this.#scheduler.after(delayMs, () => {
      this.#timer = undefined;
      const remainingMs = this.#dueMs - this.#scheduler.monotonicMs();
      if (remainingMs <= 0) return this.#onExpired();
      this.#schedule(remainingMs);
      return undefined;
    });
  }
}
