import { describe, test, type TestContext } from 'vitest';

export const IS_FULL_RUN: boolean = process.env.OTTLA_COMPAT === 'full';

const REASON = 'This is too long for CI. OTTLA_COMPAT=full runs it.';

/** Skips the calling test, unless this is the full run. */
export function onlyInFullRun(context: Pick<TestContext, 'skip'>): void {
  context.skip(!IS_FULL_RUN, REASON);
}

/** Declares a test that takes too long for `.ci/run`. Start its brokers inside it, so that a skip costs nothing. */
export function fullTest(
  name: string,
  run: (context: TestContext) => Promise<void>,
  timeoutMs?: number,
): void {
  test(
    name,
    async (context) => {
      onlyInFullRun(context);
      await run(context);
    },
    timeoutMs,
  );
}

/** Declares a suite that takes too long for `.ci/run`. Its hooks are skipped too. */
export function fullSuite(name: string, declare: () => void): void {
  if (IS_FULL_RUN) describe(name, declare);
  else describe.skip(`${name} (${REASON})`, declare);
}
