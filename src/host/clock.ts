/**
 * The broker may run inside a user's test, and the test's fake timers and fake Date must not affect it. So Node's own
 * functions are captured at import. If they were faked even before that, the clock uses slower ones that fake-timer
 * libraries do not replace.
 */
import { performance } from 'node:perf_hooks';
import timers from 'node:timers';

export interface Timer {
  cancel(): void;
}

export interface Clock {
  /** Returns the milliseconds since 1970. Use it for times that are stored. */
  nowMs(): number;
  /** Returns a time that never goes back. Use it for deadlines. */
  monotonicMs(): number;
  /** Runs the task once, never before this call has returned. */
  after(delayMs: number, task: () => void): Timer;
}

/** Node fires a timer at once if its delay is longer than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const { setTimeout, clearTimeout, setImmediate, clearImmediate } = timers;

/**
 * Whether the timer function is Node's own. Node defines the function's `util.promisify.custom` property with a getter,
 * and a fake timer does not.
 */
function isNativeTimer(timer: object): boolean {
  const promiseForm = Object.getOwnPropertyDescriptor(timer, Symbol.for('nodejs.util.promisify.custom'));
  return promiseForm !== undefined && 'get' in promiseForm;
}

function scheduleByCallback(delayMs: number, task: () => void): Timer {
  if (delayMs <= 0) {
    const immediate = setImmediate(task);
    return { cancel: () => clearImmediate(immediate) };
  }
  const timeout = setTimeout(task, delayMs);
  return { cancel: () => clearTimeout(timeout) };
}

function scheduleByScheduler(delayMs: number, task: () => void): Timer {
  const { scheduler } = process.getBuiltinModule('node:timers/promises');
  // node:test fakes `wait` on the scheduler object, but not on its prototype.
  const real = Object.getPrototypeOf(scheduler) as typeof scheduler;
  const cancelled = new AbortController();
  const { signal } = cancelled;
  const due = delayMs <= 0 ? real.yield.call(scheduler) : real.wait.call(scheduler, delayMs, { signal });
  void due.then(
    () => signal.aborted || task(),
    () => {}, // Only a cancel rejects it.
  );
  return { cancel: () => cancelled.abort() };
}

const schedule =
  isNativeTimer(setTimeout) && isNativeTimer(setImmediate) ? scheduleByCallback : scheduleByScheduler;

function after(delayMs: number, task: () => void): Timer {
  if (delayMs <= LONGEST_TIMER_MS) return schedule(delayMs, task);
  let timer = schedule(LONGEST_TIMER_MS, () => (timer = after(delayMs - LONGEST_TIMER_MS, task)));
  return { cancel: () => timer.cancel() };
}

function realDateNow(): () => number {
  if (/^function now\(\) {\s*\[native code]/.test(Function.prototype.toString.call(Date.now)))
    return Date.now;
  // A new V8 context has its own Date, which is not faked.
  return process.getBuiltinModule('node:vm').runInNewContext('Date.now') as () => number;
}

export const realClock: Clock = {
  nowMs: realDateNow(),
  monotonicMs: performance.now.bind(performance),
  after,
};
