import { performance } from 'node:perf_hooks';
import timers from 'node:timers';

export interface Timer {
  cancel(): void;
}

export interface Clock {
  /** Milliseconds since 1970, for what is stored. */
  nowMs(): number;
  /** Never goes back, for deadlines. */
  monotonicMs(): number;
  /** Runs the task once, never before this call has returned. */
  after(delayMs: number, task: () => void): Timer;
}

// Captured at import, so that fake timers in a user's test do not freeze the broker.
const { setTimeout, clearTimeout, setImmediate, clearImmediate } = timers;
const nowMs = Date.now;
const monotonicMs = performance.now.bind(performance);

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

function after(delayMs: number, task: () => void): Timer {
  if (delayMs <= 0) {
    const immediate = setImmediate(task);
    return { cancel: () => clearImmediate(immediate) };
  }
  let timeout: NodeJS.Timeout;
  const arm = (leftMs: number): void => {
    timeout =
      leftMs > LONGEST_TIMER_MS
        ? setTimeout(() => arm(leftMs - LONGEST_TIMER_MS), LONGEST_TIMER_MS)
        : setTimeout(task, leftMs);
  };
  arm(delayMs);
  return { cancel: () => clearTimeout(timeout) };
}

export const realClock: Clock = { nowMs, monotonicMs, after };
