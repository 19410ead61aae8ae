/**
 * Gives new connections priority over requests while many clients connect at once.
 *
 * Node accepts only one connection per port in each turn of the event loop. A busy broker's turns are long, so new
 * clients would time out in the kernel's queue. Requests therefore wait during a burst of accepts, which keeps the
 * turns short. The state is at module level, because all the brokers in a process share one event loop.
 */
import { realClock } from './clock.ts';

/** A burst ends after this many turns, so that a flood of new connections cannot starve the connected clients. */
const MAX_BURST_TURNS = 64;

let acceptBurst: Promise<void> | undefined;
let hasNewConnection = false;

export function noteAcceptedConnection(): void {
  hasNewConnection = true;
  acceptBurst ??= new Promise((resolve) => {
    const review = (turn: number): void => {
      if (hasNewConnection && turn < MAX_BURST_TURNS) {
        hasNewConnection = false;
        realClock.after(0, () => review(turn + 1));
      } else {
        acceptBurst = undefined;
        resolve();
      }
    };
    realClock.after(0, () => review(1));
  });
}

/**
 * Returns a promise while clients are connecting, or else undefined. It resolves after a turn without a new connection.
 */
export function currentAcceptBurst(): Promise<void> | undefined {
  return acceptBurst;
}
