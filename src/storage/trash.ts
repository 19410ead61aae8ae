import type { Timer } from '../host/clock.ts';
import { messageOf } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';

/** Removes, in the background, what has been renamed for deletion. Whatever a stop leaves, the next start removes. */
export class Trash {
  readonly #host: Host;
  readonly #logger: Logger;
  /** Each with what closes its files. */
  readonly #waiting = new Map<Timer, (() => void) | undefined>();
  #removing: Promise<void> = Promise.resolve();

  constructor(host: Host, logger: Logger) {
    this.#host = host;
    this.#logger = logger;
  }

  remove(paths: readonly string[]): void {
    for (const path of paths) {
      this.#removing = this.#removing
        .then(() => this.#host.disk.removeTree(path))
        .catch((error: unknown) =>
          this.#logger.error({ path, problem: messageOf(error) }, 'Could not remove deleted data'),
        );
    }
  }

  removeLater(paths: readonly string[], delayMs: number, closeFiles?: () => void): void {
    const timer = this.#host.clock.after(delayMs, () => {
      this.#waiting.delete(timer);
      closeFiles?.();
      this.remove(paths);
    });
    this.#waiting.set(timer, closeFiles);
  }

  async close(): Promise<void> {
    for (const [timer, closeFiles] of this.#waiting) {
      timer.cancel();
      closeFiles?.();
    }
    this.#waiting.clear();
    await this.#removing;
  }
}
