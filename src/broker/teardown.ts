import type { Clock } from '../host/clock.ts';
import { messageOf } from '../host/errors.ts';
import type { Logger } from '../host/logger.ts';

/** Run last to first. After a bug `isSound` is false, and then nothing may vouch for what is on disk. */
export type Teardown = ((isSound: boolean) => void | Promise<void>)[];

export async function tearDown(teardown: Teardown, isSound: () => boolean, logger: Logger): Promise<void> {
  for (let step; (step = teardown.pop());) {
    try {
      await step(isSound());
    } catch (error) {
      logger.error({ problem: messageOf(error) }, 'A step of stopping failed');
    }
  }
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
