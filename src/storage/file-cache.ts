import { descriptorLimit } from '../host/descriptor-limit.ts';
import type { Disk, DiskFile } from '../host/disk.ts';
import { isOutOfDescriptors, systemError } from '../host/errors.ts';
import { type Logger, silentLogger } from '../host/logger.ts';

const MAX_CAPACITY = 512;
const MIN_CAPACITY = 2;

/** Connections may take half of `ulimit -n`, and Node needs some. Where that is unknown, the cache shrinks on meeting it. */
const defaultCapacity = (): number =>
  Math.max(MIN_CAPACITY, Math.min(MAX_CAPACITY, Math.floor(descriptorLimit() / 8)));

/**
 * Bounds the open handles of segments and indexes. A handle is used only until its holder next opens a file or yields,
 * so any may be closed then, and nobody needs a lease.
 */
export class FileCache {
  /**
   * The given disk, with two additions. It calls `checkOwnership` before it opens or changes anything. And whatever
   * finds no descriptor free gets a second try, after the cache has made way.
   */
  readonly disk: Disk;
  /** Throws if the data directory is no longer this broker's. */
  readonly checkOwnership: () => void;
  /** For damage that a segment finds in its indexes, and works around. */
  readonly logger: Logger;
  #capacity: number;
  /** Oldest first. */
  readonly #open = new Set<CachedFile>();

  constructor(
    disk: Disk,
    capacity: number = defaultCapacity(),
    logger: Logger = silentLogger,
    checkOwnership = (): void => {},
  ) {
    this.logger = logger;
    this.checkOwnership = checkOwnership;
    const owned = (): Disk => (checkOwnership(), disk);
    this.#capacity = capacity;
    const retried = <T>(action: () => T): T => {
      try {
        return action();
      } catch (error) {
        this.#makeWayOrThrow(error);
        return action();
      }
    };
    this.disk = {
      open: (path, mode) => retried(() => owned().open(path, mode)),
      list: (directory) => retried(() => disk.list(directory)),
      syncDirectory: (path) =>
        disk.syncDirectory(path).catch((error: unknown) => {
          this.#makeWayOrThrow(error);
          return disk.syncDirectory(path);
        }),
      stat: (path) => disk.stat(path),
      makeDirectory: (path) => owned().makeDirectory(path),
      rename: (from, to) => owned().rename(from, to),
      remove: (path) => owned().remove(path),
      removeTree: async (path) => owned().removeTree(path),
      lock: (path) => disk.lock(path),
      space: (path) => disk.space?.(path),
      memoryLimit: () => disk.memoryLimit?.(),
    };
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

  /** The path of a file that was written since the last call, and that another program has deleted. */
  findDeleted(): string | undefined {
    for (const file of this.#open) if (file.wasWrittenInVain()) return file.path;
    return undefined;
  }

  /** It stays smaller, so that sockets get descriptors too. */
  #makeWayOrThrow(error: unknown): void {
    if (!isOutOfDescriptors(error) || this.#open.size === 0) throw error;
    this.#capacity = Math.max(MIN_CAPACITY, this.#open.size >> 1);
    for (const file of this.#open) file.close();
  }
}

/** An existing file that is opened whenever it is needed. */
export class CachedFile {
  #path: string;
  readonly #cache: FileCache;
  #handle: DiskFile | undefined;
  #isWritable = false;
  #wasUsed = false;
  #wasWritten = false;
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
    this.#cache.checkOwnership();
    this.#wasUsed = this.#wasWritten = true;
    return this.#handle && this.#isWritable ? this.#handle : this.#reopen(true);
  }

  /** Whether the file was written since the last call, and has been deleted. */
  wasWrittenInVain(): boolean {
    const wasWritten = this.#wasWritten;
    this.#wasWritten = false;
    return wasWritten && this.#handle?.isDeleted?.() === true;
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
    this.#handle = this.#cache.disk.open(this.path, writable ? 'write' : 'read');
    this.#cache.admit(this);
    this.#isWritable = writable;
    return this.#handle;
  }
}
