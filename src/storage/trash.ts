import { dirname } from 'node:path';
import type { Timer } from '../host/clock.ts';
import { messageOf } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';

/** With less free space than this, a disk counts as full. */
const LOW_SPACE_BYTES = 64 * 1024 * 1024;

interface ScheduledRemoval {
  readonly paths: readonly string[];
  readonly timer: Timer;
  readonly closeFiles: (() => void) | undefined;
}

/**
 * Removes, in the background, the files and directories that have been renamed for deletion. If the process is killed
 * first, the next start removes them.
 */
export class Trash {
  readonly #host: Host;
  readonly #logger: Logger;
  /** The scheduled removals. The key of a removal is the first of its paths. */
  readonly #scheduled = new Map<string | undefined, ScheduledRemoval>();
  #removing: Promise<void> = Promise.resolve();

  constructor(host: Host, logger: Logger) {
    this.#host = host;
    this.#logger = logger;
  }

  /** Resolves once the paths are gone. A failure is logged, and does not reject. */
  remove(paths: readonly string[]): Promise<void> {
    for (const path of paths) {
      this.#removing = this.#removing
        .then(() => this.#host.disk.removeTree(path))
        .catch((error: unknown) =>
          this.#logger.error({ path, problem: messageOf(error) }, 'Could not remove deleted data'),
        );
    }
    return this.#removing;
  }

  removeLater(paths: readonly string[], delayMs: number, closeFiles?: () => void): void {
    const timer = this.#host.clock.after(delayMs, () => this.#removeScheduled(paths));
    this.#scheduled.set(paths[0], { paths, timer, closeFiles });
  }

  /**
   * Schedules the removal of a deleted partition's directory. Nothing reads it any more, so the delay is skipped if the
   * broker has a memory limit or the disk is nearly full.
   */
  removePartition(path: string, delayMs: number): void {
    const { disk } = this.#host;
    const usableBytes = disk.space?.(dirname(path))?.usableBytes ?? Infinity;
    if (disk.memoryLimit?.() || usableBytes < LOW_SPACE_BYTES) void this.remove([path]);
    else this.removeLater([path], delayMs);
  }

  /**
   * Cancels the scheduled removal whose first path is `path`, and closes its files, so that the caller can replace
   * them.
   */
  cancelRemoval(path: string | undefined): void {
    const removal = this.#scheduled.get(path);
    this.#scheduled.delete(path);
    removal?.timer.cancel();
    removal?.closeFiles?.();
  }

  /** Starts every scheduled removal now, and resolves once all have finished. */
  empty(): Promise<void> {
    for (const { paths } of this.#scheduled.values()) this.#removeScheduled(paths);
    return this.#removing;
  }

  async close(): Promise<void> {
    for (const path of this.#scheduled.keys()) this.cancelRemoval(path);
    await this.#removing;
  }

  #removeScheduled(paths: readonly string[]): void {
    this.cancelRemoval(paths[0]);
    void this.remove(paths);
  }
}
