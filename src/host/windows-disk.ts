/**
 * Windows refuses some operations that other systems allow while a file is open: to replace the file, to rename or
 * remove a directory above it, and to create a new file under its name after it was removed. If the holder did not
 * open the file for sharing, Windows also refuses to open, rename or remove it. The error is EPERM or EBUSY.
 *
 * There are two kinds of holder. Another program, such as a virus scanner, usually lets go within milliseconds, so the
 * operation is tried again. The broker itself holds a file during a background sync, and would close it only in a later
 * turn of the event loop, so such a sync is finished before the operation.
 */
import fs from 'node:fs';
import { sep } from 'node:path';
import { type Clock, realClock } from './clock.ts';
import type { DirectoryEntry, Disk, DiskFile, DiskLock, FileStat, OpenMode } from './disk.ts';
import { systemErrorCode } from './errors.ts';
import { RealFile, realDisk } from './real-disk.ts';

/** The pauses between the attempts at one operation. They add up to about two seconds. */
const PAUSES_MS = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 512, 512];
/** After one operation has waited in vain, the others do not wait for this long, so that the pauses cannot add up. */
const NO_PAUSE_MS = 2000;

const isRefusal = (error: unknown): boolean => ['EPERM', 'EBUSY'].includes(systemErrorCode(error) ?? '');

/** Renames and removals are synchronous steps of the storage engine, so their pauses have to block the thread. */
const blockThread = (pauseMs: number): void =>
  void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);

/** A file whose background sync can be finished at once, so that the file can be closed early. */
class WindowsFile extends RealFile {
  readonly path: string;
  readonly #syncing: Set<WindowsFile>;
  #isClosed = false;
  /** The failure of the sync that `finishSync` ran. */
  #failure: Error | undefined;

  /** The file is a member of `syncing` from the start of a sync until it is closed. */
  constructor(fd: number, path: string, syncing: Set<WindowsFile>) {
    super(fd);
    this.path = path;
    this.#syncing = syncing;
  }

  override async sync(): Promise<void> {
    this.#syncing.add(this);
    try {
      await super.sync();
    } catch (error) {
      // If the background sync was still queued at `finishSync`, it ran on a closed descriptor, or on one that another
      // file had taken. That does no harm, and only an error of the disk itself still counts.
      if (!this.#isClosed || ['EIO', 'ENOSPC'].includes(systemErrorCode(error) ?? '')) throw error;
    }
    if (this.#failure) throw this.#failure;
  }

  /** Syncs the file on this thread, and closes it. The pending call of `sync` reports a failure. */
  finishSync(): void {
    try {
      fs.fsyncSync(this.fd);
    } catch (error) {
      this.#failure = error as Error;
    }
    this.close();
  }

  override close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#syncing.delete(this);
    super.close();
  }
}

/** The real disk, as one broker or local cluster uses it on Windows. */
export class WindowsDisk implements Disk {
  readonly #clock: Clock;
  readonly #block: (pauseMs: number) => void;
  readonly #syncing = new Set<WindowsFile>();
  /**
   * The paths that Windows has refused for good, for example for lack of a permission. The broker may try them again
   * and again, so they get no pauses until an operation on them has succeeded.
   */
  readonly #refusedPaths = new Set<string>();
  #pausesFromMs = -Infinity;

  constructor(clock: Clock, block: (pauseMs: number) => void = blockThread) {
    this.#clock = clock;
    this.#block = block;
  }

  open(path: string, mode: OpenMode): DiskFile {
    const { fd } = this.#retry(path, () => realDisk.open(path, mode));
    return new WindowsFile(fd!, path, this.#syncing);
  }

  rename(from: string, to: string): void {
    this.#finishSyncs(from);
    this.#finishSyncs(to);
    this.#retry(from, () => realDisk.rename(from, to));
  }

  remove(path: string): void {
    this.#finishSyncs(path);
    this.#retry(path, () => realDisk.remove(path));
  }

  async removeTree(path: string): Promise<void> {
    this.#finishSyncs(path);
    for (const pauseMs of PAUSES_MS) {
      try {
        return await realDisk.removeTree(path);
      } catch (error) {
        // A removed file stays in its directory until its last holder has closed it.
        if (!isRefusal(error) && systemErrorCode(error) !== 'ENOTEMPTY') throw error;
      }
      await new Promise<void>((resolve) => this.#clock.after(pauseMs, resolve));
    }
    return realDisk.removeTree(path);
  }

  lock(path: string): DiskLock | undefined {
    const lock = this.#retry(path, () => realDisk.lock(path));
    const release = (keepsFile = false): void => {
      try {
        if (!keepsFile && lock?.isHeld?.()) this.remove(path);
      } finally {
        lock?.release(true);
      }
    };
    return lock && { ...lock, release };
  }

  stat(path: string): FileStat | undefined {
    return realDisk.stat(path);
  }

  list(directory: string): DirectoryEntry[] {
    return realDisk.list(directory);
  }

  makeDirectory(path: string): void {
    realDisk.makeDirectory(path);
  }

  syncDirectory(path: string): Promise<void> {
    return realDisk.syncDirectory(path);
  }

  space(path: string): { totalBytes: number; usableBytes: number } | undefined {
    return realDisk.space?.(path);
  }

  /** Finishes the background syncs of the file at the path, or of the files below it. */
  #finishSyncs(path: string): void {
    for (const file of this.#syncing)
      if (file.path === path || file.path.startsWith(path + sep)) file.finishSync();
  }

  #retry<T>(path: string, operation: () => T): T {
    for (let attempt = 0; ; attempt++) {
      try {
        const result = operation();
        this.#refusedPaths.delete(path);
        return result;
      } catch (error) {
        if (!isRefusal(error)) throw error;
        if (attempt === PAUSES_MS.length) this.#pausesFromMs = this.#clock.monotonicMs() + NO_PAUSE_MS;
        if (this.#clock.monotonicMs() < this.#pausesFromMs) this.#refusedPaths.add(path);
        if (this.#refusedPaths.has(path)) throw error;
      }
      this.#block(PAUSES_MS[attempt]!);
    }
  }
}

/** Returns the disk through which to change real files on this platform. */
export const writableDisk = (): Disk =>
  process.platform === 'win32' ? new WindowsDisk(realClock) : realDisk;
