/** Handles the process's signals, its output streams and its exit. */
import { fstatSync, readSync, statSync } from 'node:fs';
import { escapeControls } from '../host/wording.ts';
import { messageOf, systemErrorCode, UserError } from '../host/errors.ts';
import { watchScriptRunner } from './script-runner.ts';

/** How long to wait for output at exit. A stalled reader must not keep the process of a stopped broker alive. */
const MAX_FLUSH_MS = 1000;
const RUNNER_CHECK_MS = 100;

/** Ignores errors on the output streams. `ottla | head -1` closes the pipe, and the broker should keep serving. */
export function surviveClosedOutput(): void {
  process.stdout.on('error', () => {});
  process.stderr.on('error', () => {});
}

/**
 * Whether `nohup` started this process from a terminal. It makes a process ignore SIGHUP, but Node undoes that as it
 * starts. The remaining sign is that GNU's `nohup` replaces the terminal's input with a /dev/null that cannot be read.
 */
function isUnderNohup(): boolean {
  try {
    if (fstatSync(0).rdev === statSync('/dev/null').rdev) readSync(0, Buffer.alloc(1));
    return false;
  } catch (error) {
    return systemErrorCode(error) === 'EBADF';
  }
}

/**
 * Resolves with the reason when the process is asked to stop. The signal listeners are never removed, because under
 * `npm start` one Ctrl-C can arrive twice: from the terminal and from npm.
 */
export function stopRequest(): Promise<string> {
  return new Promise((resolve) => {
    // SIGBREAK is Ctrl-Break on Windows.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGBREAK']) process.on(signal, resolve);
    let outlivesRunner = false;
    // SIGHUP comes when the terminal closes. It ends npm even under `nohup`, and the broker must then stay.
    process.on('SIGHUP', (signal) => (isUnderNohup() ? (outlivesRunner = true) : resolve(signal)));
    const hasRunnerEnded = watchScriptRunner();
    if (!hasRunnerEnded) return;
    setInterval(() => {
      // A SIGHUP that has arrived together with npm's is handled before the `setImmediate` callback.
      if (hasRunnerEnded()) setImmediate(() => outlivesRunner || resolve('npm ended'));
    }, RUNNER_CHECK_MS).unref();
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
