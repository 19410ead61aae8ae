import type { Timer } from '../host/clock.ts';
import { messageOf } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';

/** Removes, in the background, what has been renamed for deletion. Whatever a stop leaves, the next start removes. */
export class Trash {
  readonly #host: Host;
  readonly #logger: Logger;
  /** By the first of each one's paths. */
  readonly #waiting = new Map<string | undefined, { timer: Timer; closeFiles: (() => void) | undefined }>();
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
      this.forget(paths[0]);
      this.remove(paths);
    });
    this.#waiting.set(paths[0], { timer, closeFiles });
  }

  /** Closes the files that wait under this path, and leaves them to whoever is about to replace them. */
  forget(path: string | undefined): void {
    const waiting = this.#waiting.get(path);
    this.#waiting.delete(path);
    waiting?.timer.cancel();
    waiting?.closeFiles?.();
  }

  async close(): Promise<void> {
    for (const path of this.#waiting.keys()) this.forget(path);
    await this.#removing;
  }
}
