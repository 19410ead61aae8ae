import type { Disk, DiskFile } from '../host/disk.ts';
import { systemError } from '../host/errors.ts';

/** Half of the smallest usual `ulimit -n`; Node raises macOS's 256 by itself. */
const DEFAULT_CAPACITY = 512;

/**
 * Bounds the open handles of segments and indexes. A handle is used only within one synchronous step, so any may be
 * closed between steps, and nobody needs a lease.
 */
export class FileCache {
  readonly disk: Disk;
  readonly #capacity: number;
  /** Oldest first. */
  readonly #open = new Set<CachedFile>();

  constructor(disk: Disk, capacity: number = DEFAULT_CAPACITY) {
    this.disk = disk;
    this.#capacity = capacity;
  }

  /** Makes room for one more. A file that was used since it was last looked at here gets a second chance. */
  admit(file: CachedFile): void {
    for (const oldest of this.#open) {
      if (this.#open.size < this.#capacity) break;
      this.#open.delete(oldest);
      if (oldest.takeUseMark()) this.#open.add(oldest);
      else oldest.close();
    }
    this.#open.add(file);
  }

  forget(file: CachedFile): void {
    this.#open.delete(file);
  }
}

/** An existing file that is opened whenever it is needed. */
export class CachedFile {
  #path: string;
  readonly #cache: FileCache;
  #handle: DiskFile | undefined;
  #isWritable = false;
  #wasUsed = false;
  #isRetired = false;

  constructor(cache: FileCache, path: string) {
    this.#cache = cache;
    this.#path = path;
  }

  get path(): string {
    return this.#path;
  }

  /** A handle for reading, good until the caller next yields. */
  open(): DiskFile {
    this.#wasUsed = true;
    return this.#handle ?? this.#reopen(false);
  }

  openForWriting(): DiskFile {
    this.#wasUsed = true;
    return this.#handle && this.#isWritable ? this.#handle : this.#reopen(true);
  }

  takeUseMark(): boolean {
    const wasUsed = this.#wasUsed;
    this.#wasUsed = false;
    return wasUsed;
  }

  close(): void {
    const handle = this.#handle;
    this.#handle = undefined;
    this.#cache.forget(this);
    handle?.close();
  }

  moveTo(path: string): void {
    this.close();
    this.#cache.disk.rename(this.#path, path);
    this.#path = path;
  }

  /** Closes for good. The path may soon be another file's, which a reply that is still queued must not read. */
  retire(): void {
    this.#isRetired = true;
    this.close();
  }

  #reopen(writable: boolean): DiskFile {
    if (this.#isRetired) throw systemError('ENOENT', 'open', this.path);
    this.close();
    this.#cache.admit(this);
    this.#handle = this.#cache.disk.open(this.path, writable ? 'write' : 'read');
    this.#isWritable = writable;
    return this.#handle;
  }
}
