/** Shows on the user's terminal how far a search has come. */
import { realClock } from '../host/clock.ts';

/** This is below the 5 s after which test runners give up, so that a search which they cut short has shown itself. */
const LINE_INTERVAL_MS = 3000;

export class Progress {
  readonly #isOnTerminal = process.stderr.isTTY && process.env.TERM !== 'dumb';
  /**
   * A test runner's worker has a pipe, which the runner copies to its terminal. vitest says so with FORCE_TTY, and Jest
   * and node:test with FORCE_COLOR. The runner draws on that terminal too, so only whole lines are safe there.
   */
  readonly #isRelayed = Boolean(process.env.FORCE_TTY) || process.env.FORCE_COLOR === '1';
  #lastLineMs = realClock.monotonicMs();

  show(status: string): void {
    const { stderr } = process;
    const line = `explore: ${status}`;
    // The cursor returns to the start of the line, so that the app's own output overwrites it.
    if (this.#isOnTerminal)
      return void stderr.write(`\r\x1b[K${line.slice(0, (stderr.columns || 80) - 1)}\r`);
    if (!this.#isRelayed || realClock.monotonicMs() - this.#lastLineMs < LINE_INTERVAL_MS) return;
    this.#lastLineMs = realClock.monotonicMs();
    stderr.write(`${line}\n`);
  }

  /** Removes the status, and leaves the headline in its place if there is one. */
  end(headline?: string): void {
    if (this.#isOnTerminal) process.stderr.write(`\r\x1b[K${headline ? `${headline}\n` : ''}`);
  }
}
