import { setTimeout as pause } from 'node:timers/promises';
import { within } from '../../harness/wait.ts';

const STEP_TIMEOUT_MS = 60_000;

/** Runs loops side by side until a deadline, or until one of them fails. */
export class Pace {
  #endMs: number;

  constructor(durationMs: number) {
    this.#endMs = performance.now() + durationMs;
  }

  /**
   * Runs `step` once per period, and returns the number of steps. Missed steps are not made up, so a stall is never
   * followed by a burst.
   */
  async every(periodMs: number, what: string, step: (count: number) => Promise<void>): Promise<number> {
    let count = 0;
    try {
      while (performance.now() < this.#endMs)
        await Promise.all([within(STEP_TIMEOUT_MS, what, step(count++)), pause(periodMs)]);
    } catch (cause) {
      this.#endMs = 0;
      throw new Error(`${what} failed in step ${count}`, { cause });
    }
    return count;
  }
}
