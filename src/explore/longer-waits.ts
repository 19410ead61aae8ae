/**
 * The kit's default timeout is made for a test without faults. A consumer may need longer to recover from one: in a
 * cluster, kafkajs first sleeps for 5 s, and other clients commit only every 5 s. If the wait timed out meanwhile, the
 * assertions after it would not run, and a real failure would pass as a stall.
 */
import { UserError } from '../host/errors.ts';
import type { TestKit } from '../testing/types.ts';
import { DEFAULT_TIMEOUT_MS, withMessage } from '../testing/waits.ts';

const RECOVERY_MS = 8000;

type Wait = (name: string, options?: { timeoutMs?: number | undefined }) => Promise<unknown>;

const isTimeout = (error: unknown): error is UserError =>
  error instanceof UserError && error.code === 'OTTLA_TIMEOUT';

/** Makes the kit's waits go on past their default timeout while `mayRecover` says so. A test's own timeout is kept. */
export function lengthenWaits(kit: TestKit, mayRecover: () => boolean): void {
  for (const method of ['waitForRecords', 'waitForGroup'] as const) {
    const wait = kit[method] as Wait;
    const longer: Wait = async (name, options) => {
      try {
        return await wait(name, options);
      } catch (first) {
        if (!isTimeout(first) || options?.timeoutMs !== undefined || !mayRecover()) throw first;
        return wait(name, { ...options, timeoutMs: RECOVERY_MS }).catch((error: unknown) => {
          if (!isTimeout(error)) throw error;
          // The first error has the test's line in its stack.
          throw withMessage(first, error.message.replace(/\d+/, String(DEFAULT_TIMEOUT_MS + RECOVERY_MS)));
        });
      }
    };
    Object.assign(kit, { [method]: longer });
  }
}
