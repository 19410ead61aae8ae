/**
 * Node accepts one connection a port in each turn of the event loop. A busy broker's turns are long, so new clients
 * would time out in the kernel's queue. Requests therefore wait while clients arrive, which keeps those turns short.
 * The state is the module's, since all brokers of a process share one loop.
 */
import { realClock } from './clock.ts';

/** So that a flood of connections cannot starve the clients that are in. */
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

/** Undefined unless clients are arriving. It ends with the first turn that brings none. */
export function rushOfArrivals(): Promise<void> | undefined {
  return rush;
}
