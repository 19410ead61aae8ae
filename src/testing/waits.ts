import type { View } from '../cluster/view.ts';
import { realClock } from '../host/clock.ts';
import { UserError } from '../host/errors.ts';

/** Under the 5 s after which test runners give up, so that the reason is seen. */
export const DEFAULT_TIMEOUT_MS = 4000;

const MAX_REASONS = 3;

/** Takes as many reasons as a message should list. Later reasons of a generator are never computed. */
export function firstFew(reasons: Iterable<string>): string[] {
  const few = [];
  for (const reason of reasons) if (few.push(reason) === MAX_REASONS) break;
  return few;
}

export interface Condition<T> {
  /** Undefined while it does not hold. */
  readonly check: (view: View) => T | undefined;
  readonly explain: (view: View) => string;
}

/** Conditions that are checked again after whatever may have changed the broker. */
export class Waits {
  /** Gives undefined during a restart, and throws once the broker is gone. */
  readonly #view: () => View | undefined;
  readonly #looks = new Set<() => void>();
  #isDue = false;

  constructor(view: () => View | undefined) {
    this.#view = view;
  }

  /** A user's `where` never runs within one of the broker's steps. */
  readonly changed = (): void => {
    if (this.#isDue || this.#looks.size === 0) return;
    this.#isDue = true;
    void Promise.resolve().then(() => {
      this.#isDue = false;
      for (const look of this.#looks) look();
    });
  };

  /** `failure` comes from `timeoutHere`. */
  until<T>({ check, explain }: Condition<T>, timeoutMs: number, failure: UserError): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      const look = (isLast = false): void => {
        try {
          const view = this.#view();
          const result = view && check(view);
          if (result === undefined && !isLast) return;
          if (result !== undefined) resolve(result);
          else
            reject(
              worded(
                failure,
                `Timed out after ${timeoutMs} ms: ${view ? explain(view) : 'the broker is restarting'}.`,
              ),
            );
        } catch (error) {
          reject(error);
        }
        timer.cancel();
        this.#looks.delete(look);
      };
      const timer = realClock.after(timeoutMs, () => look(true));
      this.#looks.add(look);
      look();
    });
  }
}

/** Lets timers fire and sockets be read. */
export function nextLoopTurn(): Promise<void> {
  return new Promise((resolve) => void realClock.after(0, resolve));
}

/**
 * Lets the broker learn of the sockets that have just closed. One turn reads a socket's last request, the next reads
 * its end, and the third reports its close.
 */
export async function letClosesArrive(): Promise<void> {
  for (let turn = 0; turn < 3; turn++) await nextLoopTurn();
}

/** Made before the first await, so that its stack shows the test's line. */
export function timeoutHere(): UserError {
  return new UserError('OTTLA_TIMEOUT', '');
}

function worded(error: UserError, message: string): UserError {
  const frames = error.stack?.slice(error.stack.indexOf('\n')) ?? '';
  return Object.assign(error, { message, stack: `${error.name}: ${message}${frames}` });
}
