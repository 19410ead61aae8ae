import { escapeControls } from '../host/wording.ts';
import { messageOf, systemErrorCode, UserError } from '../host/errors.ts';

/** A reader that has stalled must not keep a stopped broker's process alive. */
const LONGEST_FLUSH_MS = 1000;
const PARENT_CHECK_MS = 100;

/** `ottla | head -1` closes the pipe, and the broker should go on serving. */
export function surviveClosedOutput(): void {
  process.stdout.on('error', () => {});
  process.stderr.on('error', () => {});
}

/**
 * npm runs a script through `sh -c` and forwards signals to that shell. Debian's dies of them without passing them on,
 * which would leave a broker behind with the port and the lock. A script that puts us in the background is let be.
 */
function onLosingNpmShell(stop: () => void): void {
  if (!/^(ottla|node dist\/cli\.cjs)( [^&]*)?$/.test(process.env.npm_lifecycle_script ?? '')) return;
  const shell = process.ppid;
  setInterval(() => {
    if (process.ppid !== shell) stop();
  }, PARENT_CHECK_MS).unref();
}

/** Gives the reason to stop. The listeners stay: Ctrl-C under `npm start` can arrive from the terminal and again from npm. */
export function stopRequest(): Promise<string> {
  return new Promise((resolve) => {
    // SIGHUP comes when the terminal closes, and SIGBREAK is Ctrl-Break on Windows.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK']) process.on(signal, resolve);
    onLosingNpmShell(() => resolve('npm ended'));
  });
}

/** One line for what the user can mend, and a stack for a bug of ours. */
export function describeFailure(error: unknown): string {
  if (error instanceof UserError || systemErrorCode(error) !== undefined)
    return escapeControls(messageOf(error));
  const stack = (error instanceof Error && error.stack) || messageOf(error);
  return `stopped by a bug; please report it with this trace.\n${stack.split('\n').map(escapeControls).join('\n')}`;
}

/** Left to end by itself, Node drops its signal listeners first, and npm's late copy of a signal would then kill it. */
export function exitAfterOutput(code: number): void {
  const exit = (): never => process.exit(code);
  setTimeout(exit, LONGEST_FLUSH_MS);
  process.stdout.write('', () => process.stderr.write('', exit));
}
