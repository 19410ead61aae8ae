import { escapeControls } from '../../host/wording.ts';
import { formatBytes } from './wording.ts';
import type { Clock } from '../../host/clock.ts';

const REDRAW_MS = 100;
/**
 * The first interval between progress lines if the output is not a terminal. Lines in a file or a CI log
 * cannot be erased, so a short run should print none.
 */
const LINE_MS = 2000;
const LONGEST_LINE_MS = 30_000;
const ERASE_LINE = '\r\x1b[K';

interface Output {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

/**
 * Shows the progress of `ottla verify`. The checks are synchronous and no timer can fire during them, so they
 * call `advance` to update the display.
 */
export class Progress {
  totalBytes = 0;
  readonly #output: Output;
  readonly #clock: Pick<Clock, 'monotonicMs'>;
  #doneBytes = 0;
  #currentName = '';
  #pauseMs: number;
  #dueMs: number;
  #isDrawn = false;

  constructor(output: Output, clock: Pick<Clock, 'monotonicMs'>) {
    this.#output = output;
    this.#clock = clock;
    this.#pauseMs = output.isTTY ? REDRAW_MS : LINE_MS;
    this.#dueMs = clock.monotonicMs() + (output.isTTY ? 0 : LINE_MS);
  }

  begin(name: string): void {
    this.#currentName = name;
    this.advance(0);
  }

  advance(bytes: number): void {
    this.#doneBytes += bytes;
    const nowMs = this.#clock.monotonicMs();
    if (nowMs < this.#dueMs) return;
    const percent = Math.min(100, Math.floor((100 * this.#doneBytes) / Math.max(1, this.totalBytes)));
    const line = `Verifying: ${percent}% of ${formatBytes(this.totalBytes)}, at ${escapeControls(this.#currentName)}`;
    if (this.#output.isTTY) {
      // The line is cut to the terminal's width, because a line that wraps cannot be erased.
      this.#output.write(ERASE_LINE + line.slice(0, (this.#output.columns || 80) - 1));
      this.#isDrawn = true;
    } else {
      this.#output.write(`${line}\n`);
      this.#pauseMs = Math.min(2 * this.#pauseMs, LONGEST_LINE_MS);
    }
    this.#dueMs = nowMs + this.#pauseMs;
  }

  /** Erases the progress line, so that another line can be printed on the terminal. */
  clear(): void {
    if (this.#isDrawn) this.#output.write(ERASE_LINE);
    this.#isDrawn = false;
  }
}
