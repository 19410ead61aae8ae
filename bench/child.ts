import type { ChildProcess } from 'node:child_process';

/** A client's process, in the shape that a scope can own. */
export class Child<P extends ChildProcess> {
  readonly process: P;
  /** Its exit code, or null if a signal ended it. */
  readonly closed: Promise<number | null>;
  #output = '';

  constructor(child: P) {
    this.process = child;
    for (const stream of [child.stdout, child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text: string) => (this.#output += text));
    }
    child.on('error', (error) => (this.#output += `${error.message}\n`));
    this.closed = new Promise((resolve) => child.on('close', resolve));
  }

  get output(): string {
    return this.#output;
  }

  /** By SIGKILL. */
  async dispose(): Promise<void> {
    this.process.kill('SIGKILL');
    await this.closed;
  }
}
