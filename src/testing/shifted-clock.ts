import { type Clock, realClock, type Timer } from '../host/clock.ts';

/** The real clock with a later date. Deadlines do not move, so members' sessions outlast a shift. */
export class ShiftedClock implements Clock {
  shiftMs: number;
  readonly #onTimer: () => void;

  /** `onTimer` follows each timer's task: a session that runs out changes a group by no request. */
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
