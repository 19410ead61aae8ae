import type { Clock } from '../host/clock.ts';
import { messageOf } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';
import { UncleanStopError } from '../storage/storage-error.ts';

/** Run last to first. After a bug `isSound` is false, and then nothing may vouch for what is on disk. */
export type Teardown = ((isSound: boolean) => void | Promise<void>)[];

/** Runs every step, whichever of them fail. If one did, it gives an error that says so. */
export async function tearDown(
  teardown: Teardown,
  isSound: () => boolean,
  logger: Logger,
): Promise<UncleanStopError | undefined> {
  let uncleanStop;
  for (let step; (step = teardown.pop());) {
    try {
      await step(isSound());
    } catch (error) {
      const isLogged = error instanceof UncleanStopError;
      if (!isLogged) logger.error({ problem: messageOf(error) }, 'A step of stopping failed');
      uncleanStop ??= isLogged ? error : new UncleanStopError(error);
    }
  }
  return uncleanStop;
}

/** A task that throws is a bug. It stops its node, but not the process, which may be someone's test run. */
export function guarded(clock: Clock, fail: (error: unknown) => void): Clock {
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
