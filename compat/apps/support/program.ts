import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import { inspect } from 'node:util';

const POLL_MS = 100;
/** Several JVMs start at once, on a machine that may be small and busy. */
const PATIENCE_MS = 180_000;
const REPORTED_LINES = 60;

/** A running application. A wait on it fails as soon as the application exits, and shows what it logged. */
export class Program {
  /** Every line that the application has printed, on either stream. */
  readonly lines: string[] = [];
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #exited: Promise<unknown>;
  #hasEnded = false;

  constructor(command: string, args: readonly string[]) {
    const child = spawn(command, args);
    const killChild = (): boolean => child.kill('SIGKILL');
    process.once('exit', killChild);
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => this.lines.push(line));
    }
    for (const emitter of [child, child.stdin]) {
      emitter.on('error', (error: Error) => this.lines.push(error.message));
    }
    this.#child = child;
    this.#exited = new Promise((resolve) => child.on('close', resolve)).finally(() => {
      process.off('exit', killChild);
      this.#hasEnded = true;
    });
  }

  /** Calls `ask` repeatedly until `isDone` accepts the answer. */
  async until<T>(what: string, ask: () => T | Promise<T>, isDone: (answer: T) => boolean): Promise<T> {
    const deadlineMs = performance.now() + PATIENCE_MS;
    for (;;) {
      const hadEnded = this.#hasEnded;
      const answer = await ask();
      if (isDone(answer)) return answer;
      if (hadEnded || performance.now() > deadlineMs) {
        const reason = hadEnded ? 'The program ended while we waited' : 'Gave up waiting';
        const last = inspect(answer, { depth: 6, maxArrayLength: 10 });
        throw new Error(`${reason} for ${what}. The last answer: ${last}\n${this.#report()}`);
      }
      await pause(POLL_MS);
    }
  }

  /** Waits for a line that starts with `prefix`, and returns the rest of that line. */
  async printed(prefix: string): Promise<string> {
    const find = (): string | undefined => this.lines.find((line) => line.startsWith(prefix));
    return (await this.until(`the line "${prefix}"`, find, Boolean))!.slice(prefix.length);
  }

  tell(line: string): void {
    this.#child.stdin.write(`${line}\n`);
  }

  async stop(): Promise<void> {
    this.#child.kill('SIGTERM');
    await this.until('its end', () => this.#hasEnded, Boolean);
  }

  async kill(): Promise<void> {
    this.#child.kill('SIGKILL');
    await this.#exited;
  }

  /**
   * Returns the end of the application's log. Java clients log pages of settings, which are left out because they would
   * hide the cause.
   */
  #report(): string {
    const isNoise = (line: string): boolean => /^(INFO |\t\S+ = |\tat |$)/.test(line);
    return this.lines
      .filter((line) => !isNoise(line))
      .slice(-REPORTED_LINES)
      .join('\n');
  }
}
