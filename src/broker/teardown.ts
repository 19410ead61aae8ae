import type { Clock } from '../host/clock.ts';
import { messageOf } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import { UncleanStopError } from '../storage/storage-error.ts';

/**
 * The steps that stop a broker or a controller. They run from last to first.
 *
 * `isClean` is false after a kill, a bug or a failed step. A step must then write nothing that claims that the data on
 * disk is complete, such as the clean shutdown marker.
 */
export type Teardown = ((isClean: boolean) => void | Promise<void>)[];

/** Runs every step, even if some fail. Returns an error for the first step that failed, if any did. */
export async function tearDown(
  teardown: Teardown,
  isClean: () => boolean,
  logger: Logger,
): Promise<UncleanStopError | undefined> {
  let uncleanStop;
  for (let step; (step = teardown.pop());) {
    try {
      await step(isClean());
    } catch (error) {
      const isLogged = error instanceof UncleanStopError;
      if (!isLogged) logger.error({ problem: messageOf(error) }, 'A step of stopping failed');
      uncleanStop ??= isLogged ? error : new UncleanStopError(error);
    }
  }
  return uncleanStop;
}

/**
 * Returns a clock that passes any error thrown by a timer's task to `fail`. Such an error is a bug. It must stop the
 * node but not the process, which may be a user's test run.
 */
export function catchTaskErrors(clock: Clock, fail: (error: unknown) => void): Clock {
  return {
    nowMs: () => clock.nowMs(),
    monotonicMs: () => clock.monotonicMs(),
    after: (delayMs, task) =>
      clock.after(delayMs, () => {
        try {
          task();
        } catch (error) {
          fail(error);
        }
      }),
  };
}
