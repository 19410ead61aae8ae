import type { ChildProcess } from 'node:child_process';

/** A client's child process, wrapped so that a `Scope` can end it. */
export class Child<P extends ChildProcess> {
  readonly process: P;
  /** Resolves with the process's exit code, or with null if a signal ended it. */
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

  /** Ends the process with SIGKILL. */
  async dispose(): Promise<void> {
    this.process.kill('SIGKILL');
    await this.closed;
  }
}
