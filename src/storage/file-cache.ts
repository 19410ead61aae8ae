import { basename, join, sep } from 'node:path';
import { descriptorLimit } from '../host/descriptor-limit.ts';
import type { Disk, DiskFile } from '../host/disk.ts';
import { isOutOfDescriptors, systemError } from '../host/errors.ts';
import { type Logger, silentLogger } from '../host/logger.ts';

const MAX_CAPACITY = 512;
const MIN_CAPACITY = 2;

/**
 * The cache takes an eighth of `ulimit -n`, because connections may take half and Node needs some too. Where the limit
 * is unknown, the cache shrinks when the OS runs out of file descriptors.
 */
const defaultCapacity = (): number =>
  Math.max(MIN_CAPACITY, Math.min(MAX_CAPACITY, Math.floor(descriptorLimit() / 8)));

/**
 * Limits the number of open handles of segments and indexes. A caller uses a handle only until it opens another file or
 * yields to the event loop. The cache may therefore close any handle at those points, and needs no reference counts.
 */
export class FileCache {
  /**
   * The given disk, with two additions. It calls `checkOwnership` before it opens or changes anything. An operation
   * that finds no free file descriptor is tried once more, after the cache has closed its handles.
   */
  readonly disk: Disk;
  /** Throws if the data directory has been removed or replaced since this broker locked it. */
  readonly checkOwnership: () => void;
  /** Segments use this logger to report a damaged index that they can work around. */
  readonly logger: Logger;
  #underlying: Disk;
  #capacity: number;
  /** The open files, oldest first. */
  readonly #open = new Set<CachedFile>();

  constructor(
    disk: Disk,
    capacity: number = defaultCapacity(),
    logger: Logger = silentLogger,
    checkOwnership = (): void => {},
  ) {
    this.logger = logger;
    this.checkOwnership = checkOwnership;
    const checkedDisk = (): Disk => (checkOwnership(), this.#underlying);
    this.#underlying = disk;
    this.#capacity = capacity;
    const withRetry = <T>(action: () => T): T => {
      try {
        return action();
      } catch (error) {
        this.#shrinkOrThrow(error);
        return action();
      }
    };
    this.disk = {
      open: (path, mode) => withRetry(() => checkedDisk().open(path, mode)),
      list: (directory) => withRetry(() => this.#underlying.list(directory)),
      syncDirectory: (path) =>
        this.#underlying.syncDirectory(path).catch((error: unknown) => {
          this.#shrinkOrThrow(error);
          return this.#underlying.syncDirectory(path);
        }),
      stat: (path) => this.#underlying.stat(path),
      makeDirectory: (path) => checkedDisk().makeDirectory(path),
      rename: (from, to) => checkedDisk().rename(from, to),
      remove: (path) => checkedDisk().remove(path),
      removeTree: async (path) => checkedDisk().removeTree(path),
      lock: (path) => disk.lock(path),
      space: (path) => this.#underlying.space?.(path),
      memoryLimit: () => disk.memoryLimit?.(),
    };
  }

  /**
   * Adds an open file, and closes the oldest ones if the cache is full. A file that was used recently moves to the end
   * of the queue instead of being closed.
   */
  add(file: CachedFile): void {
    for (const oldest of this.#open) {
      if (this.#open.size < this.#capacity) break;
      this.#open.delete(oldest);
      if (oldest.clearUsedFlag()) this.#open.add(oldest);
      else oldest.close();
    }
    this.#open.add(file);
  }

  /** Puts a layer between the cache and its disk. It must be called before any file is opened. */
  wrapDisk(wrap: (disk: Disk) => Disk): void {
    this.#underlying = wrap(this.#underlying);
  }

  forget(file: CachedFile): void {
    this.#open.delete(file);
  }

  /** Closes the handles of the files in the directory, because Windows cannot rename a directory that holds one. */
  closeFilesIn(directory: string): void {
    const prefix = directory + sep;
    for (const file of this.#open) if (file.path.startsWith(prefix)) file.close();
  }

  /** Returns the path of a file that was written since the last call and that another program has deleted, if any. */
  findDeleted(): string | undefined {
    for (const file of this.#open) if (file.wasDeletedAfterWrite()) return file.path;
    return undefined;
  }

  /**
   * Closes all handles if the OS is out of descriptors. The capacity stays lower, so that sockets get descriptors too.
   */
  #shrinkOrThrow(error: unknown): void {
    if (!isOutOfDescriptors(error) || this.#open.size === 0) throw error;
    this.#capacity = Math.max(MIN_CAPACITY, this.#open.size >> 1);
    for (const file of this.#open) file.close();
  }
}

/** An existing file that is opened on demand, and that the FileCache may close between uses. */
export class CachedFile {
  #path: string;
  readonly #cache: FileCache;
  #handle: DiskFile | undefined;
  #isWritable = false;
  #wasUsed = false;
  #wasWritten = false;
  #isClosed = false;

  constructor(cache: FileCache, path: string) {
    this.#cache = cache;
    this.#path = path;
  }

  get path(): string {
    return this.#path;
  }

  /** Returns a handle for reading. The handle is valid until the caller opens another file or yields. */
  open(): DiskFile {
    this.#wasUsed = true;
    return this.#handle ?? this.#reopen(false);
  }

  openForWriting(): DiskFile {
    this.#cache.checkOwnership();
    this.#wasUsed = this.#wasWritten = true;
    return this.#handle && this.#isWritable ? this.#handle : this.#reopen(true);
  }

  /** Whether the file was written since the last call, and has been deleted. */
  wasDeletedAfterWrite(): boolean {
    const wasWritten = this.#wasWritten;
    this.#wasWritten = false;
    return wasWritten && this.#handle?.isDeleted?.() === true;
  }

  /** Returns whether the file was used since the last call. */
  clearUsedFlag(): boolean {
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

  /** Switches to the file of the same name in another directory, which must have the same content. */
  relocate(directory: string): void {
    this.close();
    this.#path = join(directory, basename(this.#path));
  }

  /**
   * Closes the file permanently. Another file may soon take the path, and a Fetch response that is still queued must
   * not read that file.
   */
  closePermanently(): void {
    this.#isClosed = true;
    this.close();
  }

  #reopen(writable: boolean): DiskFile {
    if (this.#isClosed) throw systemError('ENOENT', 'open', this.path);
    this.close();
    this.#handle = this.#cache.disk.open(this.path, writable ? 'write' : 'read');
    this.#cache.add(this);
    this.#isWritable = writable;
    return this.#handle;
  }
}
