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

export interface Condition<T> {
  /** Returns the wait's result, or undefined while the condition does not hold. */
  readonly check: (view: View) => T | undefined;
  readonly explain: (view: View) => string;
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
  readonly #checks = new Set<() => void>();
  #isCheckScheduled = false;

  constructor(view: () => View | undefined) {
    this.#view = view;
  }

  /**
   * Schedules a check of all waits. The check runs in a microtask, so that a user's `where` function never
   * runs in the middle of a broker's synchronous step.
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
   * Resolves once the condition holds. On a timeout it rejects with `failure`, which comes from
   * `createTimeoutError`.
   */
  until<T>({ check, explain }: Condition<T>, timeoutMs: number, failure: UserError): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      const evaluate = (hasTimedOut = false): void => {
        try {
          const view = this.#view();
          const result = view && check(view);
          if (result === undefined && !hasTimedOut) return;
          if (result !== undefined) resolve(result);
          else
            reject(
              withMessage(
                failure,
                `Timed out after ${timeoutMs} ms: ${view ? explain(view) : 'the broker is restarting'}.`,
              ),
            );
        } catch (error) {
          reject(error);
        }
        timer.cancel();
        this.#checks.delete(evaluate);
      };
      const timer = realClock.after(timeoutMs, () => evaluate(true));
      this.#checks.add(evaluate);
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

function withMessage(error: UserError, message: string): UserError {
  const frames = error.stack?.slice(error.stack.indexOf('\n')) ?? '';
  return Object.assign(error, { message, stack: `${error.name}: ${message}${frames}` });
}
