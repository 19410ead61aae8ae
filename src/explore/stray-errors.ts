/**
 * Gives each uncaught exception and unhandled rejection to the run whose code caused it. During that run, it is a
 * failure, since it would end the app's process. Afterwards it comes from a client that the run has left behind, and must
 * neither end this process nor be blamed on another run or test.
 *
 * A listener on `process` cannot do this: it would hide the errors of other code from Node, and could not hide ours from
 * the listeners of Jest and node:test. So `process.emit` is wrapped, and passes on every error that no run has caused.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { runInThisContext } from 'node:vm';

type Emit = (this: unknown, event: string | symbol, ...values: unknown[]) => boolean;

/**
 * The process has one `emit`, so this belongs to the module. The wrapper is never removed, because nothing tells when
 * the last timer of a run has fired.
 */
let owners: AsyncLocalStorage<(error: unknown) => void> | undefined;

function wrapEmit(): NonNullable<typeof owners> {
  const storage: typeof owners = new AsyncLocalStorage();
  // Jest gives a test a copy of `process`, on which Node emits nothing.
  const real = runInThisContext('process') as { emit: Emit };
  const { emit } = real;
  real.emit = function (event, ...values) {
    const isStray = event === 'uncaughtException' || event === 'unhandledRejection';
    const owner = isStray ? storage.getStore() : undefined;
    if (!owner) return emit.call(this, event, ...values);
    owner(values[0]);
    return true;
  };
  return storage;
}

/** Runs `work`. The stray errors of all that it starts go to `onError`. */
export function owningErrors<T>(onError: (error: unknown) => void, work: () => T): T {
  return (owners ??= wrapEmit()).run(onError, work);
}
