import type { Timer } from '../host/clock.ts';
import { systemError, systemErrorCode, UserError } from '../host/errors.ts';
import type { Host } from '../host/host.ts';
import type { DiskLock } from '../host/disk.ts';

const CHECK_INTERVAL_MS = 1000;

/**
 * Notices when a data directory is removed or replaced under a running broker.
 *
 * The OS lets a process keep writing to a deleted file, so the broker would acknowledge records that nobody can read
 * again. The broker's paths may also lead into another broker's directory by then. So each write and each use of a path
 * first checks that the lock files are still the ones that this broker locked. Once a second, a wider check looks for
 * losses that leave the lock file in place, such as `rm -rf data/*`. After any loss, every check throws.
 */
export class DirectoryGuard {
  /** If this returns true for the path of a loss, it has taken that directory offline, and the broker keeps running. */
  survivesLoss: (path: string) => boolean = () => false;
  readonly #host: Host;
  readonly #fail: (error: UserError) => void;
  /** The locks, by the path of their directory. A disk in memory adds none, because no other program can reach it. */
  readonly #locks = new Map<string, Required<DiskLock>>();
  #findMissingFile: (() => string | undefined) | undefined;
  #loss: UserError | undefined;
  #timer: Timer | undefined;

  /** `fail` is called once, when the guard first finds that a directory or a required file is gone. */
  constructor(host: Host, fail: (error: UserError) => void) {
    this.#host = host;
    this.#fail = fail;
  }

  watch(directory: string, lock: DiskLock): void {
    if (lock.isHeld) this.#locks.set(directory, lock as Required<DiskLock>);
  }

  unwatch(directory: string): void {
    this.#locks.delete(directory);
  }

  /**
   * Checks the lock files. If they or any other required file were lost, it throws `ENOENT` as a failed file operation
   * would, so that the request fails with `KAFKA_STORAGE_ERROR`.
   */
  readonly check = (): void => {
    for (const [directory, lock] of this.#locks) {
      try {
        if (!lock.isHeld() && !this.survivesLoss(directory))
          this.#reportLoss(`${directory} or its .lock file`);
      } catch (error) {
        if (!this.survivesLoss(directory)) throw error;
      }
    }
    if (this.#loss) throw systemError('ENOENT', 'open', 'the data directory is gone');
  };

  /**
   * Starts to check once a second that no required file is gone. `findMissingFile` returns the path of a file that the
   * broker relies on and that no longer exists, if there is one.
   */
  startPeriodicCheck(findMissingFile: () => string | undefined): void {
    if (this.#locks.size === 0) return;
    this.#findMissingFile = findMissingFile;
    this.#scheduleCheck();
  }

  /** Checks the lock files and the other required files now, and calls `fail` if one is gone. */
  checkForLoss(): void {
    try {
      this.check();
      const path = this.#findMissingFile?.();
      if (path !== undefined && !this.survivesLoss(path)) this.#reportLoss(path);
    } catch (error) {
      // A disk error proves no loss.
      if (systemErrorCode(error) === undefined) throw error;
    }
  }

  close(): void {
    this.#timer?.cancel();
  }

  #scheduleCheck(): void {
    this.#timer = this.#host.clock.after(CHECK_INTERVAL_MS, () => {
      this.checkForLoss();
      if (!this.#loss) this.#scheduleCheck();
    });
  }

  #reportLoss(what: string): void {
    if (this.#loss) return;
    this.#loss = new UserError(
      'OTTLA_DIRECTORY_LOST',
      `${what} was removed or replaced while the broker ran; stop a broker before you delete or move its files.`,
    );
    this.#fail(this.#loss);
  }
}
