import type { Clock, Timer } from './clock.ts';

/** A clock for tests, which moves only when `advance` or `runNext` is called. */
export class ManualClock implements Clock {
  readonly #startMs: number;
  readonly #timers = new Set<{ dueMs: number; task: () => void }>();
  #elapsedMs = 0;

  constructor(startMs: number = 1_700_000_000_000) {
    this.#startMs = startMs;
  }

  get pendingTimers(): number {
    return this.#timers.size;
  }

  nowMs(): number {
    return this.#startMs + this.#elapsedMs;
  }

  monotonicMs(): number {
    return this.#elapsedMs;
  }

  after(delayMs: number, task: () => void): Timer {
    const timer = { dueMs: this.#elapsedMs + Math.max(0, delayMs), task };
    this.#timers.add(timer);
    return { cancel: () => void this.#timers.delete(timer) };
  }

  /** Moves the clock forward, and runs each timer at its due time. This includes timers that those timers set. */
  advance(ms: number): void {
    const untilMs = this.#elapsedMs + ms;
    while (this.runNext(untilMs));
    this.#elapsedMs = untilMs;
  }

  /** Moves to the earliest timer and runs only that one. Returns false if no timer is due by `untilMs`. */
  runNext(untilMs: number = Infinity): boolean {
    let next;
    for (const timer of this.#timers) {
      if (timer.dueMs <= untilMs && (!next || timer.dueMs < next.dueMs)) next = timer;
    }
    if (!next) return false;
    this.#timers.delete(next);
    this.#elapsedMs = next.dueMs;
    next.task();
    return true;
  }
}
