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

/** The process has one `emit`, so its wrapper and these two belong to the module. */
const owners = new AsyncLocalStorage<(error: unknown) => void>();
const wrapper = { holdCount: 0, remove: (): void => {} };

function wrapEmit(): () => void {
  // Jest gives a test a copy of `process`, on which Node emits nothing.
  const real = runInThisContext('process') as { emit: Emit };
  const { emit } = real;
  const wrapped: Emit = function (event, ...values) {
    const isStray = event === 'uncaughtException' || event === 'unhandledRejection';
    const owner = isStray ? owners.getStore() : undefined;
    if (!owner) return emit.call(this, event, ...values);
    owner(values[0]);
    return true;
  };
  real.emit = wrapped;
  return () => {
    if (real.emit === wrapped) real.emit = emit;
    owners.disable();
  };
}

/** Catches stray errors until the returned function is called. Never call it if a run may have left clients behind. */
export function catchStrayErrors(): () => void {
  if (wrapper.holdCount++ === 0) wrapper.remove = wrapEmit();
  return () => {
    if (--wrapper.holdCount === 0) wrapper.remove();
  };
}

/** Runs `work`. The stray errors of all that it starts go to `onError`. */
export function owningErrors<T>(onError: (error: unknown) => void, work: () => T): T {
  return owners.run(onError, work);
}
