import { mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Scope } from './scope.ts';

/** Takes this process over for one run: its children's environment, its signals and its exit. */
export class Workspace {
  readonly scope = new Scope();
  readonly #directory = mkdtempSync(join(tmpdir(), 'ottla-bench-'));
  #isEnding = false;

  constructor() {
    // The launchers create their directories under this one, so that one removal deletes them all.
    process.env.TMPDIR = this.#directory;
    // Node reads these certificates at every start, which takes about as long as Ottla's own.
    delete process.env.NODE_EXTRA_CA_CERTS;
    // With NODE_ENV=test, kafkajs has other defaults.
    delete process.env.NODE_ENV;
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.on(signal, () => void this.exit(128 + constants.signals[signal]));
    }
    for (const stream of [process.stdout, process.stderr]) {
      stream.on('error', () => void this.exit(128 + constants.signals.SIGPIPE));
    }
    process.on('uncaughtException', (error) => void this.fail(error));
  }

  /** Reports the error and exits. An error that comes while the run is already ending is not reported. */
  async fail(error: unknown): Promise<void> {
    if (!this.#isEnding) console.error(error);
    await this.exit(2);
  }

  /**
   * The first call decides the exit code. The process exits explicitly, because kafkajs would keep retrying a killed
   * broker.
   */
  async exit(code: number): Promise<void> {
    if (this.#isEnding) return;
    this.#isEnding = true;
    try {
      await this.scope.dispose();
    } finally {
      // This listener is added last, so that it runs after the launchers' listeners have killed any remaining broker.
      process.once('exit', () => rmSync(this.#directory, { recursive: true, force: true, maxRetries: 5 }));
      process.exit(code);
    }
  }
}
