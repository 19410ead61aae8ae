/**
 * The scenarios' `assert`. It is Node's strict one, except that `ottla-compat` can let a scenario go on after `equal` or
 * `deepEqual` has failed, so that one wrong answer does not hide the later ones.
 */
import strict from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';

/** Gets the error of a failed assertion, and returns whether the scenario goes on. */
type GoesOn = (error: Error) => boolean;

const handlers = new AsyncLocalStorage<GoesOn>();

export function withFailureHandler<T>(goesOn: GoesOn, work: () => T): T {
  return handlers.run(goesOn, work);
}

function handled(check: (actual: unknown, expected: unknown, message?: string | Error) => void) {
  return (actual: unknown, expected: unknown, message?: string | Error): void => {
    try {
      check(actual, expected, message);
    } catch (error) {
      if (!handlers.getStore()?.(error as Error)) throw error;
    }
  };
}

export const assert: Pick<
  typeof strict,
  'equal' | 'deepEqual' | 'strictEqual' | 'notEqual' | 'ok' | 'match' | 'doesNotMatch'
> = {
  ...strict,
  equal: handled(strict.equal),
  deepEqual: handled(strict.deepEqual),
};
