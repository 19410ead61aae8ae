import { escapeControls } from '../config/wording.ts';
import { messageOf, systemErrorCode, UserError } from '../host/errors.ts';

/** A reader that has stalled must not keep a stopped broker's process alive. */
const LONGEST_FLUSH_MS = 1000;

/** `ottla | head -1` closes the pipe, and the broker should go on serving. */
export function surviveClosedOutput(): void {
  process.stdout.on('error', () => {});
  process.stderr.on('error', () => {});
}

/** The listeners stay for good: Ctrl-C under `npm start` arrives twice, from the terminal and from npm. */
export function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    process.on('SIGINT', resolve);
    process.on('SIGTERM', resolve);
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
