import { test, type TestContext } from 'vitest';

export const IS_FULL_RUN: boolean = process.env.OTTLA_COMPAT === 'full';

/** Declares a test that takes too long for `.ci/run`. Start its brokers inside it, so that a skip costs nothing. */
export function fullTest(
  name: string,
  run: (context: TestContext) => Promise<void>,
  timeoutMs?: number,
): void {
  test(
    name,
    async (context) => {
      context.skip(!IS_FULL_RUN, 'This test is too long for CI. OTTLA_COMPAT=full runs it.');
      await run(context);
    },
    timeoutMs,
  );
}
