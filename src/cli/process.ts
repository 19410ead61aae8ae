/** Handles the process's signals, its output streams and its exit. */
import { escapeControls } from '../host/wording.ts';
import { messageOf, systemErrorCode, UserError } from '../host/errors.ts';

/** How long to wait for output at exit. A stalled reader must not keep the process of a stopped broker alive. */
const MAX_FLUSH_MS = 1000;
const PARENT_CHECK_MS = 100;

/** Ignores errors on the output streams. `ottla | head -1` closes the pipe, and the broker should keep serving. */
export function surviveClosedOutput(): void {
  process.stdout.on('error', () => {});
  process.stderr.on('error', () => {});
}

/**
 * Calls `stop` when the shell that npm started this process in has died. npm runs a script through `sh -c` and forwards
 * signals to that shell. Debian's shell dies without passing them on, which would leave the broker running with its
 * port and its lock. A script that starts the broker in the background is not watched.
 */
function onNpmShellExit(stop: () => void): void {
  if (!/^(ottla|node dist\/cli\.cjs)( [^&]*)?$/.test(process.env.npm_lifecycle_script ?? '')) return;
  const shell = process.ppid;
  setInterval(() => {
    if (process.ppid !== shell) stop();
  }, PARENT_CHECK_MS).unref();
}

/**
 * Resolves with the reason when the process is asked to stop. The signal listeners are never removed, because under
 * `npm start` one Ctrl-C can arrive twice: from the terminal and from npm.
 */
export function stopRequest(): Promise<string> {
  return new Promise((resolve) => {
    // SIGHUP comes when the terminal closes, and SIGBREAK is Ctrl-Break on Windows.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK']) process.on(signal, resolve);
    onNpmShellExit(() => resolve('npm ended'));
  });
}

/** Returns one line for an error that the user can fix, and a stack trace for a bug in Ottla. */
export function describeFailure(error: unknown): string {
  if (error instanceof UserError || systemErrorCode(error) !== undefined)
    return escapeControls(messageOf(error));
  const stack = (error instanceof Error && error.stack) || messageOf(error);
  return `stopped by a bug; please report it with this trace.\n${stack.split('\n').map(escapeControls).join('\n')}`;
}

/**
 * Exits once the output is flushed. If Node ended by itself, it would remove its signal listeners first, and a signal
 * that npm forwards late would then kill the process.
 */
export function exitAfterOutput(code: number): void {
  const exit = (): never => process.exit(code);
  setTimeout(exit, MAX_FLUSH_MS);
  process.stdout.write('', () => process.stderr.write('', exit));
}
