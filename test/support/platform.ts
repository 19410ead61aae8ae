/** Each of these skips the running test on one platform, with a reason that names what the platform lacks. */
import { TestRunner } from 'vitest';

function skipIf(condition: boolean, reason: string): void {
  TestRunner.getCurrentTest()!.context.skip(condition, reason);
}

/** For a test that cannot work on Windows itself. */
export function windowsLacks(what: string): void {
  skipIf(process.platform === 'win32', `Windows lacks ${what}.`);
}

/** For a test that should pass on Windows, but cannot under Wine. compat/wine/run.sh sets the variable. */
export function wineLacks(what: string): void {
  skipIf(process.env.OTTLA_TEST_WINE === '1', `Wine lacks ${what}.`);
}

export const SIGNALS = 'a way to send a process a signal that it can catch';
