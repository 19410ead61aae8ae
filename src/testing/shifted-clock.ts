import { type Clock, realClock, type Timer } from '../host/clock.ts';

/**
 * The real clock with its date moved forward, for `advanceTime`. Monotonic time and timers do not move, so a
 * shift does not expire the sessions of group members.
 */
export class ShiftedClock implements Clock {
  shiftMs: number;
  readonly #onTimer: () => void;

  /**
   * `onTimer` is called after each timer's task, because a timer can change state without a request, as a
   * session timeout does.
   */
  constructor(shiftMs = 0, onTimer = (): void => {}) {
    this.shiftMs = shiftMs;
    this.#onTimer = onTimer;
  }

  nowMs(): number {
    return realClock.nowMs() + this.shiftMs;
  }

  monotonicMs(): number {
    return realClock.monotonicMs();
  }

  after(delayMs: number, task: () => void): Timer {
    return realClock.after(delayMs, () => {
      task();
      this.#onTimer();
    });
  }
}
