/**
 * Gives new connections priority over requests while many clients connect at once.
 *
 * Node accepts only one connection per port in each turn of the event loop. A busy broker's turns are long, so new
 * clients would time out in the kernel's queue. Requests therefore wait during a burst of accepts, which keeps the
 * turns short. The state is at module level, because all the brokers in a process share one event loop.
 */
import { realClock } from './clock.ts';

/** A burst ends after this many turns, so that a flood of new connections cannot starve the connected clients. */
const MOST_TURNS = 64;

let rush: Promise<void> | undefined;
let hasNewcomer = false;

export function noteArrival(): void {
  hasNewcomer = true;
  rush ??= new Promise((resolve) => {
    const review = (turn: number): void => {
      if (hasNewcomer && turn < MOST_TURNS) {
        hasNewcomer = false;
        realClock.after(0, () => review(turn + 1));
      } else {
        rush = undefined;
        resolve();
      }
    };
    realClock.after(0, () => review(1));
  });
}

/**
 * Returns a promise while clients are connecting, or else undefined. It resolves after a turn without a new connection.
 */
export function rushOfArrivals(): Promise<void> | undefined {
  return rush;
}
