import { setMaxListeners } from 'node:events';
import type { View } from '../cluster/view.ts';
import { realClock } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';

/**
 * The default timeout of a wait. It is below the 5 s after which test runners give up, so that the user sees the test
 * kit's explanation.
 */
export const DEFAULT_TIMEOUT_MS = 4000;

const MAX_REASONS = 3;

/** Takes as many reasons as a message should list. Later reasons of a generator are never computed. */
export function firstFew(reasons: Iterable<string>): string[] {
  const few = [];
  for (const reason of reasons) if (few.push(reason) === MAX_REASONS) break;
  return few;
}

/**
 * The pending waits of `waitForRecords` and `waitForGroup`. They do not poll: each wait is checked again after anything
 * that may have changed a broker.
 */
export class Waits {
  /**
   * Returns the state of the running brokers, or undefined during a restart. Throws once the broker has stopped
   * permanently.
   */
  readonly #view: () => View | undefined;
  readonly #checks = new Set<(hasTimedOut?: boolean) => void>();
  readonly #closing = new AbortController();
  readonly closed: AbortSignal = this.#closing.signal;
  #isCheckScheduled = false;

  constructor(view: () => View | undefined) {
    this.#view = view;
    setMaxListeners(0, this.closed);
  }

  get isAnyPending(): boolean {
    return this.#checks.size > 0;
  }

  /** Ends the pending waits as if their timeouts had passed. */
  expire(): void {
    for (const evaluate of this.#checks) evaluate(true);
  }

  /** Tells the waits that are in a user's `where` function that the broker has stopped permanently. */
  readonly close = (reason: Error): void => this.#closing.abort(reason);

  /**
   * Schedules a check of all waits. The check runs in a microtask, so that it never sees a broker
   * in the middle of a synchronous step.
   */
  readonly changed = (): void => {
    if (this.#isCheckScheduled || this.#checks.size === 0) return;
    this.#isCheckScheduled = true;
    void Promise.resolve().then(() => {
      this.#isCheckScheduled = false;
      for (const evaluate of this.#checks) evaluate();
    });
  };

  /**
   * Resolves with the first result of `check` that is not undefined. At the timeout, it settles as `onTimeout` does,
   * which gets no view during a restart. If `signal` aborts, it rejects with the signal's reason.
   */
  until<T, Late>(
    check: (view: View) => T | undefined,
    timeoutMs: number,
    onTimeout: (view: View | undefined) => Late,
    signal?: AbortSignal,
  ): Promise<T | Late> {
    return new Promise((resolve, reject) => {
      const evaluate = (hasTimedOut = false): void => {
        try {
          signal?.throwIfAborted();
          const view = this.#view();
          const result = view && check(view);
          if (result === undefined && !hasTimedOut) return;
          resolve(result ?? onTimeout(view));
        } catch (error) {
          reject(error);
        }
        timer.cancel();
        this.#checks.delete(evaluate);
        signal?.removeEventListener('abort', onAbort);
      };
      const onAbort = (): void => evaluate();
      const timer = realClock.after(timeoutMs, () => evaluate(true));
      this.#checks.add(evaluate);
      signal?.addEventListener('abort', onAbort);
      evaluate();
    });
  }
}

/** Waits for one turn of the event loop, in which timers fire and sockets are read. */
export function nextLoopTurn(): Promise<void> {
  return new Promise((resolve) => void realClock.after(0, resolve));
}

/**
 * Waits until the broker has noticed the sockets that have just closed. That takes three turns of the event
 * loop: one reads a socket's last request, the next reads its end, and the third reports its close.
 */
export async function waitForSocketCloses(): Promise<void> {
  for (let turn = 0; turn < 3; turn++) await nextLoopTurn();
}

/**
 * Creates a wait's timeout error in advance. Call it before the first await, so that its stack shows the
 * test's line.
 */
export function createTimeoutError(): UserError {
  return new UserError('OTTLA_TIMEOUT', '');
}

/** Completes the error that `createTimeoutError` made. */
export function timedOut(error: UserError, timeoutMs: number, explanation: string): UserError {
  return withMessage(error, `Timed out after ${timeoutMs} ms: ${explanation}.`);
}

export function withMessage(error: UserError, message: string): UserError {
  const frames = error.stack?.slice(error.stack.indexOf('\n')) ?? '';
  return Object.assign(error, { message, stack: `${error.name}: ${message}${frames}` });
}
